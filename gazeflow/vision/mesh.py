"""MediaPipe's 468-point face mesh (Kartynnik et al. 2019)."""

import math
from typing import NamedTuple

import numpy as np

from gazeflow.messages import Floats, Pixels
from gazeflow.vision import weights
from gazeflow.vision.box import Box, cut, transform
from gazeflow.vision.detector import MARGIN
from gazeflow.vision.litert import Model

SIDE = 192
MIN_BOX_PX = 24  # a smaller face has no eyes to speak of


class Fit(NamedTuple):
    points_px: Floats  # (468, 3)
    logit: float  # that this is a face: about 30 for a clear view, under 10 for a poor one
    box: Box  # where to look for it next


class Mesh:
    def __init__(self) -> None:
        self._model = Model(weights.read(weights.MESH))

    def __call__(self, image: Pixels, box: Box) -> Fit | None:
        """Fit the face in a box, if there is one."""
        to_image = box.to_image(SIDE, SIDE)
        points, [logit] = self._model(cut(image, to_image, SIDE, SIDE))
        if logit < 0:
            return None
        (a, b, x0), (c, d, y0) = to_image.tolist()
        with_depth = ((a, b, 0, x0), (c, d, 0, y0), (0, 0, box.width_px / SIDE, 0))
        points_px = transform(points.reshape(-1, 3), np.array(with_depth, np.float32))
        box = _box_around(points_px)
        in_view = 0 <= box.x_px < image.shape[1] and 0 <= box.y_px < image.shape[0]
        return Fit(points_px, float(logit), box) if in_view and box.width_px >= MIN_BOX_PX else None


def _box_around(points_px: Floats) -> Box:
    columns = np.ascontiguousarray(points_px[:, :2].T)
    (left, top), (right, bottom) = columns.min(axis=1).tolist(), columns.max(axis=1).tolist()
    dx, dy, _ = (points_px[263] - points_px[33]).tolist()  # the eyes' outer corners
    width = MARGIN * max(right - left, bottom - top)
    return Box((left + right) / 2, (top + bottom) / 2, width, math.atan2(dy, dx))
