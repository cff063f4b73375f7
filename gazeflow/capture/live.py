"""Keep the newest frame of a camera or a stream, and reopen it when it stops."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from threading import Condition, Thread
from typing import NamedTuple, cast

import cv2
import numpy as np

from gazeflow.capture.video import check_size, codec
from gazeflow.engine.node import Facts, report
from gazeflow.errors import UserError
from gazeflow.messages import Pixels

_MIN_PATIENCE_S, _MAX_PATIENCE_S = 0.5, 3.0  # bounds on a wait of three frames' time
_FIRST_FRAME_S = 5.0  # AVFoundation gives up on a frame after 1 s, and some cameras wake slower
_RETRY_S = 0.5
_HUNG_AFTER_S = 30.0  # every back end gives up on a frame sooner
_MAX_DRIVER_AGE_S = 1.0
_BLACK_BELOW, _BLACK_EVERY_S = 24, 0.25  # a grey level, and the time between looks


class _Arrival(NamedTuple):
    t: float
    data: Pixels | None  # a picture, or a JPEG as one row; None if it is broken
    facts: Facts


class Live:
    """A thread reads without pause, so no stale frame can gather in a driver or a socket."""

    def __init__(
        self, camera: str, capture: cv2.VideoCapture, reopen: Callable[[], cv2.VideoCapture]
    ) -> None:
        self.camera, self._reopen = camera, reopen
        self._arrived = Condition()
        self._newest: _Arrival | Exception | None = None
        self._count, self._read_s = 0, time.perf_counter()
        self._told: Facts = {}
        Thread(target=self._keep_reading, args=(capture,), daemon=True).start()

    def expect_frame(self) -> None:
        with self._arrived:
            if not self._arrived.wait_for(lambda: self._count, _FIRST_FRAME_S):
                raise UserError(
                    f"{self.camera} opens but sends no frames. Close any other program that uses"
                    " it, and run `gazeflow doctor`."
                )

    def play(self, start_s: float) -> Iterator[tuple[float, Pixels | None]]:
        """Yield each new frame, after a None for each that was missed or broken.

        While no good frame comes, black ones stand in, or subscribers would keep the last point.
        """
        taken, last_t = self._count, time.perf_counter()
        patience_s = _MAX_PATIENCE_S if taken else _MIN_PATIENCE_S
        shape, state, trouble = (480, 640, 3), "live", "lost"
        while True:
            count, arrival = self._next(taken, last_t + patience_s)
            arrival = arrival if arrival and arrival.t > last_t else None
            pixels = _decoded(arrival.data) if arrival else None
            yield from [(last_t, None)] * (count - taken - (pixels is not None))
            taken = count
            if arrival and pixels is not None:
                yield arrival.t, pixels
                if arrival.t // _BLACK_EVERY_S > last_t // _BLACK_EVERY_S:
                    state = "live" if pixels[::16, ::16].max() >= _BLACK_BELOW else "black"
                patience_s = min(max(3 * (arrival.t - last_t), _MIN_PATIENCE_S), _MAX_PATIENCE_S)
                last_t, shape, trouble = arrival.t, pixels.shape, "lost"
                self._tell({"state": state, "size": f"{shape[1]}x{shape[0]}", **arrival.facts})
                continue
            trouble = "broken" if arrival else trouble
            if (now_s := time.perf_counter()) >= last_t + patience_s:
                self._tell(self._told | {"state": trouble})
                last_t, trouble = now_s, "lost"
                yield now_s, np.zeros(shape, np.uint8)

    def _next(self, taken: int, until_s: float) -> tuple[int, _Arrival | None]:
        with self._arrived:
            if self._count == taken:
                self._arrived.wait(until_s - time.perf_counter())
            count, newest = self._count, self._newest
        if isinstance(newest, Exception):
            raise newest
        if count == taken and time.perf_counter() - self._read_s > _HUNG_AFTER_S:
            raise TimeoutError(f"The driver of {self.camera} hangs")
        return count, newest if count > taken else None

    def _tell(self, facts: Facts) -> None:
        if facts != self._told:
            self._told = facts
            report(**facts)

    def _keep_reading(self, capture: cv2.VideoCapture) -> None:
        try:
            while True:
                self._read(capture)
                capture.release()
                time.sleep(_RETRY_S)
                self._read_s = time.perf_counter()
                capture = self._reopen()
        except Exception as error:
            self._offer(error)

    def _read(self, capture: cv2.VideoCapture) -> None:
        """Return when the frames stop."""
        _leave_jpegs_undecoded(capture)
        facts: Facts = {}
        give_up_s = time.perf_counter() + _FIRST_FRAME_S
        while capture.isOpened():
            if not capture.grab():
                if facts or time.perf_counter() > give_up_s:
                    return
                time.sleep(_RETRY_S / 5)
                continue
            t = self._read_s = time.perf_counter()
            facts = facts or _describe(self.camera, capture, t)
            if facts["clock"] == "driver":
                t = min(capture.get(cv2.CAP_PROP_POS_MSEC) / 1000, t)
                if self._read_s - t > _MAX_DRIVER_AGE_S:  # it lay there while we were held up
                    return
            data = None
            with suppress(cv2.error):  # V4L2 may hand over an empty buffer
                data = capture.retrieve()[1]
            self._offer(_Arrival(t, cast(Pixels | None, data), facts))

    def _offer(self, item: _Arrival | Exception) -> None:
        with self._arrived:
            self._newest = item
            self._count += 1
            self._arrived.notify()


def _describe(camera: str, capture: cv2.VideoCapture, arrival_s: float) -> Facts:
    check_size(camera, *map(capture.get, (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT)))
    # V4L2 stamps a frame on the clock that perf_counter reads. Others count from the start.
    age_s = arrival_s - capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
    has_buffers = capture.getBackendName() == "V4L2"  # Media Foundation answers with another value
    return {
        "fps": round(capture.get(cv2.CAP_PROP_FPS), 2),
        "format": codec(capture),
        "buffers": int(capture.get(cv2.CAP_PROP_BUFFERSIZE)) if has_buffers else None,
        "clock": "driver" if 0 <= age_s < _MAX_DRIVER_AGE_S else "arrival",
    }


def _leave_jpegs_undecoded(capture: cv2.VideoCapture) -> None:
    """A back end fills a broken one up with an earlier picture, and FFmpeg squeezes a new size."""
    if capture.isOpened() and codec(capture) == "MJPG":
        if capture.getBackendName() == "FFMPEG":
            capture.set(cv2.CAP_PROP_FORMAT, -1)
        elif capture.getBackendName() == "V4L2":
            capture.set(cv2.CAP_PROP_CONVERT_RGB, 0)


def _decoded(data: Pixels | None) -> Pixels | None:
    if data is None or data.ndim == 3:
        return data
    with suppress(cv2.error):
        return cast(Pixels | None, cv2.imdecode(data, cv2.IMREAD_COLOR))
    return None
