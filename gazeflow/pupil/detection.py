"""Find the dark pupil in one frame: grey, threshold, edges, circle."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import cv2
import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from gazeflow.messages import Pixels
from gazeflow.pupil.circle import Circle, Points, fit_circle

Grey = NDArray[Any]

SEARCH_PX = 120  # the shorter side of the finest level searched
RING_PX = 4  # on each level, a spot is compared with what lies this far away
FINE_RING_PX = 24
MIN_CONTRAST = 0.2
BLACK = 20.0  # grey levels; keeps noise in the dark from counting as contrast
MIN_RADIUS_PX = 3
EDGE_POINTS = 96
OVAL_ERROR = 0.04  # RMS, as a share of the radius; a lid's straight cut gives more
FLATTEST = 0.4
_BLOCK = np.ones((3, 3), np.uint8)
_TURNS = np.exp(2j * np.pi * np.arange(16) / 16)
_RING = np.zeros((2 * RING_PX + 1,) * 2, np.uint8)
_RING[tuple(RING_PX + np.rint(RING_PX * np.array([_TURNS.real, _TURNS.imag])).astype(int))] = 1


@dataclass(kw_only=True)
class PupilSettings:
    threshold: Annotated[
        Annotated[int, Meta(ge=0, le=255)] | None,
        Meta(description="The pupil's lightest grey. By default, halfway to the iris's."),
    ] = None
    iterations: Annotated[int, Meta(ge=1, le=100_000, description="Circles that are tried.")] = 100
    max_error: Annotated[
        float, Meta(gt=0, le=1, description="An inlier's distance, as a share of the radius.")
    ] = 0.1
    min_inliers: Annotated[
        float, Meta(ge=0, le=1, description="The share of the edge that must be inliers.")
    ] = 0.5


class _Spot(NamedTuple):
    contrast: float
    x_px: float
    y_px: float
    ring_px: float
    dark: float
    around: float


def find_pupil(pixels: Pixels, settings: PupilSettings) -> Circle | None:
    """Return the pupil in a BGR image, in pixels, if a dark round spot shows."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)
    spot = max(_spots(grey), default=None)
    if spot is None or spot.contrast < MIN_CONTRAST:
        return None
    reach_px = 2 * spot.ring_px
    left, top = (max(round(at_px - reach_px), 0) for at_px in (spot.x_px, spot.y_px))
    window = grey[top : round(spot.y_px + reach_px), left : round(spot.x_px + reach_px)]
    zoom = math.ceil(FINE_RING_PX / spot.ring_px)  # a small pupil's edge would be all steps
    window = cv2.GaussianBlur(cv2.resize(window, None, fx=zoom, fy=zoom), (5, 5), 0)
    seed = (spot.x_px - left) * zoom, (spot.y_px - top) * zoom
    threshold = settings.threshold
    if threshold is None:
        threshold = _halfway(window, seed, spot)
    if (edge := _edge(window, threshold, seed)) is None:
        return None
    circle = fit_circle(_face_on(edge), settings.iterations, settings.max_error)
    if not circle or circle.inlier_share < settings.min_inliers:
        return None
    # Pixels' middles count, and the edge runs through the last dark ones.
    x, y, radius = ((value + 0.5) / zoom for value in circle[:3])
    found = Circle(left + x - 0.5, top + y - 0.5, radius, circle.inlier_share)
    return found if radius >= MIN_RADIUS_PX else None


def _spots(grey: Grey) -> Iterator[_Spot]:
    """Yield, for each scale, the place that is darkest against *all* that surrounds it.

    Lashes, brows and shadows are dark too, but carry on in some direction.
    """
    level = grey
    while min(level.shape) >= 2 * SEARCH_PX:
        level = cv2.resize(
            level[: len(level) & ~1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA
        )
    while min(level.shape) >= 2 * RING_PX:
        dark = cv2.blur(cv2.erode(level, _BLOCK), (3, 3))  # eroding takes out glints
        around = cv2.erode(level, _RING, borderType=cv2.BORDER_REPLICATE)
        contrast = cv2.subtract(around, dark) / (around + np.float32(BLACK))
        y, x = divmod(int(contrast.argmax()), level.shape[1])
        scale_y, scale_x = np.divide(grey.shape, level.shape).tolist()
        place = (x + 0.5) * scale_x - 0.5, (y + 0.5) * scale_y - 0.5, RING_PX * scale_x
        yield _Spot(float(contrast[y, x]), *place, float(dark[y, x]), float(around[y, x]))
        level = cv2.resize(cv2.blur(level, (2, 2)), None, fx=0.7, fy=0.7)


def _halfway(window: Grey, seed: tuple[float, float], spot: _Spot) -> int:
    """The spot's surround may be the white of the eye, so measure the iris by the pupil's core."""
    threshold = round(spot.dark + (spot.around - spot.dark) / 4)
    if (edge := _edge(window, threshold, seed)) is None:
        return threshold
    outside = np.rint(edge + 0.6 * (edge - edge.mean(axis=0))).astype(int)
    x, y = np.clip(outside, 0, np.subtract(window.shape[::-1], 1)).T
    return round((spot.dark + float(np.median(window[y, x]))) / 2)


def _edge(window: Grey, threshold: int, seed: tuple[float, float]) -> Points | None:
    """Return points along the dark region at `seed`. Its hull bridges the bites of glints."""
    _, mask = cv2.threshold(window, threshold, 1, cv2.THRESH_BINARY_INV)
    mask = cv2.morphologyEx(mask, cv2.MORPH_OPEN, _BLOCK)  # cuts off lashes
    outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not outlines:
        return None
    hull = max(map(cv2.convexHull, outlines), key=lambda h: cv2.pointPolygonTest(h, seed, True))
    corners = np.vstack([hull[:, 0], hull[0]])
    along_px = np.r_[0, np.cumsum(np.hypot(*np.diff(corners, axis=0).T))]
    even_px = np.arange(EDGE_POINTS) * (along_px[-1] / EDGE_POINTS)
    return np.column_stack([np.interp(even_px, along_px, axis) for axis in corners.T])


def _face_on(edge: Points) -> Points:
    """Seen from the side, a pupil is an ellipse. Make such an edge round, about its centre."""
    (x, y), (width, height), angle_deg = cv2.fitEllipseDirect(edge.astype(np.float32))
    if not min(width, height) > FLATTEST * max(width, height):
        return edge
    turned = ((edge - (x, y)) @ (1, 1j)) * np.exp(-1j * np.radians(angle_deg))
    unit = 2 * np.column_stack([turned.real / width, turned.imag / height])
    if np.hypot(*unit.T).std() > OVAL_ERROR:
        return edge
    rounded: Points = unit * (width + height) / 4 + (x, y)
    return rounded
