"""Run a calibration on a fixed timetable, while the client draws the targets."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from statistics import fmean
from threading import Event, Lock, Thread
from typing import Any

from gazeflow.bridges.opengaze.elements import Values
from gazeflow.errors import UserError

Point = tuple[float, float]
DEFAULT_POINTS = (0.5, 0.5), (0.85, 0.15), (0.85, 0.85), (0.15, 0.85), (0.15, 0.15)


@dataclass(frozen=True)
class Plan:
    points: tuple[Point, ...] = DEFAULT_POINTS
    delay_s: float = 0.5  # for the eyes to reach a point
    timeout_s: float = 1.25  # of samples at it
    screen_px: tuple[int, int] | None = None


class Calibration:
    """One at a time, whichever client asks."""

    def __init__(
        self, ask: Callable[..., dict[str, Any]], output: str, warn: Callable[[str | None], None]
    ) -> None:
        self._ask, self._output, self._warn = ask, output, warn
        self._turn, self._awake = Lock(), False
        self.summary: Values = {"AVE_ERROR": 0.0, "VALID_POINTS": 0}

    def prepare(self) -> None:
        """Have the calibrator's process start now, or it would miss the first point."""

        def wake() -> None:
            with suppress(UserError):
                self._ask("calibration_review")  # changes nothing

        if not self._awake:
            self._awake = True
            Thread(target=wake, daemon=True).start()

    def run(self, plan: Plan, tell: Callable[[Values], None], cancelled: Event) -> None:
        """`cancelled` is also set at the end."""
        seen: dict[Point, Point] = {}
        if self._turn.acquire(timeout=1):  # one that was just cancelled may still be clearing up
            try:
                seen = self._show_and_fit(plan, tell, cancelled)
                self._warn(None)
            except UserError as error:
                self.summary = {"AVE_ERROR": 0.0, "VALID_POINTS": 0}
                self._warn(f"The calibration failed. {error}")
            finally:
                self._turn.release()
        if not cancelled.is_set():
            cancelled.set()
            tell(_result(plan, seen))

    def _show_and_fit(
        self, plan: Plan, tell: Callable[[Values], None], cancelled: Event
    ) -> dict[Point, Point]:
        due_s = time.perf_counter()  # PsychoPy keeps the same timetable without listening
        screen = self._ask("profile")["screen"]
        known_px = screen["width_px"], screen["height_px"]
        size_px = plan.screen_px or known_px
        size_mm = (screen["width_mm"], screen["height_mm"]) if size_px == known_px else None
        self._ask("calibration_start", screen_px=size_px, screen_mm=size_mm, output=self._output)
        for number, (x, y) in enumerate(plan.points, 1):
            target = {"PT": number, "CALX": x, "CALY": y}
            tell({"ID": "CALIB_START_PT", **target})
            due_s += plan.delay_s + plan.timeout_s
            if cancelled.wait(due_s - time.perf_counter()):
                self._ask("calibration_cancel")
                return {}
            tell({"ID": "CALIB_RESULT_PT", **target})
            self._ask("calibration_dot", x=x, y=y, start=due_s - plan.timeout_s, end=due_s)
        dots = self._ask("calibration_finish")["dots"]
        errors_px = [
            math.hypot((gaze_x - x) * size_px[0], (gaze_y - y) * size_px[1])
            for x, y, gaze_x, gaze_y in dots
        ]
        self.summary = {"AVE_ERROR": fmean(errors_px), "VALID_POINTS": len(dots)}
        return {(x, y): (gaze_x, gaze_y) for x, y, gaze_x, gaze_y in dots}


def _result(plan: Plan, seen: dict[Point, Point]) -> Values:
    """PyGaze counts the attributes, so there are exactly eight for each point."""
    values: dict[str, object] = {"ID": "CALIB_RESULT"}
    for n, point in enumerate(plan.points, 1):
        x, y = seen.get(point, (0.0, 0.0))
        values |= {f"CALX{n}": point[0], f"CALY{n}": point[1]}
        for eye in "LR":
            values |= {f"{eye}X{n}": x, f"{eye}Y{n}": y, f"{eye}V{n}": point in seen}
    return values
