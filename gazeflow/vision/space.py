"""Vectors as plain tuples. On a frame's path, NumPy takes longer to start than these to finish."""

import math

Vector = tuple[float, float, float]


def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def unit(a: Vector) -> Vector:
    length = math.hypot(*a)
    return a[0] / length, a[1] / length, a[2] / length


def blend(*parts: tuple[float, Vector]) -> Vector:
    """Return the sum of vectors, each times its weight."""
    x = y = z = 0.0
    for weight, vector in parts:
        x, y, z = x + weight * vector[0], y + weight * vector[1], z + weight * vector[2]
    return x, y, z
