"""Shade the mesh: light at each vertex, times paint at each pixel."""

from typing import NamedTuple

import numpy as np

from gazeflow.jit import kernel
from gazeflow.participant.complexion import LEFT_MM, MM_PER_TEXEL, TOP_MM
from gazeflow.participant.lighting import Lighting
from gazeflow.participant.raster import View, rasterise, vertex_normals
from gazeflow.participant.vectors import (
    Floats,
    Indices,
    Vec,
    along,
    dot,
    minus,
    mix,
    put,
    ramp,
    sample,
    scale,
    tint,
    unit,
    vec,
)

RELIEF_CELLS, RELIEF_MM_PER_CELL = 128, 2.0


class Surface(NamedTuple):
    paint: Floats  # see complexion
    paint_at_mm: Floats  # (V, 3): where each vertex lies on it
    cover: Floats  # (V, 4): the colour of hair or clothes, and how far it hides the paint
    relief: Floats  # (cells, cells, 2): z, and openness
    gloss: float
    skin_colour: Vec


@kernel
def _cell(point_mm: Vec) -> tuple[int, int]:
    row = int(point_mm[1] / RELIEF_MM_PER_CELL + RELIEF_CELLS / 2 + 0.5)
    column = int(point_mm[0] / RELIEF_MM_PER_CELL + RELIEF_CELLS / 2 + 0.5)
    return min(max(row, 0), RELIEF_CELLS - 1), min(max(column, 0), RELIEF_CELLS - 1)


@kernel
def _unshadowed(relief: Floats, point_mm: Vec, direction: Vec) -> float:
    """Walk towards a light, and return how much of it clears the nose and the brow."""
    clearance = 1.0
    for distance in (6.0, 10.0, 15.0, 21.0, 28.0, 37.0):
        step = along(point_mm, direction, distance)
        row, column = _cell(step)
        clearance = min(clearance, (relief[row, column, 0] - step[2] + 1) / distance)
    return ramp(clearance, -0.35, 0.3)


@kernel
def shaded_at(surface: Surface, lighting: Lighting, point_mm: Vec) -> Lighting:
    """Return the light that is left at a point of the face."""
    colours = lighting.colours.copy()
    for index in range(len(colours)):
        clear = _unshadowed(surface.relief, point_mm, vec(lighting.directions[index]))
        put(colours[index], scale(vec(colours[index]), 0.1 + 0.9 * clear))
    row, column = _cell(point_mm)
    ambient = scale(lighting.ambient, surface.relief[row, column, 1])
    return Lighting(
        ambient, lighting.up, lighting.directions, colours, lighting.half_sizes, lighting.sideways
    )


@kernel
def draw_skin(
    image: Floats,
    view: View,
    points_mm: Floats,
    triangles: Indices,
    tints: Floats,
    surface: Surface,
    lighting: Lighting,
) -> Floats:
    """Draw the mesh over `image`, and return each pixel's depth."""
    seen, weights, depths = rasterise(view, points_mm, triangles, image.shape[0], image.shape[1])
    visible = np.zeros(len(points_mm), np.bool_)
    for shown in seen.ravel():
        if shown >= 0:
            visible[triangles[shown, 0]] = visible[triangles[shown, 1]] = True
            visible[triangles[shown, 2]] = True
    normals = vertex_normals(points_mm, triangles)
    relief = surface.relief
    on_paint, extra = np.empty_like(points_mm), np.empty_like(points_mm)
    for vertex in np.flatnonzero(visible):
        point, normal = vec(points_mm[vertex]), unit(vec(normals[vertex]))
        to_camera = unit(minus(view.origin_mm, point))
        row, column = _cell(point)
        sky = relief[row, column, 1] * (1 + 0.3 * dot(normal, lighting.up))
        light = scale(lighting.ambient, sky)
        shine = scale(light, 0.15)
        for index in range(len(lighting.directions)):
            direction, colour = vec(lighting.directions[index]), vec(lighting.colours[index])
            clear = _unshadowed(relief, point, direction) if point[2] < 25 else 1.0
            facing = max(dot(normal, direction) + 0.2, 0.0) / 1.2
            light = along(light, colour, facing * clear)
            light = along(light, tint(colour, surface.skin_colour), 0.15 * sky)  # off the cheeks
            highlight = max(dot(normal, unit(along(direction, to_camera, 1.0))), 0.0) ** 24
            shine = along(shine, colour, 2.5 * highlight * clear * min(4 * facing, 1.0))
        light, hidden = tint(light, vec(tints[vertex])), surface.cover[vertex, 3]
        shine = scale(shine, surface.gloss * min(tints[vertex, 1], 1.0) ** 2)
        put(on_paint[vertex], scale(light, 1 - hidden))
        put(extra[vertex], mix(shine, tint(light, vec(surface.cover[vertex])), hidden))

    _fill(image, seen, weights, triangles, surface, on_paint, extra)
    return depths


@kernel
def _fill(
    image: Floats,
    seen: Indices,
    weights: Floats,
    triangles: Indices,
    surface: Surface,
    on_paint: Floats,
    extra: Floats,
) -> None:
    """At each vertex, `on_paint` is the light that the paint reflects, and `extra` is added."""
    paint, paint_at_mm = surface.paint, surface.paint_at_mm
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            index = seen[y, x]
            if index < 0:
                continue
            corners = triangles[index, 0], triangles[index, 1], triangles[index, 2]
            u, v = weights[y, x, 0], weights[y, x, 1]
            x_mm, y_mm, _ = _between(paint_at_mm, corners, u, v)
            colour = sample(paint, (x_mm - LEFT_MM) / MM_PER_TEXEL, (y_mm - TOP_MM) / MM_PER_TEXEL)
            bare = min(colour[2] / surface.skin_colour[2] + 0.1, 1.0)  # hair is matt
            lit = tint(colour, _between(on_paint, corners, u, v))
            put(image[y, x], along(lit, _between(extra, corners, u, v), bare))


@kernel
def _between(values: Floats, corners: tuple[int, int, int], u: float, v: float) -> Vec:
    first = scale(vec(values[corners[0]]), 1 - u - v)
    return along(along(first, vec(values[corners[1]]), u), vec(values[corners[2]]), v)
