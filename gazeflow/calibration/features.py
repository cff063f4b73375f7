"""What the personal mapping reads: the network's ray, the head's pose, and how the eyes look.

Each quantity is scaled by its physical range. Scaling by its spread in a calibration would blow up
whatever happened to hold still then, such as the head. A gain is a prior: the larger it is, the
more freely the mapping may lean on that part.
"""

import math

import cv2
import numpy as np

from gazeflow.messages import Eyes, Floats, Head
from gazeflow.vision.eyes import PATCH_HEIGHT, PATCH_WIDTH
from gazeflow.vision.network import Sight

GEOMETRY = 8  # the leading features: the ray's x and y, and the posture
FEATURES = GEOMETRY + 2 * (240 + 2048 + 64)  # then for each eye: texture, activations, embedding

_RAY_MM = 170
_POSTURE_GAINS = (0.25, 0.14, 0.2, 0.5, 0.5, 0.25)
_TEXTURE_GAIN, _ACTIVATION_GAIN, _EMBEDDING_GAIN = 0.63, 0.8, 0.2
_LOG_LEVELS = np.log(np.arange(256, dtype=np.float32) + 8)
_RED = 2  # coated lenses glare least in it


def _blur(length: int, sigma_px: float) -> Floats:
    """Return the matrix that blurs along one axis, crops the border and halves the length."""
    matrix = cv2.GaussianBlur(np.eye(length, dtype=np.float32), (1, 0), sigma_px)
    return np.array(matrix[4:-4:2], np.float32)


_FINE, _COARSE = ((_blur(PATCH_HEIGHT, s), _blur(PATCH_WIDTH, s).T.copy()) for s in (1.5, 6.0))


def features(eyes: Eyes, head: Head, sight: Sight) -> Floats:
    parts = (
        [value_mm / _RAY_MM for value_mm in on_plane_mm(sight, head)],
        [gain * value for gain, value in zip(_POSTURE_GAINS, posture(head), strict=True)],
        _unit_rows(_texture(eyes), _TEXTURE_GAIN).ravel(),
        _unit_rows(eyes.activations, _ACTIVATION_GAIN).ravel(),
        _unit_rows(sight.embedding, _EMBEDDING_GAIN).ravel(),
    )
    return np.concatenate(parts, dtype=np.float32)


def on_plane_mm(sight: Sight, head: Head) -> tuple[float, float]:
    """Return where the ray meets the camera's plane: right of it and below, as the user sees."""
    x, y, z = sight.direction.tolist()
    reach_mm = head.z_mm / max(-z, 0.3)
    return -head.x_mm - reach_mm * x, head.y_mm + reach_mm * y


def posture(head: Head) -> list[float]:
    """Return the head's pose, with a large but usual movement as the unit."""
    turn = [head.yaw_deg / 15, head.pitch_deg / 15, head.roll_deg / 30]
    return [*turn, head.x_mm / 150, head.y_mm / 150, math.log(head.z_mm) / 0.5]


def _texture(eyes: Eyes) -> Floats:
    """Return a band-pass of the logarithm, which is blind to the light's strength and slope."""
    levels = _LOG_LEVELS.take(eyes.patches[..., _RED])
    rows = (_FINE[0] @ levels @ _FINE[1] - _COARSE[0] @ levels @ _COARSE[1]).reshape(2, -1)
    return np.tanh(_unit_rows(rows, math.sqrt(rows.shape[1])))  # or a glint would outweigh the iris


def _unit_rows(rows: Floats, length: float) -> Floats:
    scaled: Floats = rows * (length / np.sqrt(np.vecdot(rows, rows) + 1e-9))[:, None]
    return scaled
