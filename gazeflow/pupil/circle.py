"""A circle through points of which many are wrong (RANSAC; Fischler and Bolles 1981)."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazeflow.jit import helper, lean_kernel

Points = NDArray[np.float64]
REFITS = 4


class Circle(NamedTuple):
    x: float
    y: float
    radius: float
    inlier_share: float


def fit_circle(points: Points, iterations: int, max_error: float) -> Circle | None:
    """Fit (n, 2) points, in their order along an outline. `max_error` is a share of its radius."""
    middle, reach = points.mean(axis=0), np.ptp(points, axis=0).max() / 2
    x, y, radius, share = _ransac(points - middle, _draws(iterations), max_error * reach, reach)
    return Circle(x + float(middle[0]), y + float(middle[1]), radius, share) if share else None


@cache
def _draws(iterations: int) -> Points:
    """The same draws serve every frame, so that results repeat."""
    return np.random.default_rng(0).random((iterations, 3))


@lean_kernel
def _ransac(
    points: Points, draws: Points, tolerance: float, reach: float
) -> tuple[float, float, float, float]:
    count, best, least = len(points), (0.0, 0.0, math.nan), math.inf
    for draw in draws:
        a, b, c = (
            points[int(draw[0] * count)],
            points[int(draw[1] * count)],
            points[int(draw[2] * count)],
        )
        ux, uy, vx, vy = b[0] - a[0], b[1] - a[1], c[0] - a[0], c[1] - a[1]
        x, y = _solve(ux, uy, vx, vy, (ux * ux + uy * uy) / 2, (vx * vx + vy * vy) / 2)
        circle = a[0] + x, a[1] + y, math.hypot(x, y)
        if not circle[2] < 1.5 * reach:  # a nearly straight edge fits any huge circle
            continue
        cost = 0.0
        for i in range(count):
            cost += min(_error(points[i, 0], points[i, 1], circle), tolerance) ** 2
        if cost < least:
            best, least = circle, cost
    share = 0.0
    for _ in range(REFITS):
        best, share = _refit(points, best, tolerance)
    return best[0], best[1], best[2], share


@helper
def _refit(
    points: Points, circle: tuple[float, float, float], tolerance: float
) -> tuple[tuple[float, float, float], float]:
    """Return the least-squares circle through the inliers (Kåsa 1976), and their share."""
    n = sx = sy = sxx = sxy = syy = sxq = syq = 0.0
    for i in range(len(points)):
        x, y = points[i, 0], points[i, 1]
        if _error(x, y, circle) <= tolerance:
            q = x * x + y * y
            n, sx, sy, sxq, syq = n + 1, sx + x, sy + y, sxq + x * q, syq + y * q
            sxx, sxy, syy = sxx + x * x, sxy + x * y, syy + y * y
    sq, cross = sxx + syy, sxy - sx * sy / n
    x, y = _solve(
        sxx - sx * sx / n,
        cross,
        cross,
        syy - sy * sy / n,
        (sxq - sx * sq / n) / 2,
        (syq - sy * sq / n) / 2,
    )
    radius = math.sqrt((sq - 2 * (x * sx + y * sy)) / n + x * x + y * y)
    return (x, y, radius), (n / len(points) if math.isfinite(radius) else 0.0)


@helper
def _error(x: float, y: float, circle: tuple[float, float, float]) -> float:
    return abs(math.sqrt((x - circle[0]) ** 2 + (y - circle[1]) ** 2) - circle[2])


@helper
def _solve(a: float, b: float, c: float, d: float, e: float, f: float) -> tuple[float, float]:
    """Solve ax + by = e, cx + dy = f."""
    return (e * d - b * f) / (a * d - b * c), (a * f - e * c) / (a * d - b * c)
