"""Eyelashes, each far thinner than a pixel, drawn as a curved row of faint specks."""

import math
from typing import NamedTuple

import numpy as np

from gazeflow.jit import kernel
from gazeflow.participant.lids import HALF, SPOKES, Lids, to_head
from gazeflow.participant.raster import View, project
from gazeflow.participant.vectors import Floats, Vec, mix, put, ramp, vec

_STEPS = 10
_UPPER, _LOWER = 110, 40


class Lashes(NamedTuple):
    length_mm: float
    width_mm: float
    lift_rad: float  # at the root; straight lashes point below the horizon
    curl_rad: float
    scatter: Floats  # (N, 3) in 0..1: each lash's place, length and lean

    @staticmethod
    def random(rng: np.random.Generator) -> "Lashes":
        return Lashes(
            length_mm=rng.uniform(4.5, 9.0),
            width_mm=0.05 * math.exp(rng.uniform(0, 1.2)),
            lift_rad=rng.uniform(-0.55, 0.1),
            curl_rad=rng.uniform(0.2, 1.3),
            scatter=rng.random((_UPPER + _LOWER, 3)),
        )


@kernel
def draw_lashes(
    image: Floats,
    depths: Floats,
    view: View,
    lashes: Lashes,
    lids: Lids,
    edges: Floats,
    roots_mm: Floats,
    side: float,
    colour: Vec,
) -> None:
    """`edges` are the lids' margins, and `roots_mm` is their lash line."""
    lid_turn = (edges[HALF // 2, 1] - lids.upper_mm) / 13
    for index in range(len(lashes.scatter)):
        place, size, lean = vec(lashes.scatter[index])
        t = 0.12 + 0.87 * place**0.85
        length = lashes.length_mm * (0.6 + 0.4 * size) * (0.45 + 0.55 * ramp(t, 0.1, 0.55))
        if index < _UPPER:
            spoke, width = t * HALF, lashes.width_mm
            lift, curl = lashes.lift_rad + lid_turn + 0.4 * (size - 0.5), lashes.curl_rad
        else:
            spoke, width, length = SPOKES - t * HALF, 0.6 * lashes.width_mm, 0.6 * length
            lift, curl = -0.45 - 0.4 * size, -0.5
        point = mix(vec(roots_mm[int(spoke)]), vec(roots_mm[(int(spoke) + 1) % SPOKES]), spoke % 1)
        fan = 1.3 * (t - 0.4) + 0.5 * (lean - 0.5)
        step = length / _STEPS
        outward, ahead = step * math.sin(fan), step * math.cos(fan)
        for speck in range(_STEPS):
            angle = lift + curl * speck / _STEPS
            last_x, last_y, _ = project(view, point)
            point = to_head(point, side, (outward, step * math.sin(angle), ahead * math.cos(angle)))
            x, y, depth = project(view, point)
            if not (0 <= x < image.shape[1] - 1 and 0 <= y < image.shape[0] - 1):
                break
            width_px = width * (1.3 - speck / _STEPS) * view.focal_px / depth
            cover = width_px * (math.hypot(x - last_x, y - last_y) + width_px)
            for row in (int(y), int(y) + 1):
                for column in (int(x), int(x) + 1):
                    if depth < depths[row, column] + 0.3:
                        share = min(cover * (1 - abs(x - column)) * (1 - abs(y - row)), 1.0)
                        put(image[row, column], mix(vec(image[row, column]), colour, share))
