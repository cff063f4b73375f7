"""Eyes that need no camera: they rest on the left, then on the right, then blink."""

from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np

from gazeflow.engine.node import Tick, report
from gazeflow.messages import Estimate, Frame, Screen

LEFT, RIGHT = (0.25, 0.5), (0.75, 0.25)
GRAPH = """
nodes:
  capture: {type: "scripted.py:Blank"}
  gaze:    {type: "scripted.py:Eyes", inputs: {frame: capture}}
  blink:   {type: blink, inputs: {estimate: gaze}}
  ivt:     {type: ivt, inputs: {gaze: blink.gaze}}
  record:  {type: record, params: {wait: true, folder: recordings}, inputs: {frame: capture}}
  lsl:     {type: lsl, inputs: {gaze: blink.gaze}}
  opengaze:
    type: opengaze
    params: {port: 0}
    inputs: {gaze: blink.gaze, fixation: ivt.fixation, blink: blink.blink}
  websocket: {type: websocket, params: {port: 0}, inputs: {after: blink.gaze}}
publish: {gaze: blink.gaze, blink: blink.blink, fixation: ivt.fixation, saccade: ivt.saccade}
in_flight: 8
"""


class Blank:
    def frames(self, start_s: float) -> Iterator[tuple[float, Frame]]:
        report(size="4x3")
        for number in count():
            yield start_s + number / 30, Frame(np.zeros((3, 4, 3), np.uint8))


class Eyes:
    def process(self, tick: Tick, frame: Frame) -> Estimate:
        step = tick.frame % 54
        x, y = np.random.default_rng(tick.frame).normal(LEFT if step < 36 else RIGHT, 0.001)
        return Estimate(Screen(), True, float(x), float(y), 0.3 if step < 50 else 0.02, 1.0)

    def on_profile(self) -> dict[str, Any]:
        return {"screen": Screen(), "validation": None}
