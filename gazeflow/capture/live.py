"""Keep the newest frame of a camera or a stream, and reopen it when it stops."""

import time
from collections.abc import Callable, Iterator
from threading import Condition, Thread
from typing import cast

import cv2

from gazeflow.capture.video import check_size, codec
from gazeflow.engine.node import report
from gazeflow.errors import UserError
from gazeflow.messages import Pixels

_RETRY_S = 0.5
_MAX_DRIVER_AGE_S = 1.0


class Live:
    """A thread reads without pause, so no stale frame can gather in a driver or a socket."""

    def __init__(
        self, camera: str, capture: cv2.VideoCapture, reopen: Callable[[], cv2.VideoCapture]
    ) -> None:
        self.camera, self._reopen = camera, reopen
        self._arrived = Condition()
        self._newest: tuple[float, Pixels] | Exception | None = None
        self._count = 0
        self._granted: tuple[int, int, bool] | None = None
        if not self._read(capture):
            raise UserError(
                f"{camera} opens but sends no frames. Close any other program that uses it, and"
                " run `gazeflow doctor`."
            )
        Thread(target=self._keep_reading, args=(capture,), daemon=True).start()

    def play(self, start_s: float) -> Iterator[tuple[float, Pixels | None]]:
        """Yield each new frame, after a None for each that came while the last was handled."""
        taken = self._count
        while True:
            with self._arrived:
                while self._count == taken:
                    self._arrived.wait()
                missed, taken, newest = self._count - taken - 1, self._count, self._newest
            if not isinstance(newest, tuple):
                raise cast(Exception, newest)
            yield from [(newest[0], None)] * missed
            yield newest

    def _keep_reading(self, capture: cv2.VideoCapture) -> None:
        try:
            while True:
                if not self._read(capture):
                    report(state="lost")
                    self._granted = None
                    capture.release()
                    time.sleep(_RETRY_S)
                    capture = self._reopen()
        except Exception as error:
            self._offer(error)

    def _read(self, capture: cv2.VideoCapture) -> bool:
        if not capture.grab():
            return False
        arrival_s = time.perf_counter()
        # V4L2 stamps a frame on the clock that perf_counter reads. Others count from the start.
        driver_s = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
        stamped = 0 <= arrival_s - driver_s < _MAX_DRIVER_AGE_S
        decoded, pixels = capture.retrieve()
        if not decoded:
            return self._granted is not None  # one broken JPEG is no reason to reopen
        height, width = pixels.shape[:2]
        if self._granted != (width, height, stamped):
            self._granted = width, height, stamped
            check_size(self.camera, width, height)
            report(
                state="live",
                size=f"{width}x{height}",
                fps=round(capture.get(cv2.CAP_PROP_FPS), 2),
                format=codec(capture),
                buffers=max(int(capture.get(cv2.CAP_PROP_BUFFERSIZE)), 0) or None,
                clock="driver" if stamped else "arrival",
            )
        self._offer((driver_s if stamped else arrival_s, cast(Pixels, pixels)))
        return True

    def _offer(self, item: tuple[float, Pixels] | Exception) -> None:
        with self._arrived:
            self._newest = item
            self._count += 1
            self._arrived.notify()
