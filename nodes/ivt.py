import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from msgspec import convert

from gazeflow.engine.node import Tick
from gazeflow.events.records import EVENT, FIXATION_START, SACCADE, SAMPLE, Records
from gazeflow.events.settings import IvtSettings
from gazeflow.messages import Fixation, Gaze, Saccade

_PLACE = "start", "x", "y", "x_deg", "y_deg"


class Events(NamedTuple):
    fixation: list[Fixation]
    saccade: list[Saccade]


@dataclass(kw_only=True)
class Ivt(IvtSettings):
    """Find fixations and saccades by a velocity threshold that follows the noise."""

    def __post_init__(self) -> None:
        from gazeflow.events.ivt import IvtDetector

        self._detector = IvtDetector(self)
        self.finish()  # loads the kernels

    def reset(self) -> None:
        self._detector.reset()

    def process(self, tick: Tick, gaze: Gaze) -> Events:
        point = gaze.raw_x, gaze.raw_y, gaze.raw_x_deg, gaze.raw_y_deg
        known = (math.nan if value is None else value for value in point)
        sample = np.array([(tick.t, *known, gaze.state == "blink")], SAMPLE)
        return _messages(self._detector.push(sample))

    def finish(self) -> dict[str, object]:
        return _messages(self._detector.finish())._asdict()


def _messages(records: Records) -> Events:
    events = Events([], [])
    for values in records.tolist():
        event = dict(zip(EVENT.names or (), values, strict=True))
        event["duration_s"] = event["end"] - event["start"]
        if event["kind"] == SACCADE:
            events.saccade.append(
                Saccade("start", event["start"], event["from_x"], event["from_y"])
            )
            events.saccade.append(convert(event | {"phase": "end"}, Saccade))
        elif event["kind"] == FIXATION_START:
            events.fixation.append(Fixation("start", *(event[name] for name in _PLACE)))
        else:
            events.fixation.append(convert(event | {"phase": "end"}, Fixation))
    return events
