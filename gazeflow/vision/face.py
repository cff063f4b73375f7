"""A small picture of the whole face, for networks that read more than the eyes."""

import math
from typing import cast

import cv2

from gazeflow.messages import Floats, Pixels
from gazeflow.vision.box import Box, cut

FACE_SIDE = 64
FACE_WIDTHS = 1.2
_RIM = [234, 454, 10, 152]  # in the mesh: both cheeks, the forehead and the chin


def cut_face(image: Pixels, mesh_px: Floats) -> Pixels:
    """Return the face, level, as (FACE_SIDE, FACE_SIDE, 3)."""
    left, right, top, chin = mesh_px[_RIM].tolist()
    x_px, y_px, _ = (sum(axis) / 4 for axis in zip(left, right, top, chin, strict=True))
    angle_rad = math.atan2(right[1] - left[1], right[0] - left[0])
    box = Box(x_px, y_px, FACE_WIDTHS * math.dist(left, right), angle_rad)
    side = 2 * FACE_SIDE  # and then halved, as a warp skips the pixels between those it takes
    large = cut(image, box.to_image(side, side), side, side)
    return cast(Pixels, cv2.resize(large, (FACE_SIDE, FACE_SIDE), interpolation=cv2.INTER_AREA))
