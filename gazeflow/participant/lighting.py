"""The room's lights: what they shed on a surface, and how they look in a reflection.

Colours are linear BGR throughout the renderer.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gazeflow.jit import kernel
from gazeflow.participant.vectors import Floats, Vec, along, cross, dot, ramp, scale, unit, vec


@dataclass(frozen=True)
class Light:
    """A distant, upright rectangle: a window, a lamp or a screen."""

    direction: Vec  # from the head, in the camera's frame
    colour: Vec  # of a white surface that faces it
    width_deg: float = 30.0
    height_deg: float = 30.0


class Lighting(NamedTuple):
    """The lights as the kernels take them: in the head's frame, a row each."""

    ambient: Vec
    up: Vec
    directions: Floats
    colours: Floats
    half_sizes: Floats  # tangents of half the width and height
    sideways: Floats  # unit vectors along each light's width


def lighting_for(ambient: Vec, lights: list[Light], head_rotation: Floats) -> Lighting:
    directions = np.array([unit(vec(np.array(light.direction))) for light in lights])
    sizes_deg = np.array([(light.width_deg, light.height_deg) for light in lights])
    sideways = np.array([unit((z + 1e-9, 0.0, -x)) for x, _, z in directions])
    return Lighting(
        vec(np.array(ambient)),
        vec(-head_rotation[1]),
        directions @ head_rotation,
        np.array([light.colour for light in lights], float),
        np.tan(np.radians(sizes_deg / 2)),
        sideways @ head_rotation,
    )


def random_colour(rng: np.random.Generator, strength: float, spread: float = 0.15) -> Vec:
    """Return a white between warm and cold."""
    warmth, green = rng.normal(0, spread), rng.normal(0, spread / 4)
    return vec(strength * np.exp([-warmth, green, warmth]))


def random_light(rng: np.random.Generator) -> Light:
    """Return a ceiling lamp, or a window or lamp to one side."""
    ceiling = rng.random() < 0.5
    azimuth = math.radians(rng.uniform(-110, 110))
    elevation = math.radians(rng.uniform(35, 80) if ceiling else rng.uniform(-15, 35))
    level = math.cos(elevation)
    direction = (level * math.sin(azimuth), -math.sin(elevation), -level * math.cos(azimuth))
    colour = random_colour(rng, math.exp(rng.normal(-0.7, 0.8)))
    return Light(direction, colour, rng.uniform(8, 50), rng.uniform(8, 45))


@kernel
def mirrored(lighting: Lighting, ray: Vec, blur: float) -> Vec:
    """Return the radiance that a mirror sends back from along the unit vector `ray`."""
    radiance = scale(lighting.ambient, 0.45 + 0.35 * dot(ray, lighting.up))
    for index in range(len(lighting.directions)):
        direction = vec(lighting.directions[index])
        facing = dot(ray, direction)
        across = vec(lighting.sideways[index])
        half_x, half_y = lighting.half_sizes[index, 0], lighting.half_sizes[index, 1]
        x, y = dot(ray, across), dot(ray, cross(across, direction))
        if abs(x) < (half_x + blur) * facing and abs(y) < (half_y + blur) * facing:
            x, y = x / facing, y / facing
            inside = ramp(abs(x) - half_x, blur, -blur) * ramp(abs(y) - half_y, blur, -blur)
            uneven = 1 + 0.6 * math.sin(
                7 * x * y / (half_x * half_y) + 3 * x / half_x + 90 * half_y
            )
            solid_angle = 4 * max(half_x, blur) * max(half_y, blur)
            strength = inside * uneven * math.pi / solid_angle
            radiance = along(radiance, vec(lighting.colours[index]), strength)
    return radiance
