"""What the personal mapping reads: the network's ray, the head's pose, and how the eyes look.

Each quantity is scaled by its physical range. Scaling by its spread in a calibration would blow up
whatever happened to hold still then, such as the head. A gain is a prior: the larger it is, the
more freely the mapping may lean on that part.
"""

import math
from operator import mul

import cv2
import numpy as np

from gazeflow.jit import helper, lean_kernel
from gazeflow.messages import Eyes, Floats, Head, Pixels
from gazeflow.vision.eyes import PATCH_HEIGHT, PATCH_WIDTH
from gazeflow.vision.face import FACE_SIDE
from gazeflow.vision.network import Sight
from gazeflow.vision.pose import posture

GEOMETRY = 8  # the leading features: the ray's x and y, and the posture
_TEXTURE, _ACTIVATIONS, _EMBEDDING = 240, 2048, 64  # of each eye
FEATURES = GEOMETRY + 2 * (_TEXTURE + _ACTIVATIONS + _EMBEDDING)
_SHAPES = (2, PATCH_HEIGHT, PATCH_WIDTH, 3), (2, _ACTIVATIONS), (2, _EMBEDDING)

_RAY_MM = 140
_POSTURE_GAINS = (0.25, 0.14, 0.2, 0.5, 0.5, 0.25)
_TEXTURE_GAIN, _ACTIVATION_GAIN, _EMBEDDING_GAIN = 0.55, 0.8, 0.8
_LOG_LEVELS = np.log(np.arange(256, dtype=np.float32) + 8)
_RED = 2  # coated lenses glare least in it


def _blur(length: int, sigma_px: float) -> Floats:
    """Return the matrix that blurs along one axis, crops the border and halves the length."""
    matrix = cv2.GaussianBlur(np.eye(length, dtype=np.float32), (1, 0), sigma_px)
    return np.array(matrix[4:-4:2], np.float32)


# A fine blur, less a coarse one.
_DOWN = np.array([_blur(PATCH_HEIGHT, 1.5), -_blur(PATCH_HEIGHT, 6.0)])
_ACROSS = np.array([_blur(PATCH_WIDTH, 1.5).T, _blur(PATCH_WIDTH, 6.0).T], order="C")


def features(eyes: Eyes, head: Head, sight: Sight) -> Floats:
    shapes = eyes.patches.shape, eyes.activations.shape, sight.embedding.shape
    if shapes != _SHAPES:  # the kernel checks no bounds
        raise ValueError(f"Expected arrays of the shapes {_SHAPES}, and got {shapes}")
    row = np.zeros(FEATURES, np.float32)
    row[:GEOMETRY] = [
        *(value_mm / _RAY_MM for value_mm in on_plane_mm(sight, head)),
        *map(mul, _POSTURE_GAINS, posture(head)),
    ]
    work = np.zeros((PATCH_HEIGHT + 1, PATCH_WIDTH), np.float32)
    _appearance(eyes.patches, eyes.activations, sight.embedding, work, row[GEOMETRY:])
    return row


def blank_eyes() -> Eyes:
    """Return eyes to compile the kernels on: read-only, like those from another process."""
    patches, activations = np.zeros(_SHAPES[0], np.uint8), np.zeros(_SHAPES[1], np.float32)
    patches.flags.writeable = activations.flags.writeable = False
    lids_px, face = np.zeros((2, 16, 2), np.float32), np.zeros((FACE_SIDE, FACE_SIDE, 3), np.uint8)
    return Eyes(lids_px[:, 0], lids_px, 0.0, patches, patches, activations, face_crop=face)


def on_plane_mm(sight: Sight, head: Head) -> tuple[float, float]:
    """Return where the ray meets the camera's plane: right of it and below, as the user sees."""
    x, y, z = sight.direction
    reach_mm = head.z_mm / max(-z, 0.3)
    return -head.x_mm - reach_mm * x, head.y_mm + reach_mm * y


@lean_kernel
def _appearance(
    patches: Pixels, activations: Floats, embedding: Floats, work: Floats, out: Floats
) -> None:
    """Fill `out`, which is zero, with each eye's texture, activations and embedding."""
    for eye in range(2):
        texture = out[eye * _TEXTURE : (eye + 1) * _TEXTURE]
        _band_pass(patches[eye], work, texture)
        _scale(texture, math.sqrt(_TEXTURE), texture)
        for n in range(_TEXTURE):
            texture[n] = math.tanh(texture[n])  # or a glint would outweigh the iris
        _scale(texture, _TEXTURE_GAIN, texture)
        _scale(activations[eye], _ACTIVATION_GAIN, out[2 * _TEXTURE + eye * _ACTIVATIONS :])
        embedded = 2 * (_TEXTURE + _ACTIVATIONS) + eye * _EMBEDDING
        _scale(embedding[eye], _EMBEDDING_GAIN, out[embedded:])


@helper
def _band_pass(patch: Pixels, work: Floats, out: Floats) -> None:
    """Of the logarithm, so that it is blind to the light's strength and slope."""
    levels, line = work[:PATCH_HEIGHT], work[PATCH_HEIGHT]
    for row in range(PATCH_HEIGHT):
        for column in range(PATCH_WIDTH):
            levels[row, column] = _LOG_LEVELS[patch[row, column, _RED]]
    blurs, height, _ = _DOWN.shape
    width = _ACROSS.shape[2]
    for blur in range(blurs):
        for n in range(height):
            line[:] = 0
            for row in range(PATCH_HEIGHT):
                _add(_DOWN[blur, n, row], levels[row], line)
            for column in range(PATCH_WIDTH):
                _add(line[column], _ACROSS[blur, column], out[n * width :])


@helper
def _add(weight: float, values: Floats, out: Floats) -> None:
    for n in range(len(values)):
        out[n] += weight * values[n]


@helper
def _scale(values: Floats, length: float, out: Floats) -> None:
    squares = 1e-9
    for value in values:
        squares += value * value
    gain = length / math.sqrt(squares)
    for n in range(len(values)):
        out[n] = gain * values[n]
