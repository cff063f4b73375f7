"""Open whatever a user names as the source."""

import os
import re
import time
from contextlib import suppress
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


def open_source(source: str, size: str, fps: float, wait: bool = False) -> Live | Video:
    """With `wait`, a camera or stream that is not there counts as lost, and may still come."""
    if re.match(r"\w+://", source):
        opened = _open_url(source, wait)
    else:
        report(source=source)
        absent = not os.path.exists(source)  # noqa: PTH110, which never raises
        if source.isdecimal() or absent or Path(source).is_char_device():
            opened = _open_camera(source, size, fps, wait)
        elif Path(source).is_dir():
            raise UserError(f"{source} is a folder. `gazeflow track` reads folders of images.")
        else:
            opened = _announced(Video(source))
    if isinstance(opened, Live) and not wait:
        opened.expect_frame()
    return opened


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


def _open_camera(source: str, size: str, fps: float, wait: bool) -> Live:
    def retry() -> cv2.VideoCapture:
        with suppress(UserError):
            return _connected(cameras.find(source), size, fps)
        return cv2.VideoCapture()

    try:
        capture = _connected(device := cameras.find(source), size, fps)
    except UserError:
        if wait:
            return Live(f"Camera {source}", cv2.VideoCapture(), retry)
        raise
    if isinstance(device, str) or not (name := (names := cameras.names()).get(device)):
        return Live(f"Camera {device}", capture, retry)
    number_now = cameras.follower(device, names)
    return Live(name, capture, lambda: cameras.open_camera(number_now(), size, fps))


def _connected(device: int | str, size: str, fps: float) -> cv2.VideoCapture:
    if not (capture := cameras.open_camera(device, size, fps)).isOpened():
        raise UserError(
            f"Cannot open camera {device}. {cameras.listing()} Plug it in, close other programs"
            f" that use it, and {cameras.PERMISSION_ADVICE}; or give a video with --source."
        )
    return capture


def _open_url(url: str, wait: bool) -> Live | Video:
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
    if not (capture := reopen()).isOpened() and not wait:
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
