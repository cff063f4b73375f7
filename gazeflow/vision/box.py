"""A turned rectangle in an image: cut it out, and map points in the cut-out back."""

import math
from typing import NamedTuple, cast

import cv2
import numpy as np

from gazeflow.messages import Floats, Pixels


class Box(NamedTuple):
    x_px: float  # centre
    y_px: float
    width_px: float
    angle_rad: float = 0.0
    flipped: bool = False  # left to right

    def distance_px(self, other: "Box") -> float:
        return math.hypot(self.x_px - other.x_px, self.y_px - other.y_px)

    def to_image(self, width: int, height: int) -> Floats:
        """Return the (2, 3) affine map from a cut-out of this size to the image."""
        scale = self.width_px / width
        cos, sin = scale * math.cos(self.angle_rad), scale * math.sin(self.angle_rad)
        xx, yx = (-cos, -sin) if self.flipped else (cos, sin)
        x0 = self.x_px - (xx * width - sin * height) / 2
        y0 = self.y_px - (yx * width + cos * height) / 2
        return np.array(((xx, -sin, x0), (yx, cos, y0)), np.float32)


def cut(
    image: Pixels, to_image: Floats, width: int, height: int, border: int = cv2.BORDER_REPLICATE
) -> Pixels:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cast(Pixels, cv2.warpAffine(image, to_image, (width, height), None, flags, border))


def transform(points: Floats, affine: Floats) -> Floats:
    """Map (n, k) points by an (m, k + 1) affine matrix."""
    return cast(Floats, cv2.transform(points[None], affine)[0])
