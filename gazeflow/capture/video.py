"""Decode a video file, and play it at its own pace."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import cast

import cv2

from gazeflow import MAX_PIXELS
from gazeflow.capture import containers
from gazeflow.errors import UserError
from gazeflow.messages import Camera, Frame, Pixels

OVER_THE_LIMIT = "over the limit of 4096x4096 pixels in all. Scale it down."
_SMALL_PIXELS = 1280 * 720
_FALLBACK_FPS = 30.0
_MAX_DAMAGED_FRAMES = 1000  # in a row
_TEXT_CODECS = ("ansi", "bint")  # FFmpeg can play a text file as a terminal


def check_size(name: str, width: float, height: float) -> None:
    if width * height > MAX_PIXELS:
        raise UserError(f"{name} is {width:.0f}x{height:.0f}, {OVER_THE_LIMIT}")


def as_frame(pixels: Pixels, mirrored: bool, camera: str = "") -> Frame:
    """Return the view that the camera had, which every later node assumes."""
    pixels = cast(Pixels, cv2.flip(pixels, 1)) if mirrored else pixels
    pixels.flags.writeable = False
    return Frame(pixels, Camera(pixels.shape[1], pixels.shape[0], camera))


def frame_size(capture: cv2.VideoCapture) -> str:
    width, height = map(capture.get, (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT))
    return f"{width:.0f}x{height:.0f}"


def codec(capture: cv2.VideoCapture) -> str:
    code = int(capture.get(cv2.CAP_PROP_FOURCC)) & 0xFFFFFFFF
    return "".join(filter(str.isalnum, code.to_bytes(4, "little").decode("ascii", "ignore")))


def _open(name: str) -> cv2.VideoCapture:
    """For small frames, more threads cost more than they save."""
    url = f"file:{name}"  # or FFmpeg may take part of the name for a protocol
    capture = cv2.VideoCapture(url, cv2.CAP_FFMPEG, (cv2.CAP_PROP_N_THREADS, 1))
    area_px = capture.get(cv2.CAP_PROP_FRAME_WIDTH) * capture.get(cv2.CAP_PROP_FRAME_HEIGHT)
    threaded = _SMALL_PIXELS < area_px <= MAX_PIXELS  # anything larger will be refused
    return cv2.VideoCapture(url, cv2.CAP_FFMPEG) if threaded else capture


class Video:
    """Iterating decodes each frame and yields its time from the first; `pixels` converts it."""

    camera = ""

    def __init__(self, name: str, capture: cv2.VideoCapture | None = None) -> None:
        self.name, self._is_file = name, capture is None and Path(name).is_file()
        self._decoded, self._last_s, self.damaged_s = 1, 0.0, list[float]()
        self._capture = capture or _open(name)
        get = self._capture.get
        check_size(name, get(cv2.CAP_PROP_FRAME_WIDTH), get(cv2.CAP_PROP_FRAME_HEIGHT))
        self._capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        self.codec = codec(self._capture)
        if self.codec in _TEXT_CODECS or not self._capture.grab():
            raise UserError(
                f"{name} is not a video that can be read. It may be another kind of file, or cut"
                " short: give one that plays in a video player."
            )
        self.size = frame_size(self._capture)
        self.fps = fps if 0 < (fps := get(cv2.CAP_PROP_FPS)) < 1000 else _FALLBACK_FPS
        self.frames_hint = max(int(get(cv2.CAP_PROP_FRAME_COUNT)), 0)

    def __iter__(self) -> Iterator[float]:
        origin_s = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
        yield 0.0
        while self._capture.grab() or self._grab_past_damage():
            stamp_s = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000 - origin_s
            # Some files have no times.
            self._last_s = stamp_s if stamp_s > self._last_s else self._last_s + 1 / self.fps
            self._decoded += 1
            yield self._last_s

    def _grab_past_damage(self) -> bool:
        """OpenCV answers a damaged frame as it does the end. Only after the end comes no other."""
        tries = min(self.frames_hint - self._decoded, _MAX_DAMAGED_FRAMES) * self._is_file
        if found := any(self._capture.grab() for _ in range(tries)):
            self.damaged_s.append(self._last_s)
        return found

    def fault(self) -> str | None:
        """Once every frame is read, say why they were not all that was recorded."""
        if not self._is_file:
            return None
        with Path(self.name).open("rb") as file:
            blank = self._decoded < self.frames_hint and containers.ends_blank(file)
            if blank or containers.is_cut_short(file):
                return (
                    f"{self.name} is cut short, after {self._decoded} frames"
                    f" ({self._last_s:.1f} s). Copy it again, if the whole exists."
                )
        if self.damaged_s:
            return (
                f"{self.name} is damaged, first at {self.damaged_s[0]:.1f} s, and some frames are"
                " missing. Copy it again, if a sound one exists."
            )
        return None

    def pixels(self) -> Pixels:
        converted, pixels = self._capture.retrieve()
        if not converted:
            raise UserError(f"{self.name} has a frame that cannot be decoded. Convert it anew.")
        return cast(Pixels, pixels)

    def play(self, start_s: float) -> Iterator[tuple[float, Pixels | None]]:
        """Yield each frame ahead of the time at which it is due, or None if that is long past."""
        period_s = 1 / self.fps
        for t_s in self:
            due_s = start_s + t_s
            late = time.perf_counter() > due_s + 2 * period_s
            yield due_s, None if late else self.pixels()
            # Leave the cores to this frame before decoding the next.
            time.sleep(max(due_s + period_s / 3 - time.perf_counter(), 0))
        if fault := self.fault():
            raise UserError(fault)
