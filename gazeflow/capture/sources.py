"""Open whatever a user names as the source."""

import os
import re
import time
from functools import partial
from itertools import takewhile
from pathlib import Path

import cv2

from gazeflow.capture import cameras
from gazeflow.capture.live import Live
from gazeflow.capture.video import Video, codec, frame_size
from gazeflow.engine.node import report
from gazeflow.errors import UserError
from gazeflow.urls import without_secrets

DEFAULT_SIZE, DEFAULT_FPS = "1280x720", 30.0
_TIMEOUT_MS = 5000


def open_source(source: str, size: str, fps: float) -> Live | Video:
    if re.match(r"\w+://", source):
        return _open_url(source)
    report(source=source)
    if source.isdecimal():
        return _open_camera(int(source), size, fps)
    if os.path.isdir(source):  # noqa: PTH112, which never raises
        raise UserError(f"{source} is a folder. `gazeflow track` reads folders of images.")
    if not os.path.exists(source):  # noqa: PTH110
        return _open_camera(cameras.find(source), size, fps)
    if Path(source).is_char_device():
        return _open_camera(source, size, fps)
    return _announced(Video(source))


def probe_camera(number: int, frames: int) -> tuple[str, str, float]:
    """Return the size and format that a camera grants by default, and its measured rate."""
    capture = _connected(number, DEFAULT_SIZE, DEFAULT_FPS)
    try:
        times_s = [time.perf_counter() for _ in takewhile(lambda _: capture.grab(), range(frames))]
        if len(times_s) < frames:
            raise UserError("It opens but sends no frames. Close any other program that uses it.")
        settled_s = times_s[frames // 2 :]
        fps = (len(settled_s) - 1) / (settled_s[-1] - settled_s[0])
        return frame_size(capture), codec(capture), fps
    finally:
        capture.release()


def _open_camera(device: int | str, size: str, fps: float) -> Live:
    reopen = partial(cameras.open_camera, device, size, fps)
    capture = _connected(device, size, fps)
    name = cameras.names().get(device) if isinstance(device, int) else None
    return Live(name or f"Camera {device}", capture, reopen)


def _connected(device: int | str, size: str, fps: float) -> cv2.VideoCapture:
    if not (capture := cameras.open_camera(device, size, fps)).isOpened():
        raise UserError(
            f"Cannot open camera {device}. {cameras.listing()} Plug it in, close other programs"
            f" that use it, and {cameras.PERMISSION_ADVICE}; or give a video with --source."
        )
    return capture


def _open_url(url: str) -> Live | Video:
    name = without_secrets(url)  # subscribers see it
    report(source=name)
    os.environ.setdefault("OPENCV_FFMPEG_CAPTURE_OPTIONS", "rtsp_flags;prefer_tcp|max_delay;0")
    options = {
        cv2.CAP_PROP_OPEN_TIMEOUT_MSEC: 2 * _TIMEOUT_MS,
        cv2.CAP_PROP_READ_TIMEOUT_MSEC: _TIMEOUT_MS,
        cv2.CAP_PROP_N_THREADS: 1,  # each further thread holds back a frame
    }
    flat = [number for option in options.items() for number in option]
    reopen = partial(cv2.VideoCapture, url, cv2.CAP_FFMPEG, flat)
    if not (capture := reopen()).isOpened():
        raise UserError(
            f"Cannot open the stream {name}. Check the address, and that a video player opens it."
        )
    if capture.get(cv2.CAP_PROP_FRAME_COUNT) > 1:  # it has an end, so it is a file
        return _announced(Video(name, capture))
    return Live(name, capture, reopen)


def _announced(video: Video) -> Video:
    report(
        state="playing", size=video.size, fps=round(video.fps, 2), format=video.codec, clock="due"
    )
    return video
