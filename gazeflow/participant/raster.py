"""A pinhole view, and which triangle each of its pixels sees."""

import math
from typing import NamedTuple

import numpy as np

from gazeflow.jit import kernel
from gazeflow.participant.vectors import Floats, Indices, Vec, along, cross, dot, minus, put, vec

NEAR_MM = 20.0
FAR_MM = 1e6


class View(NamedTuple):
    """A camera in the head's frame. Pixel centres lie on whole numbers."""

    origin_mm: Vec
    right: Vec
    down: Vec
    forward: Vec
    focal_px: float
    centre_x_px: float
    centre_y_px: float


@kernel
def ray_through(view: View, x: float, y: float) -> Vec:
    """Return a pixel's ray, whose length is one unit of depth."""
    ray = along(view.forward, view.right, (x - view.centre_x_px) / view.focal_px)
    return along(ray, view.down, (y - view.centre_y_px) / view.focal_px)


@kernel
def project(view: View, point_mm: Vec) -> Vec:
    """Return a point's pixel and its depth."""
    offset = minus(point_mm, view.origin_mm)
    depth = dot(offset, view.forward)
    zoom = view.focal_px / max(depth, NEAR_MM)
    x, y = dot(offset, view.right) * zoom, dot(offset, view.down) * zoom
    return x + view.centre_x_px, y + view.centre_y_px, depth


@kernel
def pixels_near(view: View, point_mm: Vec, radius_mm: float, image: Floats) -> tuple[int, ...]:
    """Return the rows (from, to) and columns (from, to) of `image` that a ball may cover."""
    x, y, depth = project(view, point_mm)
    reach = 1.2 * radius_mm * view.focal_px / depth if depth > NEAR_MM else -1.0
    top, bottom = max(int(y - reach), 0), min(int(y + reach) + 1, image.shape[0])
    return top, bottom, max(int(x - reach), 0), min(int(x + reach) + 1, image.shape[1])


@kernel
def rasterise(
    view: View, points_mm: Floats, triangles: Indices, height: int, width: int
) -> tuple[Indices, Floats, Floats]:
    """Return each pixel's triangle (-1 for none), its last two corners' weights, and its depth."""
    seen = np.full((height, width), -1, np.intp)
    weights = np.empty((height, width, 2), np.float32)
    depths = np.full((height, width), FAR_MM, np.float32)
    flat = np.empty((len(points_mm), 3))
    for index in range(len(points_mm)):
        put(flat[index], project(view, vec(points_mm[index])))
    for index in range(len(triangles)):
        a = vec(flat[triangles[index, 0]])
        b = vec(flat[triangles[index, 1]])
        c = vec(flat[triangles[index, 2]])
        ab, ac = minus(b, a), minus(c, a)
        area = ab[0] * ac[1] - ab[1] * ac[0]
        if area > -1e-9 or min(a[2], b[2], c[2]) < NEAR_MM:  # faces away, or touches the camera
            continue
        top, bottom = math.ceil(min(a[1], b[1], c[1])), math.floor(max(a[1], b[1], c[1]))
        left, right = math.ceil(min(a[0], b[0], c[0])), math.floor(max(a[0], b[0], c[0]))
        inverse = 1 / area
        for y in range(max(top, 0), min(bottom + 1, height)):
            for x in range(max(left, 0), min(right + 1, width)):
                u = ((x - a[0]) * ac[1] - (y - a[1]) * ac[0]) * inverse
                v = ((y - a[1]) * ab[0] - (x - a[0]) * ab[1]) * inverse
                depth = a[2] + u * ab[2] + v * ac[2]
                if min(u, v, 1 - u - v) > -1e-6 and depth < depths[y, x]:
                    seen[y, x], depths[y, x] = index, depth
                    weights[y, x, 0], weights[y, x, 1] = u, v
    return seen, weights, depths


@kernel
def vertex_normals(points_mm: Floats, triangles: Indices) -> Floats:
    """Return outward normals of any length."""
    normals = np.zeros_like(points_mm)
    for index in range(len(triangles)):
        a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
        corner = vec(points_mm[a])
        normal = cross(minus(vec(points_mm[b]), corner), minus(vec(points_mm[c]), corner))
        for vertex in (a, b, c):
            put(normals[vertex], along(vec(normals[vertex]), normal, 1.0))
    return normals
