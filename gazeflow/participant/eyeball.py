"""The eyeball, ray traced: a white sphere, and an iris seen through a refracting cornea."""

import math
from typing import NamedTuple

import numpy as np

from gazeflow.jit import kernel
from gazeflow.participant.lids import HALF, to_eye
from gazeflow.participant.lighting import Lighting, mirrored
from gazeflow.participant.raster import View, pixels_near, ray_through
from gazeflow.participant.vectors import (
    Floats,
    Vec,
    along,
    dot,
    minus,
    mix,
    put,
    ramp,
    reflect,
    scale,
    tint,
    unit,
    vec,
)

RADIUS_MM = 12.0
_CORNEA_INDEX = 1.336
_IRIS_BEHIND_APEX_MM = 3.5
_IRISES = np.array(  # near black, through brown, hazel and green, to grey and blue
    [
        (0.006, 0.008, 0.014),
        (0.008, 0.014, 0.032),
        (0.012, 0.03, 0.075),
        (0.03, 0.085, 0.13),
        (0.08, 0.13, 0.11),
        (0.17, 0.16, 0.14),
        (0.25, 0.18, 0.11),
    ]
)


class Eyeball(NamedTuple):
    iris_colour: Vec
    sclera_colour: Vec
    iris_radius_mm: float
    pupil_radius_mm: float
    cornea_radius_mm: float
    limbus_mm: float  # the width of the iris's soft edge
    kappa_inward_deg: float  # the line of sight lies towards the nose from the optical axis
    kappa_up_deg: float

    @staticmethod
    def random(rng: np.random.Generator, skin_tone: float) -> "Eyeball":
        pale = rng.random() < 0.7 - skin_tone * 0.65
        place = rng.uniform(2, len(_IRISES) - 1) if pale else rng.uniform(0, 2)
        iris = [np.interp(place, range(len(_IRISES)), channel) for channel in _IRISES.T]
        yellow, red = rng.uniform(0, 0.15 + 0.2 * skin_tone), rng.uniform(0, 0.12)
        sclera = np.array([1 - yellow - red, 1 - 0.4 * yellow - red, 1])
        return Eyeball(
            iris_colour=vec(np.array(iris)),
            sclera_colour=vec(sclera * rng.uniform(0.22, 0.75) * (1 - 0.7 * skin_tone)),
            iris_radius_mm=rng.uniform(5.5, 6.5),
            pupil_radius_mm=rng.uniform(1.2, 2.8),
            cornea_radius_mm=rng.uniform(7.4, 8.2),
            limbus_mm=rng.uniform(0.25, 0.7),
            kappa_inward_deg=rng.normal(4.0, 1.3),
            kappa_up_deg=rng.normal(1.0, 1.0),
        )


@kernel
def _hit_sphere(origin: Vec, ray: Vec, centre: Vec, radius: float) -> float:
    offset = minus(centre, origin)
    nearest = dot(offset, ray)
    inside = radius * radius - dot(offset, offset) + nearest * nearest
    return nearest - math.sqrt(inside) if inside > 0 else math.inf


@kernel
def refract(ray: Vec, normal: Vec, index: float) -> Vec:
    """Bend a unit ray from air into a medium, by Snell's law."""
    incidence = -dot(ray, normal) / index
    return along(scale(ray, 1 / index), normal, incidence - math.sqrt(1 - index**-2 + incidence**2))


@kernel
def _iris_colour(eye: Eyeball, offset_mm: Vec) -> Vec:
    radius = math.sqrt(dot(offset_mm, offset_mm))
    angle = math.atan2(offset_mm[1], offset_mm[0])
    fibres = 1 + 0.2 * math.sin(23 * angle + 3 * math.sin(7 * angle))
    ring = 1 - 0.6 * ramp(radius / eye.iris_radius_mm, 0.7, 0.95)
    colour = scale(eye.iris_colour, fibres * ring)
    return mix((0.003, 0.003, 0.003), colour, ramp(radius - eye.pupil_radius_mm, -0.15, 0.15))


@kernel
def _gaps_mm(edges: Floats, u: float, v: float) -> tuple[float, float]:
    """Return how far a point lies below the upper lid's margin, and above the lower's."""
    place = (u - edges[0, 0]) / (edges[HALF, 0] - edges[0, 0]) * HALF
    place = min(max(place, 0.0), HALF - 1e-6)
    edge = mix(vec(edges[int(place)]), vec(edges[int(place) + 1]), place % 1)
    return edge[1] - v, v - edge[2]


@kernel
def draw_eyeball(
    image: Floats,
    depths: Floats,
    view: View,
    eye: Eyeball,
    centre_mm: Vec,
    side: float,
    axis: Vec,
    edges: Floats,
    lighting: Lighting,
) -> None:
    """`axis` is the optical axis, `edges` the lids' margins, and `lighting` what reaches them."""
    limbus_mm = math.sqrt(RADIUS_MM**2 - eye.iris_radius_mm**2)
    cornea_mm = limbus_mm - math.sqrt(eye.cornea_radius_mm**2 - eye.iris_radius_mm**2)
    cornea = along(centre_mm, axis, cornea_mm)
    iris = along(cornea, axis, eye.cornea_radius_mm - _IRIS_BEHIND_APEX_MM)
    top, bottom, left, right = pixels_near(view, centre_mm, 13.5, image)
    for y in range(top, bottom):
        for x in range(left, right):
            ray = unit(ray_through(view, x, y))
            to_ball = _hit_sphere(view.origin_mm, ray, centre_mm, RADIUS_MM)
            to_cornea = _hit_sphere(view.origin_mm, ray, cornea, eye.cornea_radius_mm)
            distance = min(to_ball, to_cornea)
            depth = distance * dot(ray, view.forward)
            if depth >= depths[y, x]:
                continue
            point = along(view.origin_mm, ray, distance)
            offset = minus(point, centre_mm)
            u, v, w = to_eye(side, offset)
            above, below = _gaps_mm(edges, u, v)
            if min(above, below) < -0.5 or w < 0:  # never through the skin
                continue
            normal = unit(minus(point, cornea) if to_cornea < to_ball else offset)
            off_axis = math.sqrt(max(dot(offset, offset) - dot(offset, axis) ** 2, 0.0))
            white = ramp(off_axis - eye.iris_radius_mm, -eye.limbus_mm, eye.limbus_mm)
            colour = mix(eye.sclera_colour, tint(eye.sclera_colour, (0.6, 0.6, 0.9)), (u / 13) ** 2)
            if white < 1:
                bent = refract(ray, normal, _CORNEA_INDEX)
                reach = dot(minus(iris, point), axis) / min(dot(bent, axis), -0.05)
                seen = _iris_colour(eye, minus(along(point, bent, reach), iris))
                colour = mix(seen, colour, white)

            exposed = (0.3 + 0.7 * ramp(above, -1.0, 4.5)) * (0.65 + 0.35 * ramp(below, -0.5, 2.0))
            light = scale(lighting.ambient, exposed)
            for index in range(len(lighting.directions)):
                direction = vec(lighting.directions[index])
                facing = max(dot(normal, direction) + 0.4, 0.0) / 1.4
                clear = _clears_lids(edges, u, v, to_eye(side, direction), 2.0)
                light = along(light, vec(lighting.colours[index]), facing * (0.12 + 0.88 * clear))
            bounce = reflect(ray, normal)
            gloss = (0.025 - 0.012 * white) * _clears_lids(edges, u, v, to_eye(side, bounce), 0.7)
            glint = mirrored(lighting, bounce, 0.08 + 0.2 * white)
            put(image[y, x], along(tint(colour, light), glint, gloss))
            depths[y, x] = depth


@kernel
def _clears_lids(edges: Floats, u: float, v: float, direction: Vec, soft_mm: float) -> float:
    """Return how much of a ray from the eyeball passes the lids and the upper lashes."""
    slope = 1 / max(direction[2], 0.15)
    above, _ = _gaps_mm(edges, u + 2 * direction[0] * slope, v + 3.5 * direction[1] * slope)
    _, below = _gaps_mm(edges, u + 2 * direction[0] * slope, v + 1.5 * direction[1] * slope)
    return ramp(above, -soft_mm, soft_mm) * ramp(below, -soft_mm, soft_mm / 2)
