import math
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta

from gazeflow.engine.node import Tick
from gazeflow.events.angles import to_degrees, to_fractions
from gazeflow.events.records import Records
from gazeflow.events.settings import BlinkSettings
from gazeflow.messages import Blink, Estimate, Gaze, Screen


class Gated(NamedTuple):
    gaze: Gaze
    blink: list[Blink]


@dataclass(kw_only=True)
class BlinkGate(BlinkSettings):
    """Hold back gaze while the eyes are shut, report blinks, and smooth the point."""

    smooth: Annotated[bool, Meta(description="Steady x and y with a One Euro filter.")] = True
    cutoff_hz: Annotated[
        float, Meta(gt=0, description="The filter's cutoff at rest: lower is steadier.")
    ] = 0.5
    beta: Annotated[
        float, Meta(ge=0, description="Hz added for each deg/s: higher follows pursuit closer.")
    ] = 0.05
    margin: Annotated[
        float, Meta(ge=0, description="Gaze is off_screen this share of the screen past its edge.")
    ] = 0.1

    def __post_init__(self) -> None:
        from gazeflow.events.blinks import BlinkDetector
        from gazeflow.events.smoothing import Smoother

        self._blinks = BlinkDetector(self)
        self._smoother = Smoother(self.cutoff_hz, self.beta)
        self.process(Tick(0, 0.0), Estimate(Screen(), False, 0.5, 0.5))  # loads the kernels
        self.reset()

    def reset(self) -> None:
        self._blinks.reset()
        self._smoother.reset()

    def process(self, tick: Tick, estimate: Estimate) -> Gated:
        ear = math.nan if estimate.ear is None else estimate.ear
        gated, blinks = self._blinks.push(np.array([tick.t], float), np.array([ear], float))
        return Gated(self._gaze(tick.t, estimate, gated[0]), _messages(blinks))

    def finish(self) -> dict[str, list[Blink]]:
        return {"blink": _messages(self._blinks.finish())}

    def _gaze(self, t: float, estimate: Estimate, gated: bool) -> Gaze:
        raw_x, raw_y = estimate.x, estimate.y
        if gated or raw_x is None or raw_y is None or not math.isfinite(raw_x + raw_y):
            return Gaze(
                state="blink" if gated else "no_face",
                ear=estimate.ear,
                calibrated=estimate.calibrated,
            )
        x, y = raw_x, raw_y
        x_deg, y_deg = map(float, to_degrees(estimate.screen, x, y))
        if self.smooth and (steady_deg := self._smoother(t, x_deg, y_deg)):
            x, y = map(float, to_fractions(estimate.screen, *steady_deg))
        off_screen = estimate.off_screen or max(abs(x - 0.5), abs(y - 0.5)) > 0.5 + self.margin
        return Gaze(
            x=x,
            y=y,
            valid=True,
            state="off_screen" if off_screen else "ok",
            ear=estimate.ear,
            calibrated=estimate.calibrated,
            confidence=estimate.confidence,
            raw_x=raw_x,
            raw_y=raw_y,
            raw_x_deg=x_deg,
            raw_y_deg=y_deg,
        )


def _messages(blinks: Records) -> list[Blink]:
    return [
        Blink("start", start) if math.isnan(end) else Blink("end", start, end, end - start)
        for start, end in blinks.tolist()
    ]
