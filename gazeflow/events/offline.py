"""The live detectors, run over stored samples."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from gazeflow.events.angles import to_degrees
from gazeflow.events.blinks import BlinkDetector
from gazeflow.events.ivt import IvtDetector
from gazeflow.events.motion import FIRST, GAP, MotionFilter
from gazeflow.events.records import (
    BLINK,
    EVENT,
    FIXATION_END,
    FIXATION_START,
    SACCADE,
    SAMPLE,
    Records,
    joined,
)
from gazeflow.events.settings import BlinkSettings, IvtSettings
from gazeflow.messages import Screen

CHUNK_SAMPLES = 8192  # keeps the detector's buffers in the processor's cache
_KINDS = {FIXATION_END: "fixation", SACCADE: "saccade", BLINK: "blink"}
_BLINK = np.array((*[np.nan] * (len(EVENT.names or ()) - 1), BLINK), EVENT)


def find_events(
    blocks: Iterable[pl.DataFrame],
    screen: Screen,
    ivt: IvtSettings,
    blink: BlinkSettings,
    method: str = "ivt",
) -> pl.DataFrame:
    """Return the events of one stream of `t`, `x`, `y` and perhaps `ear`, in order of start."""
    return event_table(find_records(blocks, screen, ivt, blink, method))


def find_records(
    blocks: Iterable[pl.DataFrame],
    screen: Screen,
    ivt: IvtSettings,
    blink: BlinkSettings,
    method: str,
) -> Records:
    """The same as EVENT records, as a table costs more than a short trial's detection."""
    detector, lids = _detector(method, ivt), BlinkDetector(blink)
    events, blinks = [], []
    for chunk in (chunk for block in blocks for chunk in block.iter_slices(CHUNK_SAMPLES)):
        samples = _records(chunk, screen)
        if "ear" in chunk:
            samples["shut"], found = lids.push(samples["t"].copy(), np.array(chunk["ear"]))
            blinks.append(found)
        events.append(detector.push(samples))
    events.append(detector.finish())
    if blinks:
        spans = joined([*blinks, lids.finish()])
        events.append(ended := np.full(len(spans), _BLINK))
        ended["start"], ended["end"] = spans["start"], spans["end"]
    found = joined(events)
    found = found[(found["kind"] != FIXATION_START) & ~np.isnan(found["end"])]
    return np.asarray(found[np.argsort(found["start"], kind="stable")])


def event_table(events: Records) -> pl.DataFrame:
    columns = {name: events[name].copy() for name in EVENT.names or ()}
    kind = pl.col("kind").replace_strict(_KINDS, return_dtype=pl.String)
    duration_s = (pl.col("end") - pl.col("start")).alias("duration_s")
    return pl.DataFrame(columns, nan_to_null=True).select(
        kind, "start", "end", duration_s, pl.exclude("kind", "start", "end")
    )


def find_speeds(samples: pl.DataFrame, screen: Screen, ivt: IvtSettings) -> pl.DataFrame:
    """Return `t` and `speed_deg_s` as the detector sees them, with NaN after each gap."""
    steps = MotionFilter(ivt).push(_records(samples, screen))
    steps = steps[steps["pace"] != GAP]
    speeds = np.hypot(steps["velocity_x"], steps["velocity_y"])
    speeds[steps["pace"] == FIRST] = np.nan
    return pl.DataFrame({"t": steps["t"].copy(), "speed_deg_s": speeds})


def fill_gaps(samples: pl.DataFrame, events: pl.DataFrame, longest_s: float) -> pl.DataFrame:
    """Return `t,x,y,interpolated`, with blinks cut out and short gaps bridged by straight lines."""
    blinks = events.filter(kind="blink").select("start", "end")
    lost = (pl.col("t") <= pl.col("end")).fill_null(False) | pl.col("x").is_nan()
    seen_t = pl.when(~lost).then("t")
    short = (seen_t.backward_fill() - seen_t.forward_fill() <= longest_s).fill_null(False)
    return samples.join_asof(blinks, left_on="t", right_on="start").select(
        "t",
        pl.when(short).then(pl.when(~lost).then(pl.col("x", "y")).interpolate_by("t")),
        interpolated=(lost & short).cast(pl.UInt8),
    )


def _detector(method: str, settings: IvtSettings) -> IvtDetector:
    if method == "ivt":
        return IvtDetector(settings)
    from gazeflow.events.cnn import CnnDetector  # loads LiteRT

    return CnnDetector(settings)


def _records(samples: pl.DataFrame, screen: Screen) -> Records:
    records = np.zeros(len(samples), SAMPLE)
    t, x, y = (samples[name].to_numpy() for name in "txy")
    records["t"], records["x"], records["y"] = t, x, y
    records["x_deg"], records["y_deg"] = to_degrees(screen, x, y)
    return records
