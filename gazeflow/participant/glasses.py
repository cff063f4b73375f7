"""Spectacles, laid over the drawn face: thin lenses that refract and glare, and their frame."""

import math
from typing import NamedTuple

import numpy as np

from gazeflow.jit import kernel
from gazeflow.participant.lighting import Lighting, mirrored
from gazeflow.participant.raster import View, pixels_near, project, ray_through
from gazeflow.participant.vectors import (
    Floats,
    Vec,
    along,
    mix,
    put,
    ramp,
    reflect,
    sample,
    scale,
    tint,
    unit,
    vec,
)

_COATINGS = ((1.0, 1.0, 1.0), (0.3, 1.0, 0.15), (2.0, 0.4, 0.2), (1.5, 0.3, 0.8), (1.6, 0.9, 0.3))


class Glasses(NamedTuple):
    power_dioptres: float  # negative for short sight
    distance_mm: float  # from the eye's centre of rotation
    drop_mm: float  # of the lens's centre below the pupil
    tilt: float  # how far the lens leans in towards the cheek, mm a mm
    half_width_mm: float
    half_height_mm: float
    squareness: float  # 0 is an ellipse
    rim_mm: float
    lower_rim: float  # its share of the upper's width
    colour: Vec
    coating: Vec  # the reflectance of each surface
    front_radius_mm: float
    back_radius_mm: float

    @staticmethod
    def random(rng: np.random.Generator) -> "Glasses":
        uniform = rng.uniform
        wire = rng.random() < 0.4
        shade = math.exp(uniform(-4, -1)) if wire or rng.random() < 0.2 else uniform(0.004, 0.03)
        half_height_mm = uniform(14, 23)
        return Glasses(
            power_dioptres=float(np.clip(rng.normal(-2.0, 2.2), -7, 4)),
            distance_mm=uniform(24, 31),
            drop_mm=half_height_mm - uniform(6, 17),
            tilt=uniform(0.0, 0.2),
            half_width_mm=uniform(23, 27.5),
            half_height_mm=half_height_mm,
            squareness=uniform(0.1, 1.0),
            rim_mm=uniform(0.8, 1.8) if wire else uniform(2.5, 5.5),
            lower_rim=uniform(0.4, 1.0),
            colour=vec(shade * np.array([uniform(0.4, 1), uniform(0.7, 1), 1])),
            coating=scale(_COATINGS[rng.integers(len(_COATINGS))], math.exp(uniform(-6.5, -3.6))),
            front_radius_mm=math.exp(uniform(4.6, 6.2)),
            back_radius_mm=uniform(70, 180),
        )


def through_lens(glasses: Glasses, direction: Floats) -> Floats:
    """Return where an eye must point, in the head's frame, to see along `direction`."""
    gain = 1 / (1 - glasses.power_dioptres * glasses.distance_mm / 1000)
    return direction * (gain, gain, 1)


@kernel
def _outside_mm(glasses: Glasses, x: float, y: float) -> float:
    """Return roughly how far a point lies outside a lens; x runs from its centre to the temple."""
    taper = 1 + 0.12 * ramp(y, -5.0, 20.0) * (1.0 if x > 0 else 2.0)
    a, b = (x * taper / glasses.half_width_mm) ** 2, (y / glasses.half_height_mm) ** 2
    radius = math.sqrt(a + b + (math.sqrt(a * a + b * b) - a - b) * glasses.squareness) + 1e-9
    return (1 - 1 / radius) * math.sqrt(x * x + y * y + 1e-9)


@kernel
def draw_glasses(
    image: Floats, depths: Floats, view: View, glasses: Glasses, eye_x_mm: float, lighting: Lighting
) -> None:
    face = image.copy()
    origin = view.origin_mm
    light = lighting.ambient
    for index in range(len(lighting.colours)):
        light = along(light, vec(lighting.colours[index]), 0.5)
    frame = tint(glasses.colour, light)
    centre_x = max(eye_x_mm + 2, glasses.half_width_mm + 7)
    hinge_x = centre_x + glasses.half_width_mm + glasses.rim_mm + 3
    hinge_y = glasses.drop_mm - 0.5 * glasses.half_height_mm
    top, bottom, left, right = pixels_near(view, (0.0, 0.0, 0.0), hinge_x + 30, image)
    for row in range(top, bottom):
        for column in range(left, right):
            ray = ray_through(view, column, row)
            ahead = glasses.tilt * origin[1] - glasses.distance_mm - origin[2]
            depth = ahead / (ray[2] - glasses.tilt * ray[1])
            point = along(origin, ray, depth)
            soft = 0.7 * abs(depth) / view.focal_px
            if abs(point[1] - glasses.drop_mm) > 45:
                continue
            colour = vec(face[row, column])

            for wall in (-hinge_x, hinge_x):  # the arms, back to the ears
                arm_depth = (wall - origin[0]) / ray[0]
                _, arm_y, arm_z = along(origin, ray, arm_depth)
                if -glasses.distance_mm < arm_z < 75 and 0 < arm_depth < depths[row, column] + 8:
                    off_mm = abs(arm_y - hinge_y) - 0.6 * glasses.rim_mm
                    colour = mix(colour, frame, ramp(off_mm, soft, -soft))

            side = math.copysign(1.0, point[0])
            x, y = abs(point[0]) - centre_x, point[1] - glasses.drop_mm
            if 0 < depth < depths[row, column] and abs(point[0]) < hinge_x and abs(y) < 30:
                outside = _outside_mm(glasses, x, y)
                if outside < 0:
                    # Prentice's rule: a thin lens bends a ray in proportion to its offset.
                    behind = min(depths[row, column] - depth, 40.0)
                    bend = -glasses.power_dioptres / 1000 * behind
                    shift = (point[0] - side * eye_x_mm, point[1], 0.0)
                    seen = project(view, along(along(point, ray, behind), shift, bend))
                    colour = scale(sample(face, seen[0], seen[1]), 0.92)
                    ray = unit(ray)
                    for radius in (glasses.front_radius_mm, glasses.back_radius_mm):
                        normal = unit((side * (x / radius + 0.06), y / radius + glasses.tilt, -1.0))
                        glare = mirrored(lighting, reflect(ray, normal), 0.03)
                        colour = along(colour, tint(glare, glasses.coating), 1.0)
                    pad = ((x + glasses.half_width_mm - 3) / 2) ** 2 + ((y - 3) / 6) ** 2
                    colour = mix(colour, frame, 0.5 * ramp(pad, 1.4, 0.4))
                half = glasses.rim_mm / 2 * (1 + (glasses.lower_rim - 1) * ramp(y, -8.0, 8.0))
                off_mm = abs(outside - half) - half
                if outside > 0 and y < 0:  # the bridge, and the lugs for the arms
                    bar_y = hinge_y + (0.03 * point[0] ** 2 if x < 0 else 0.0)
                    off_mm = min(off_mm, abs(point[1] - bar_y) - 0.55 * glasses.rim_mm)
                if off_mm < soft:
                    slope = min(max((outside - half) / half, -1.0), 1.0) / (math.hypot(x, y) + 1)
                    normal = unit((side * x * slope, y * slope, -1.0))
                    shine = mirrored(lighting, reflect(unit(ray), normal), 0.3)
                    rim = along(frame, shine, 0.015 + 0.3 * glasses.colour[2])
                    colour = mix(colour, rim, ramp(off_mm, soft, -soft))
            put(image[row, column], colour)
