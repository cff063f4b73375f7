"""All that a lab's own network may read, by the names that its file gives its inputs.

Training and the live graph both call these. Each has four axes, as Android's interpreter wants
of several inputs. Left and right are the person's. Numbers are scaled by their physical range.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from gazeflow.errors import UserError
from gazeflow.messages import Eyes, Head, Pixels
from gazeflow.vision.eyes import INNER, OUTER, PATCH_HEIGHT, PATCH_WIDTH
from gazeflow.vision.face import FACE_SIDE
from gazeflow.vision.network import standardise, view_of
from gazeflow.vision.pose import movement

_MIDDLE = slice((PATCH_WIDTH - PATCH_HEIGHT) // 2, (PATCH_WIDTH + PATCH_HEIGHT) // 2)
_USUAL_EYE = 0.05  # its width, as a share of the image's


class Input(NamedTuple):
    shape: tuple[int, int, int, int]
    read: Callable[[Eyes, Head], ArrayLike]

    def __call__(self, eyes: Eyes, head: Head) -> np.ndarray:
        return np.asarray(self.read(eyes, head), np.float32).reshape(self.shape)


def _picture(pixels: Pixels) -> ArrayLike:
    return standardise(np.array(pixels[None], order="C"))


def _stacked(eyes: Eyes, _: Head) -> ArrayLike:
    grey = cv2.cvtColor(eyes.patches.reshape(-1, PATCH_WIDTH, 3), cv2.COLOR_BGR2GRAY)
    return standardise(np.repeat(grey, 3).reshape(eyes.patches.shape).view(np.uint8))[..., 0]


def _face(eyes: Eyes, _: Head) -> ArrayLike:
    if eyes.face_crop is None:
        raise UserError("The model's input 'face' needs `face_crop: true` on the iris node.")
    return _picture(eyes.face_crop)


def _corners(eyes: Eyes) -> list[tuple[complex, complex]]:
    """Return each eye's corners from the image's left, as x + iy."""
    first, second = eyes.lids_px.tolist()
    pairs = (first[OUTER], first[INNER]), (second[INNER], second[OUTER])
    return [(complex(*left), complex(*right)) for left, right in pairs]


def _pose(eyes: Eyes, head: Head) -> ArrayLike:
    """The head, and each iris along and across the line between its corners."""
    values = movement(head)
    for (left, right), iris_px in zip(_corners(eyes), eyes.iris_px.tolist(), strict=True):
        offset = 8 * (complex(*iris_px) - (left + right) / 2) / (right - left or 1)
        values += offset.real, offset.imag
    return values


def _eye_sizes(eyes: Eyes, _: Head) -> ArrayLike:
    usual_px = _USUAL_EYE * eyes.camera.width_px
    return [math.log(max(abs(right - left), 1) / usual_px) for left, right in _corners(eyes)]


def _projection(_: Eyes, head: Head) -> ArrayLike:
    """The homography from gaze, as tangents in `view_of`, to the camera's plane in metres."""
    (right, down, away), _nose = view_of(head)
    x_m, y_m, z_m = head.x_mm / 1000, head.y_mm / 1000, head.z_mm / 1000
    to_camera = np.array([right, down, away]).T * (1, 1, -1)
    return np.asarray(np.array([(-z_m, 0, x_m), (0, z_m, -y_m), (0, 0, -1)]) @ to_camera)


_PATCH, _SQUARE = (1, PATCH_HEIGHT, PATCH_WIDTH, 3), (1, PATCH_HEIGHT, PATCH_HEIGHT, 3)
INPUTS = {
    "right_patch": Input(_PATCH, lambda eyes, _: _picture(eyes.patches[0])),
    "left_patch": Input(_PATCH, lambda eyes, _: _picture(eyes.patches[1])),
    "right_eye": Input(_SQUARE, lambda eyes, _: _picture(eyes.patches[0, :, _MIDDLE])),
    "left_eye": Input(_SQUARE, lambda eyes, _: _picture(eyes.patches[1, :, _MIDDLE])),
    "stacked_eyes": Input((1, 2 * PATCH_HEIGHT, PATCH_WIDTH, 1), _stacked),
    "face": Input((1, FACE_SIDE, FACE_SIDE, 3), _face),
    "pose": Input((1, 1, 1, 10), _pose),
    "head_angles": Input((1, 1, 1, 3), lambda _, head: movement(head)[:3]),
    "face_position": Input((1, 1, 1, 3), lambda _, head: movement(head)[3:]),
    "eye_sizes": Input((1, 1, 1, 2), _eye_sizes),
    "nose": Input((1, 1, 1, 2), lambda _, head: view_of(head)[1]),
    "projection": Input((1, 1, 3, 3), _projection),
}
