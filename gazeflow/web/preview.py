"""The set-up view's picture, with what was found in it. It is made only while one is asked for."""

import time
from collections.abc import Callable
from threading import Condition
from typing import Any

import cv2
import numpy as np
from msgspec import to_builtins

from gazeflow.messages import Eyes, Face, Frame, Head
from gazeflow.vision.advice import advise
from gazeflow.vision.pose import axes_of

WIDTH_PX = 640
_WAIT_S = 1.0
_GIVE_WAY_S = 0.003  # to the nodes that are still at work on this frame


class Previews:
    def __init__(self, want_frames: Callable[[bool], None]) -> None:
        self._want_frames, self._arrived = want_frames, Condition()
        self._newest: tuple[Frame, Face | None, Head | None, Eyes | None] | None = None
        self._waiting, self._taken_s = 0, 0.0
        want_frames(False)

    def offer(
        self, t_s: float, frame: Frame, face: Face | None, head: Head | None, eyes: Eyes | None
    ) -> None:
        with self._arrived:
            if self._waiting:
                self._newest, self._taken_s = (frame, face, head, eyes), t_s
                self._arrived.notify_all()
            elif t_s - self._taken_s > _WAIT_S:
                self._newest = None
                self._want_frames(False)

    def next(self) -> dict[str, Any]:
        with self._arrived:
            self._waiting += 1
            self._want_frames(True)
            fresh = self._arrived.wait(_WAIT_S)
            self._waiting -= 1
            newest = self._newest
        if not (fresh and newest):
            return {"advice": ["The camera sends no pictures."]}
        time.sleep(_GIVE_WAY_S)
        return _describe(*newest)


def _describe(
    frame: Frame, face: Face | None, head: Head | None, eyes: Eyes | None
) -> dict[str, Any]:
    scale = min(WIDTH_PX / frame.pixels.shape[1], 1)
    small = cv2.resize(frame.pixels, None, fx=scale, fy=scale)
    jpeg = cv2.imencode(".jpg", small, (cv2.IMWRITE_JPEG_QUALITY, 75))[1].tobytes()
    preview = {"jpeg": jpeg, "advice": advise(frame, head, eyes)}
    if not (face and head and eyes):
        return preview
    return preview | {
        "mesh_px": np.round(scale * face.points_px[:, :2].astype(float), 1).tolist(),
        "iris_px": (scale * eyes.iris_px).tolist(),
        "axes": axes_of(head),
        "head": to_builtins(head),
    }
