"""What the personal mapping reads: how the eyes look, where the irises lie, and the head's pose.

Each quantity is scaled by its physical range. Scaling by its spread in a calibration would blow up
whatever happened to hold still then, such as the head.
"""

import math

import cv2
import numpy as np

from gazeflow.messages import Eyes, Floats, Head
from gazeflow.vision.eyes import INNER, OUTER, PATCH_HEIGHT, PATCH_WIDTH
from gazeflow.vision.network import Sight

_PATCH_GAIN, _ACTIVATION_GAIN, _EYE_GAIN, _HEAD_GAIN = 0.5, 1.2, 0.2, 0.35
_LOG_LEVELS = np.log(np.arange(256, dtype=np.float32) + 8)


def _blur(length: int, sigma_px: float) -> Floats:
    """Return the matrix that blurs along one axis, crops the border and halves the length."""
    matrix = cv2.GaussianBlur(np.eye(length, dtype=np.float32), (1, 0), sigma_px)
    return np.array(matrix[4:-4:2], np.float32)


_FINE, _COARSE = ((_blur(PATCH_HEIGHT, s), _blur(PATCH_WIDTH, s).T.copy()) for s in (1.5, 6.0))


def on_plane_mm(sight: Sight, head: Head) -> tuple[float, float]:
    """Return where the gaze meets the camera's plane: right of and below it, as the user sees."""
    x, y, z = sight.direction.tolist()
    reach_mm = head.z_mm / max(-z, 0.3)
    return -head.x_mm - reach_mm * x, head.y_mm + reach_mm * y


def features(eyes: Eyes, head: Head, sight: Sight) -> Floats:
    # A band-pass of the logarithm is blind to the light's strength and slope.
    levels = _LOG_LEVELS.take(eyes.patches[..., 2])
    texture = _FINE[0] @ levels @ _FINE[1] - _COARSE[0] @ levels @ _COARSE[1]
    x, y, lid = iris_offset(eyes)
    parts = (
        [value / 130 for value in on_plane_mm(sight, head)],
        _unit_rows(texture.reshape(2, -1), _PATCH_GAIN),
        _unit_rows(eyes.activations, _ACTIVATION_GAIN),
        [_EYE_GAIN * value for value in (x / 0.1, y / 0.1, lid / 0.1, eyes.ear / 0.15)],
        [_HEAD_GAIN * value for value in posture(head)],
    )
    return np.concatenate(parts, dtype=np.float32)


def posture(head: Head) -> list[float]:
    """Return the head's pose, with a large but usual movement as the unit."""
    turn = [head.yaw_deg / 15, head.pitch_deg / 15, head.roll_deg / 30]
    return [*turn, head.x_mm / 150, head.y_mm / 150, math.log(head.z_mm) / 0.5]


def iris_offset(eyes: Eyes) -> tuple[float, float, float]:
    """Return the irises' x and y and the upper lids' y, in eye widths from between the corners."""
    iris = lid = 0j
    for sign, centre, contour in zip(
        (1, -1), eyes.iris_px.tolist(), eyes.lids_px.tolist(), strict=True
    ):
        outer, inner = complex(*contour[OUTER]), complex(*contour[INNER])
        middle, across = (outer + inner) / 2, sign * (inner - outer)
        iris += (complex(*centre) - middle) / across / 2
        lid += (complex(*contour[12]) - middle) / across / 2
    return iris.real, iris.imag, lid.imag


def _unit_rows(rows: Floats, length: float) -> Floats:
    scaled: Floats = rows * (length / np.sqrt(np.vecdot(rows, rows) + 1e-9))[:, None]
    return scaled.ravel()
