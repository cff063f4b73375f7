"""Open whatever a user names as the source."""

import os
import re
from functools import partial
from pathlib import Path

import cv2

from gazeflow.capture import cameras
from gazeflow.capture.live import Live
from gazeflow.capture.video import Video
from gazeflow.engine.node import report
from gazeflow.errors import UserError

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


def _open_camera(device: int | str, size: str, fps: float) -> Live:
    reopen = partial(cameras.open_camera, device, size, fps)
    if not (capture := reopen()).isOpened():
        raise UserError(
            f"Cannot open camera {device}. {cameras.listing()} Plug it in, close other programs"
            f" that use it, and {cameras.PERMISSION_ADVICE}; or give a video with --source."
        )
    return Live(f"Camera {device}", capture, reopen)


def _open_url(url: str) -> Live | Video:
    # Subscribers see this name, and must not see a password or a key.
    name = re.sub(r"(?<=://)[^/]*@|\?.*", "", url)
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
            f"Cannot open the stream {name}. Check the address, and that it plays in a video player."
        )
    if capture.get(cv2.CAP_PROP_FRAME_COUNT) > 1:  # it has an end, so it is a file
        return _announced(Video(name, capture))
    return Live(name, capture, reopen)


def _announced(video: Video) -> Video:
    report(
        state="playing", size=video.size, fps=round(video.fps, 2), format=video.codec, clock="due"
    )
    return video
