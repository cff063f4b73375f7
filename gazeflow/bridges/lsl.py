"""Lab Streaming Layer: a stream of gaze, and one of events."""

import json
import math
from importlib.metadata import version
from typing import Any

from gazeflow import clock
from gazeflow.bridges import lsl_fence
from gazeflow.errors import UserError
from gazeflow.messages import Gaze

try:
    import pylsl
except (ImportError, RuntimeError) as error:
    raise UserError(
        "The lsl node needs pylsl. In gazeflow's folder: pip install '.[lsl]'"
    ) from error

EVENT_TOPICS = "fixation", "saccade", "blink", "marker"
# Label, type and unit. The types are those of XDF's Gaze meta-data, where it has one.
_CHANNELS = (
    ("x", "ScreenX", "normalized"),
    ("y", "ScreenY", "normalized"),
    ("raw_x", "ScreenX", "normalized"),
    ("raw_y", "ScreenY", "normalized"),
    ("confidence", "Confidence", "normalized"),
    ("calibrated", "Misc", "boolean"),
    ("blink", "Misc", "boolean"),
    ("frame", "FrameNumber", "count"),
)


class Streams:
    def __init__(self, name: str, source_id: str, *, network: bool) -> None:
        if not network:
            pylsl.set_config_content(lsl_fence.OUTLET_CONFIG)
        # A webcam's rate wavers, and a nominal one would have readers even out the true times.
        rate = pylsl.IRREGULAR_RATE
        gaze = pylsl.StreamInfo(name, "Gaze", len(_CHANNELS), rate, "double64", source_id)
        _describe(gaze)
        events = pylsl.StreamInfo(
            f"{name}-events", "Markers", 1, rate, "string", f"{source_id}-events"
        )
        self._gaze, self._events = pylsl.StreamOutlet(gaze), pylsl.StreamOutlet(events)
        if not network:
            lsl_fence.close_to_network()

    def push_gaze(self, frame: int, t: float, gaze: Gaze) -> None:
        point = (math.nan if v is None else v for v in (gaze.x, gaze.y, gaze.raw_x, gaze.raw_y))
        sample = [*point, gaze.confidence, gaze.calibrated, gaze.state == "blink", frame]
        self._gaze.push_sample(sample, t + offset_s())

    def push_event(self, topic: str, message: dict[str, Any]) -> None:
        """Stamp it with the moment it happened, which is before it was noticed."""
        shift_s = offset_s()
        times = {k: message[k] + shift_s for k in ("t", "start", "end") if message.get(k)}
        text = json.dumps({"topic": topic, **message, **times})
        self._events.push_sample([text], times[message.get("phase", "t")])


def offset_s() -> float:
    """Taken anew each time, as the two clocks may treat a suspended machine differently."""
    return clock.offset_s(pylsl.local_clock, tries=3)[0]


def _describe(info: Any) -> None:
    channels = info.desc().append_child("channels")
    for label, kind, unit in _CHANNELS:
        channel = channels.append_child("channel")
        for key, value in {"label": label, "eye": "both", "type": kind, "unit": unit}.items():
            channel.append_child_value(key, value)
        if kind.startswith("Screen"):
            channel.append_child_value("coordinate_system", "image-space")
            channel.append_child_value("origin", "top-left")
    acquisition = info.desc().append_child("acquisition")
    acquisition.append_child_value("manufacturer", "gazeflow")
    acquisition.append_child_value("model", f"gazeflow {version('gazeflow')}")
