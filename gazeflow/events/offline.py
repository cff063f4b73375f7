"""The live detectors, run over stored samples."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from gazeflow.events.angles import to_degrees
from gazeflow.events.blinks import BlinkDetector
from gazeflow.events.ivt import IvtDetector
from gazeflow.events.motion import FIRST, GAP, MotionFilter
from gazeflow.events.records import FIXATION_START, SACCADE, SAMPLE, Records
from gazeflow.events.settings import BlinkSettings, IvtSettings
from gazeflow.messages import Screen

CHUNK_SAMPLES = 8192  # keeps the detector's buffers in the processor's cache


def find_events(
    blocks: Iterable[pl.DataFrame], screen: Screen, ivt: IvtSettings, blink: BlinkSettings
) -> pl.DataFrame:
    """Return the events of one stream of `t`, `x`, `y` and perhaps `ear`, in order of start."""
    detector, lids = IvtDetector(ivt), BlinkDetector(blink)
    events, blinks = [], []
    for chunk in (chunk for block in blocks for chunk in block.iter_slices(CHUNK_SAMPLES)):
        samples = _records(chunk, screen)
        if "ear" in chunk:
            samples["shut"], found = lids.push(samples["t"].copy(), np.array(chunk["ear"]))
            blinks.append(found)
        events.append(detector.push(samples))
    kind = pl.when(pl.col("kind") == SACCADE).then(pl.lit("saccade")).otherwise(pl.lit("fixation"))
    moves = _frame([*events, detector.finish()]).filter(pl.col("kind") != FIXATION_START)
    tables = [moves.with_columns(kind=kind)]
    if blinks:
        ended = _frame([*blinks, lids.finish()]).drop_nulls("end")
        tables.append(ended.with_columns(kind=pl.lit("blink")))
    return (
        pl.concat(tables, how="diagonal")
        .select(
            "kind",
            "start",
            "end",
            (pl.col("end") - pl.col("start")).alias("duration_s"),
            pl.exclude("kind", "start", "end"),
        )
        .sort("start", maintain_order=True)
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


def _records(samples: pl.DataFrame, screen: Screen) -> Records:
    records = np.zeros(len(samples), SAMPLE)
    t, x, y = (samples[name].to_numpy() for name in "txy")
    records["t"], records["x"], records["y"] = t, x, y
    records["x_deg"], records["y_deg"] = to_degrees(screen, x, y)
    return records


def _frame(parts: list[Records]) -> pl.DataFrame:
    records = np.concatenate(parts)
    names = records.dtype.names or ()
    return pl.DataFrame({name: records[name].copy() for name in names}, nan_to_null=True)
