"""Find cameras, and open one for the least delay."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress

import cv2

from gazeflow.errors import UserError

_BACKEND = {"win32": cv2.CAP_MSMF, "darwin": cv2.CAP_AVFOUNDATION}.get(sys.platform, cv2.CAP_V4L2)
_BUFFERS = 2  # with one, the driver has nowhere to put a frame while we read, and the rate halves
PERMISSION_ADVICE = {
    "win32": "allow desktop apps to use the camera in the privacy settings",
    "darwin": "allow your terminal to use the camera in the privacy settings",
}.get(sys.platform, "check that you are in the `video` group")


def names() -> dict[int, str]:
    """Return each camera's name by its number."""
    from cv2_enumerate_cameras import enumerate_cameras

    return dict(sorted((camera.index, camera.name) for camera in enumerate_cameras(_BACKEND)))


def listing() -> str:
    found = ", ".join(f"{number} ({name})" for number, name in names().items())
    return f"The cameras here are: {found}." if found else "No camera is connected."


def find(name: str) -> int | str:
    """Return what opens a camera, given its number, its device file or words of its name."""
    if name.isdecimal():
        return int(name)
    if os.path.exists(name):  # noqa: PTH110, which never raises
        return name
    matches = {n: full for n, full in names().items() if name.casefold() in full.casefold()}
    if not matches:
        raise UserError(
            f"There is no file or camera named '{name}'. {listing()} Check the spelling, or give"
            " a video file or a URL as the source."
        )
    if len(set(matches.values())) > 1:
        raise UserError(f"Several cameras match '{name}'. {listing()} Give one's number.")
    return min(matches)


def follower(number: int, before: dict[int, str]) -> Callable[[], int | None]:
    """Return a function that finds this camera again: plugging it in anew may change its number."""
    name = before[number]
    twins = {n for n in before if before[n] == name} - {number}
    return lambda: min({n for n, now in names().items() if now == name} - twins, default=None)


def open_camera(device: int | str | None, size: str, fps: float) -> cv2.VideoCapture:
    """Ask for MJPG: over USB 2, raw frames come at 10 a second or fewer at 720p."""
    capture = cv2.VideoCapture()
    if device is not None:
        with suppress(cv2.error):  # a number past an int's range
            capture.open(device, _BACKEND)
    width, height = map(int, size.lower().split("x"))
    if _BACKEND == cv2.CAP_V4L2:  # the others choose for themselves, and take this for the output
        capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))  # it decides the sizes
    capture.set(cv2.CAP_PROP_FRAME_WIDTH, width)
    capture.set(cv2.CAP_PROP_FRAME_HEIGHT, height)
    capture.set(cv2.CAP_PROP_FPS, fps)
    capture.set(cv2.CAP_PROP_BUFFERSIZE, _BUFFERS)
    return capture
