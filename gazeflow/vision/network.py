"""Our own gaze network, trained on rendered people. models/README.md is its model card."""

import math
from importlib.resources import files
from typing import NamedTuple

import cv2
import numpy as np

from gazeflow.messages import Floats, Head, Pixels
from gazeflow.vision.litert import Runner
from gazeflow.vision.pose import position_mm, rotation

MODEL_FILE = "gaze.tflite"
MIRROR = np.array([(1, 1), (-1, 1)], np.float32)  # on an (x, y), as the second patch is flipped
CONTRAST_FLOOR = 2.0  # grey levels, so that a blank patch's noise is not blown up
_APART_SHARE = 0.3


class Sight(NamedTuple):
    direction: np.ndarray  # (3,), a unit vector in the camera's frame; z < 0 is towards the screen
    doubt_deg: float  # grows with the error: blur, glare, shut lids, or eyes that disagree
    embedding: Floats  # (2, n), a row an eye


def bundled() -> bytes:
    return (files("gazeflow.models") / MODEL_FILE).read_bytes()


class GazeNetwork:
    def __init__(self, content: bytes | None = None) -> None:
        """Run the bundled model, or the TFLite file in `content`."""
        self._model = Runner(content or bundled())

    def __call__(self, patches: Pixels, head: Head) -> Sight:
        axes, nose = view_of(head)
        (x, y), doubt, embedding = self.read(patches, nose)
        direction = np.array([x, y, -1.0]) @ axes / math.hypot(x, y, 1.0)
        return Sight(direction, math.degrees(doubt), embedding)

    def read(self, patches: Pixels, nose: np.ndarray) -> tuple[list[float], float, Floats]:
        """Return the gaze and its doubt as tangents in the axes of `view_of`, and the embedding."""
        self._model.inputs[0]()[:] = standardise(patches)
        self._model.inputs[1]()[:] = nose * MIRROR
        gaze, embedding = (output.reshape(2, -1) for output in self._model.run())
        # Each eye gives x, y and the log of their errors. The surer eye counts for more.
        weights = np.exp(-2 * gaze[:, 2:])
        total = weights.sum(axis=0)
        tangents = gaze[:, :2] * MIRROR
        apart = math.dist(*tangents.tolist())
        doubt = math.hypot(sum(total**-0.5) / 2, _APART_SHARE * apart)
        return ((tangents * weights).sum(axis=0) / total).tolist(), doubt, embedding


def view_of(head: Head) -> tuple[np.ndarray, np.ndarray]:
    """Return the axes (rows) in which the patches show the eyes, and the nose's x and y in them.

    They are those of a camera that is aimed at the eyes and rolled with the head (Zhang et al.
    2018), so that the network need not know where in the image the face is.
    """
    across, _, back = rotation(head).T
    away = position_mm(head)
    away /= math.hypot(*away)
    right = across - away * (across @ away)
    right /= math.hypot(*right)
    (ax, ay, az), (rx, ry, rz) = away.tolist(), right.tolist()
    axes = np.array([right, (ay * rz - az * ry, az * rx - ax * rz, ax * ry - ay * rx), away])
    return axes, -axes[:2] @ back


def standardise(patches: Pixels) -> Floats:
    """Give each of (n, height, width, 3) patches the same brightness, tint and contrast."""
    levels = patches.astype(np.float32)
    for patch, out in zip(patches, levels, strict=True):
        (b, g, r), spreads = (column.ravel().tolist() for column in cv2.meanStdDev(patch))
        gain = 1 / (math.hypot(*spreads) / math.sqrt(3) + CONTRAST_FLOOR)
        cv2.transform(out, gain * np.array(((1, 0, 0, -b), (0, 1, 0, -g), (0, 0, 1, -r))), out)
    return levels
