"""Find faces with MediaPipe's short-range BlazeFace (Bazarevsky et al. 2019)."""

import math

import cv2
import numpy as np

from gazeflow.messages import Pixels
from gazeflow.vision import weights
from gazeflow.vision.box import Box, cut, transform
from gazeflow.vision.litert import Model

SIDE = 128
MARGIN = 1.5  # the mesh wants a box this much larger than the face

# The centre of each of the model's 896 anchors: 2 a cell on a fine grid, 6 on a coarse one.
_ANCHORS = np.array(
    [
        (x + stride / 2, y + stride / 2)
        for stride, count in ((8, 2), (16, 6))
        for y in range(0, SIDE, stride)
        for x in range(0, SIDE, stride)
        for _ in range(count)
    ],
    np.float32,
)


def windows(image: Pixels) -> list[Box]:
    """Return where to look: the whole image, then closer views, in which a distant face shows."""
    height, width = image.shape[:2]
    side = max(width, height) / 2
    tiles = [
        Box(side / 2 + fx * (width - side), side / 2 + fy * (height - side), side)
        for fy in (0.5, 0, 1)
        for fx in (0.5, 0, 1)
    ]
    return [Box(width / 2, height / 2, max(width, height)), *tiles]


def view(image: Pixels, window: Box) -> Pixels:
    """Return what the detector sees of a window."""
    return cut(image, window.to_image(SIDE, SIDE), SIDE, SIDE, cv2.BORDER_CONSTANT)


class Detector:
    def __init__(self) -> None:
        self._model = Model(weights.read(weights.DETECTOR), low=-1.0)

    def __call__(self, seen: Pixels, window: Box, min_score: float = 0.5) -> list[Box]:
        """Return an upright box for the mesh around each face in the `view` of a window."""
        offsets, logits = self._model(seen)
        hits = np.flatnonzero(logits > math.log(min_score / (1 - min_score)))
        hits = hits[np.argsort(-logits[hits], kind="stable")]
        scores = 1 / (1 + np.exp(-logits[hits]))
        # Each hit: centre, size, and the two eyes.
        found = offsets.reshape(-1, 8, 2)[hits, :4]
        found[:, (0, 2, 3)] += _ANCHORS[hits, None]
        faces = []
        while len(found):
            same = np.linalg.norm(found[:, 0] - found[0, 0], axis=1) <= abs(found[0, 1, 0]) / 2
            centre, size, first, second = np.average(found[same], axis=0, weights=scores[same])
            x, y = transform(centre[None], window.to_image(SIDE, SIDE))[0].tolist()
            width = MARGIN * float(size.max()) * window.width_px / SIDE
            faces.append(Box(x, y, width, math.atan2(*(second - first)[::-1])))
            found, scores = found[~same], scores[~same]
        return faces
