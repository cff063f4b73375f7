import csv
import math
import time
from pathlib import Path
from statistics import fmean, median
from typing import Annotated

from msgspec import Meta

from gazeflow.engine.node import Tick, report
from gazeflow.events.angles import to_degrees
from gazeflow.messages import Estimate, Gaze


class Score:
    """At the end, report the latency and the error against the known gaze of a rendered clip."""

    def __init__(
        self, truth: Annotated[Path, Meta(description="frame,x,y,event, as in the demo's.")]
    ) -> None:
        with truth.open(newline="") as file:
            self._fixated = {
                int(row["frame"]): (float(row["x"]), float(row["y"]))
                for row in csv.DictReader(file)
                if row["event"] == "fixation"
            }
        self._latencies_ms: list[float] = []
        self._errors_deg: list[float] = []

    def process(self, tick: Tick, estimate: Estimate, gaze: Gaze) -> None:
        self._latencies_ms.append(1000 * (time.perf_counter() - tick.t))
        if gaze.valid and (target := self._fixated.get(tick.frame)):
            points = (to_degrees(estimate.screen, *point) for point in (target, (gaze.x, gaze.y)))
            self._errors_deg.append(math.dist(*points))

    def finish(self) -> None:
        if self._errors_deg:
            report(
                latency=f"{median(self._latencies_ms):.1f} ms (median)",
                error=f"{fmean(self._errors_deg):.2f} degrees (mean, on a rendered face)",
            )
