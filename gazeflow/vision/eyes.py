"""Irises and lids from MediaPipe's iris model (Ablavatski et al. 2020), and the eye patches."""

import math
from typing import NamedTuple

import numpy as np

from gazeflow.messages import Eyes, Floats, Pixels
from gazeflow.vision import weights
from gazeflow.vision.box import Box, cut, transform
from gazeflow.vision.litert import Model, with_output

CROP_SIDE = 64
CROP_EYE_WIDTHS = 2.3
PATCH_WIDTH, PATCH_HEIGHT = 48, 32
PATCH_EYE_WIDTHS = 1.6
MAX_SHIFT_EYE_WIDTHS = 0.1
OUTER, INNER = 0, 8  # the corners, in a lid contour

_MESH_CORNERS = (33, 133), (362, 263)  # of each eye, from the left
_INNER_LAYER = 291  # p_re_lu_46, 4×4×128


class _Reading(NamedTuple):
    boxes: list[Box]
    crops: Pixels
    points_px: Floats  # (2, 17, 2): the lid contour, then the iris's centre
    activations: Floats


class EyeReader:
    """Reads both eyes. `anticipate` lets that start before the frame's mesh is known."""

    def __init__(self) -> None:
        self._model = Model(with_output(weights.read(weights.IRIS), _INNER_LAYER), batch=2)
        self.reset()

    def reset(self) -> None:
        self._boxes: list[Box] = []
        self._early: _Reading | None = None

    def anticipate(self, image: Pixels) -> None:
        """Read the eyes where the previous frame had them."""
        self._early = self._read(image) if self._boxes else None

    def __call__(self, image: Pixels, mesh_px: Floats) -> Eyes:
        self._boxes = eye_boxes(mesh_px, CROP_EYE_WIDTHS)
        reading, self._early = self._early, None
        if not (reading and all(map(_still_fits, reading.boxes, self._boxes))):
            reading = self._read(image)
        lids_px = reading.points_px[:, :16]
        return Eyes(
            iris_px=reading.points_px[:, 16],
            lids_px=lids_px,
            ear=sum(map(aspect_ratio, lids_px.tolist())) / 2,
            patches=cut_patches(image, mesh_px),
            crops=reading.crops,
            activations=reading.activations,
        )

    def activations(self, crops: Pixels) -> Floats:
        """Return the activations of stored crops."""
        return self._model(crops)[-1].reshape(2, -1)

    def _read(self, image: Pixels) -> _Reading:
        maps = [box.to_image(CROP_SIDE, CROP_SIDE) for box in self._boxes]
        crops = np.array([cut(image, to_image, CROP_SIDE, CROP_SIDE) for to_image in maps])
        contours, irises, activations = self._model(crops)
        kept = contours.reshape(2, -1, 3)[:, :16, :2], irises.reshape(2, -1, 3)[:, :1, :2]
        points_px = np.array(list(map(transform, np.concatenate(kept, axis=1), maps)))
        return _Reading(self._boxes, crops, points_px, activations.reshape(2, -1))


def eye_boxes(mesh_px: Floats, eye_widths: float) -> list[Box]:
    """Return a box on each eye.

    The second is flipped, so that both eyes look alike to a model.
    """
    boxes = []
    for flipped, corners in zip((False, True), _MESH_CORNERS, strict=True):
        (x0, y0, _), (x1, y1, _) = (mesh_px[corner].tolist() for corner in corners)
        width = eye_widths * max(math.hypot(x1 - x0, y1 - y0), 1.0)
        boxes.append(
            Box((x0 + x1) / 2, (y0 + y1) / 2, width, math.atan2(y1 - y0, x1 - x0), flipped)
        )
    return boxes


def cut_patches(image: Pixels, mesh_px: Floats) -> Pixels:
    """Return both eyes, (2, PATCH_HEIGHT, PATCH_WIDTH, 3)."""
    size = PATCH_WIDTH, PATCH_HEIGHT
    boxes = eye_boxes(mesh_px, PATCH_EYE_WIDTHS)
    return np.array([cut(image, box.to_image(*size), *size) for box in boxes])


def aspect_ratio(lid: list[list[float]]) -> float:
    """Return the eye aspect ratio (Soukupová and Čech 2016) of a 16-point lid contour."""
    opening = math.dist(lid[3], lid[11]) + math.dist(lid[5], lid[13])
    return opening / (2 * math.dist(lid[OUTER], lid[INNER]))


def _still_fits(old: Box, new: Box) -> bool:
    limit_px = MAX_SHIFT_EYE_WIDTHS * new.width_px / CROP_EYE_WIDTHS
    resized_px = abs(old.width_px - new.width_px) / CROP_EYE_WIDTHS
    return old.distance_px(new) <= limit_px and resized_px <= 2 * limit_px
