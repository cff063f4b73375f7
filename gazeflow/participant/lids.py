"""Eyelids: rings of vertices from the lid margin out to the bone, shaped anew for every gaze.

An eye's own coordinates are mm from its centre of rotation: u towards the temple, v up and
w forward. `side` is -1 for the eye on the image's left and +1 for the other.
"""

import math
from typing import NamedTuple

import numpy as np

from gazeflow.jit import kernel
from gazeflow.participant.vectors import Floats, Indices, Vec, along, mix, put, ramp, vec

SPOKES = 40  # 0 is the inner corner, then along the upper lid, and back along the lower
HALF = SPOKES // 2
RINGS = 13
MARGIN, LASH_LINE = 1, 3  # the rings that touch the eyeball, and that lashes grow from
_LID_RADIUS_MM = 13.0


class Lids(NamedTuple):
    """One person's lids. Positions hold for a level gaze."""

    inner_corner_mm: Vec
    outer_corner_mm: Vec
    upper_mm: float  # the margin's height above the pupil
    lower_mm: float  # and below it
    upper_peak: float  # where the arch is highest, from 0 (inner corner) to 1
    lower_peak: float
    upper_taper: float  # under 1 is a round arch, over 1 an almond
    lower_taper: float
    upper_gain: float  # how far the lid turns for each degree of vertical gaze
    lower_gain: float
    corner_gain: float
    sideways_gain: float
    thickness_mm: float
    crease_mm: float  # above the lashes; near 0, the fold hides the lid
    fold_mm: float  # how far the skin over the crease stands out
    bag_mm: float
    crease_shade: float
    lid_shade: float  # pigment or make-up
    liner: float
    waterline: float  # how pale the wet edge of the lower lid is

    @staticmethod
    def random(rng: np.random.Generator) -> "Lids":
        uniform, normal = rng.uniform, rng.normal
        hooded = rng.random() < 0.4
        inner_v = normal(-2.4, 0.7)
        return Lids(
            inner_corner_mm=(-uniform(11.0, 14.0) - 1.5 * (not hooded), inner_v, uniform(6.5, 9)),
            outer_corner_mm=(uniform(11.3, 14.0), inner_v + normal(1.2 + hooded, 0.9), 4.5),
            upper_mm=float(np.clip(normal(3.4 if hooded else 4.1, 0.75), 1.8, 5.7)),
            lower_mm=float(np.clip(normal(5.3, 0.55), 4.0, 6.6)),
            upper_peak=uniform(0.42, 0.56),
            lower_peak=uniform(0.52, 0.66),
            upper_taper=uniform(0.7, 1.05),
            lower_taper=uniform(0.8, 1.2),
            upper_gain=uniform(0.65, 1.05),
            lower_gain=uniform(0.2, 0.55),
            corner_gain=uniform(0.1, 0.3),
            sideways_gain=uniform(0.1, 0.35),
            thickness_mm=uniform(1.3, 2.1),
            crease_mm=uniform(-0.8, 1.5) if hooded else uniform(1.5, 5.0),
            fold_mm=uniform(0.6, 2.0) if hooded else uniform(0.2, 1.5),
            bag_mm=uniform(0.0, 1.0),
            crease_shade=uniform(0.15, 0.65),
            lid_shade=uniform(0, 0.75) ** 2,
            liner=uniform(0.45, 0.95),
            waterline=uniform(0.6, 1.3),
        )


class LidState(NamedTuple):
    """What moves the lids. The angles are the eye's, within the head."""

    outward_rad: float
    up_rad: float
    closure: float  # 1 is shut; below 0 is a stare
    squint: float


@kernel
def to_head(centre_mm: Vec, side: float, point_mm: Vec) -> Vec:
    return centre_mm[0] + side * point_mm[0], centre_mm[1] - point_mm[1], centre_mm[2] - point_mm[2]


@kernel
def to_eye(side: float, direction: Vec) -> Vec:
    return side * direction[0], -direction[1], -direction[2]


@kernel
def _arch(t: float, peak: float, taper: float) -> float:
    skewed = t ** (math.log(0.5) / math.log(peak))
    return float(max(4 * skewed * (1 - skewed), 0.0) ** taper)


@kernel
def _turned(height_mm: float, angle_rad: float) -> float:
    return _LID_RADIUS_MM * math.sin(math.asin(height_mm / _LID_RADIUS_MM) + angle_rad)


@kernel
def margins(lids: Lids, state: LidState) -> Floats:
    """Return rows of (u, the upper margin's v, the lower's v), from the inner corner outwards."""
    up = min(max(state.up_rad, -1.0), 0.6)
    # The upper lid rides on the eye; the lower is only tugged, so looking down narrows the gap.
    upper = _turned(lids.upper_mm, lids.upper_gain * up)
    lower = _turned(-lids.lower_mm, lids.lower_gain * up) + 2.0 * state.squint
    upper = max(upper - 0.8 * state.squint, lower + 1.5)
    drag = _LID_RADIUS_MM * lids.corner_gain * up
    inner_v, outer_v = lids.inner_corner_mm[1] + 0.5 * drag, lids.outer_corner_mm[1] + drag
    outer_u = lids.outer_corner_mm[0] + 1.2 * state.outward_rad
    shift = 0.5 * lids.sideways_gain * min(max(state.outward_rad, -1.0), 1.0)
    level = (inner_v + outer_v) / 2
    rows = np.empty((HALF + 1, 3))
    for index in range(HALF + 1):
        t = index / HALF
        line = inner_v + (outer_v - inner_v) * t
        high = line + (upper - level) * _arch(t, lids.upper_peak + shift, lids.upper_taper)
        low = line + (lower - level) * _arch(t, lids.lower_peak + shift / 2, lids.lower_taper)
        gap = max(high - low, 0.0)
        low += 0.15 * gap * max(state.closure, 0.0)
        u = lids.inner_corner_mm[0] + (outer_u - lids.inner_corner_mm[0]) * t
        put(rows[index], (u, low + gap * (1 - state.closure), low))
    return rows


@kernel
def _over_eyeball(lids: Lids, state: LidState, u: float, v: float, lift_mm: float) -> float:
    """Return the w of a sheet draped `lift_mm` over the eyeball and pinned at the corners."""
    radius = 12.1 + lift_mm
    cornea_u, cornea_v = 12 * math.sin(state.outward_rad), 12 * math.sin(state.up_rad)
    bulge = 1.2 * ramp(math.hypot(u - cornea_u, v - cornea_v), 8.0, 1.0)
    ball = math.sqrt(max((radius + bulge) ** 2 - u * u - v * v, 0.0))
    corners = mix(lids.inner_corner_mm, lids.outer_corner_mm, ramp(u, -10.0, 10.0))[2] + lift_mm
    return (ball + corners + math.hypot(ball - corners, 1.0)) / 2


@kernel
def shape_lids(
    lids: Lids,
    state: LidState,
    edges: Floats,
    centre_mm: Vec,
    side: float,
    rim_mm: Floats,
    points_mm: Floats,
    tints: Floats,
) -> None:
    """Fill `points_mm` and `tints`, each (RINGS, SPOKES, 3), between `edges` and `rim_mm`."""
    rest = margins(lids, LidState(0.0, 0.0, 0.0, 0.0))
    for spoke in range(SPOKES):
        column, lid = (spoke, 1) if spoke <= HALF else (SPOKES - spoke, 2)
        u, v = edges[column, 0], edges[column, lid]
        rim = to_eye(side, along(vec(rim_mm[spoke]), centre_mm, -1.0))
        span = math.hypot(rim[0] - u, rim[1] - v)
        out_u, out_v = (rim[0] - u) / span, (rim[1] - v) / span
        middle = math.sqrt(math.sin(math.pi * column / HALF) + 1e-9)  # 0 at the corners
        if lid == 1:
            # A falling lid slides out from under its fold, which follows only part of the way.
            shown = lids.crease_mm * middle + 0.55 * (rest[column, 1] - v)
            crease = min(max(shown, 0.2) + 1.0, 0.7 * span)
            fold, groove = lids.fold_mm * middle, lids.crease_shade * middle
            hang = min(max(0.4 - shown, 0.0), 0.9) * middle + 0.2 * fold
            liner, wet = lids.liner * (0.4 + 0.6 * ramp(column, 1.0, 7.0)), 0.45
        else:
            crease = min(3.0 + 1.5 * lids.bag_mm, 0.6 * span)
            fold, groove, hang = -0.3 * lids.bag_mm, 0.35 * lids.bag_mm * middle, -0.6
            liner, wet = 0.55 * lids.liner**3 * ramp(column, 2.0, 12.0), lids.waterline
        pink = (0.8 * wet, 0.72 * wet, 1.05 * wet)
        shade = 1 - lids.lid_shade * (1.0 if lid == 1 else 0.6)
        thick = lids.thickness_mm
        roll = thick + 0.4 + (0.6 * lids.bag_mm + state.squint) * (lid - 1) * middle
        beyond = span - crease
        profile = (  # each ring's distance from the margin, height over the eyeball, and colour
            (0.0, 0.0, (0.55, 0.5, 0.9)),
            (0.0, 0.0, mix(pink, (0.3, 0.25, 0.5), 0.5)),
            (0.15, 0.75 * thick, pink),
            (0.45, thick, _grey(1 - liner)),
            (0.95, thick + 0.25, _grey(shade * (1 - 0.6 * liner))),
            (0.6 + 0.4 * crease, roll, _grey(shade)),
            (0.2 + 0.8 * crease, roll, _grey(shade * (1 - 0.3 * groove))),
            (crease, thick + 0.2, _grey(shade * (1 - groove))),
            (crease - hang, thick + 0.4 + 0.7 * fold, _grey(shade * (1 - 0.6 * groove))),
            (crease + 0.1 * beyond, thick + 0.5 + fold, _grey(shade)),
            (crease + 0.3 * beyond, thick + 0.5 + fold, _grey(0.25 + 0.75 * shade)),
            (crease + 0.55 * beyond, thick + 0.5 + fold, _grey(0.5 + 0.5 * shade)),
            (crease + 0.78 * beyond, thick + 0.5 + fold, _grey(0.8 + 0.2 * shade)),
        )
        for ring in range(RINGS):
            distance, lift, colour = profile[ring]
            ring_u, ring_v = u + out_u * distance, v + out_v * distance
            w = _over_eyeball(lids, state, ring_u, ring_v, lift)
            if ring > 8:
                knee = _over_eyeball(lids, state, u + out_u * crease, v + out_v * crease, lift)
                share = (distance - crease) / beyond
                w = max(knee + (rim[2] - knee) * share**1.3, w - 20 * share**3)
            # The first ring closes behind the eyeball, and shows as the caruncle in the corner.
            point = (ring_u, ring_v, w) if ring else (0.5 * u, 0.0, 3.0)
            put(points_mm[ring, spoke], to_head(centre_mm, side, point))
            put(tints[ring, spoke], colour)


@kernel
def _grey(level: float) -> Vec:
    """Darken as skin does, which keeps more of its red."""
    return level, level, level**0.85


def stitch(
    first_vertex: int, rim: Indices, points_mm: Floats, centre_mm: Vec, side: float
) -> tuple[Floats, Indices]:
    """Return where each spoke meets the head's `rim`, and the triangles of the lids and seam."""
    offsets = points_mm[rim] - centre_mm
    angles = np.arctan2(-offsets[:, 1], -side * offsets[:, 0]) % (2 * np.pi)
    rim, angles = rim[angles.argsort()], np.sort(angles)
    even = np.arange(SPOKES) * 2 * np.pi / SPOKES
    spokes = even + 0.12 * np.sin(2 * even)
    ends = [np.interp(spokes, angles, axis, period=2 * np.pi) for axis in points_mm[rim].T]
    grid = first_vertex + np.arange(RINGS * SPOKES).reshape(RINGS, SPOKES)
    before = np.roll(grid, 1, axis=1)
    fans = [
        (before[:-1], grid[:-1], grid[1:]),
        (before[:-1], grid[1:], before[1:]),
        (before[-1], grid[-1], rim[np.searchsorted(angles, spokes) - 1]),
        (rim, np.roll(rim, 1), grid[-1][np.searchsorted(spokes, angles, "right") - 1]),
    ]
    triangles = np.vstack([np.stack(fan, axis=-1).reshape(-1, 3) for fan in fans])
    return np.column_stack(ends), triangles if side > 0 else triangles[:, ::-1]
