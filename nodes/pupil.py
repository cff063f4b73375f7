from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta

from gazeflow.engine.node import Tick
from gazeflow.messages import Blink, Frame, Pupil
from gazeflow.pupil.circle import fit_circle
from gazeflow.pupil.detection import PupilSettings, find_pupil
from gazeflow.pupil.tracking import PupilTracker


class Seen(NamedTuple):
    pupil: Pupil
    blink: list[Blink]


@dataclass(kw_only=True)
class PupilFit(PupilSettings):
    """The pupil's centre and radius, and blinks, from a close-up eye camera."""

    average_s: Annotated[
        float, Meta(gt=0, description="The time constant of the radius's moving average.")
    ] = 0.5
    max_change: Annotated[
        float, Meta(gt=0, description="A radius this share away from its average is a blink.")
    ] = 0.25

    def __post_init__(self) -> None:
        fit_circle(np.eye(3, 2), self.iterations, self.max_error)  # loads the kernel
        self.reset()

    def reset(self) -> None:
        self._track = PupilTracker(self.average_s, self.max_change)
        self._t = 0.0
        self._shut_t: float | None = None

    def process(self, tick: Tick, frame: Frame) -> Seen:
        self._t = tick.t
        pupil = self._track(tick.t, find_pupil(frame.pixels, self))
        if pupil.state == "ok":
            return Seen(pupil, self.finish()["blink"])
        if self._shut_t is not None:
            return Seen(pupil, [])
        self._shut_t = tick.t
        return Seen(pupil, [Blink("start", tick.t)])

    def finish(self) -> dict[str, list[Blink]]:
        start, self._shut_t = self._shut_t, None
        return {"blink": [] if start is None else [Blink("end", start, self._t, self._t - start)]}
