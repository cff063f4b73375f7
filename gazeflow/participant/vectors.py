"""Arithmetic on 3-tuples. Numba keeps these in registers, where an array would be allocated."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazeflow.jit import kernel

Vec = tuple[float, float, float]
Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]
Image = NDArray[np.uint8]


@kernel
def vec(row: Floats) -> Vec:
    return np.float64(row[0]), np.float64(row[1]), np.float64(row[2])


@kernel
def put(row: Floats, a: Vec) -> None:
    row[0], row[1], row[2] = a


@kernel
def dot(a: Vec, b: Vec) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def cross(a: Vec, b: Vec) -> Vec:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@kernel
def scale(a: Vec, factor: float) -> Vec:
    return a[0] * factor, a[1] * factor, a[2] * factor


@kernel
def tint(a: Vec, b: Vec) -> Vec:
    return a[0] * b[0], a[1] * b[1], a[2] * b[2]


@kernel
def along(a: Vec, b: Vec, distance: float) -> Vec:
    """Return a + distance × b."""
    return a[0] + b[0] * distance, a[1] + b[1] * distance, a[2] + b[2] * distance


@kernel
def minus(a: Vec, b: Vec) -> Vec:
    return along(a, b, -1.0)


@kernel
def mix(a: Vec, b: Vec, share: float) -> Vec:
    return along(a, minus(b, a), share)


@kernel
def unit(a: Vec) -> Vec:
    return scale(a, 1 / math.sqrt(dot(a, a) + 1e-18))


@kernel
def reflect(ray: Vec, normal: Vec) -> Vec:
    return along(ray, normal, -2 * dot(ray, normal))


@kernel
def ramp(value: float, start: float, end: float) -> float:
    """Rise smoothly from 0 at `start` to 1 at `end`, which may be the smaller."""
    share = min(max((value - start) / (end - start), 0.0), 1.0)
    return share * share * (3 - 2 * share)


@kernel
def sample(image: Floats, x: float, y: float) -> Vec:
    """Read a colour between pixels; beyond the image, its edge."""
    x = min(max(x, 0.0), image.shape[1] - 1.001)
    y = min(max(y, 0.0), image.shape[0] - 1.001)
    column, row = int(x), int(y)
    top = mix(vec(image[row, column]), vec(image[row, column + 1]), x - column)
    bottom = mix(vec(image[row + 1, column]), vec(image[row + 1, column + 1]), x - column)
    return mix(top, bottom, y - row)
