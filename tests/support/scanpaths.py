"""Gaze samples whose events are known."""

import numpy as np
import polars as pl

from gazeflow.events.angles import to_fractions
from gazeflow.events.offline import find_events
from gazeflow.events.settings import BlinkSettings, IvtSettings
from gazeflow.messages import Screen

SCREEN = Screen(1600, 1000, 480, 270, 600)
GEOMETRY = ["--screen", "1600x1000", "--screen-mm", "480x270", "--distance-mm", "600"]
TOUR_DEG = [(0, 0), (8, 6), (-4, 1), (-4, -7), (8, -2)]  # saccades of 10, 13, 8 and 13 degrees


def scanpath(points_deg=TOUR_DEG, rate_hz=500, *, dwell_s=0.4, move_s=0.04, noise_deg=0.0, seed=0):
    """Rest on each point for `dwell_s`, and move to the next in `move_s`."""
    knots_s = np.cumsum([0, *[dwell_s, move_s] * len(points_deg)])[:-1]
    t = np.arange(0, knots_s[-1], 1 / rate_hz)
    angles = [np.interp(t, knots_s, axis.repeat(2)) for axis in np.transpose(points_deg)]
    noise = np.random.default_rng(seed).normal(0, noise_deg, (2, len(t)))
    x, y = to_fractions(SCREEN, *(angles + noise))
    return pl.DataFrame({"t": t, "x": x, "y": y})


def lose(samples, start_s, end_s):
    lost = pl.col("t").is_between(start_s, end_s)
    return samples.with_columns(pl.when(~lost).then(pl.col("x", "y")).otherwise(np.nan))


def with_blink(samples, start_s):
    ear = np.interp(samples["t"] - start_s, [0, 0.06, 0.12, 0.25], [0.3, 0.05, 0.05, 0.3])
    return samples.with_columns(ear=ear)


def events_of(samples, method="ivt", **settings):
    return find_events([samples], SCREEN, IvtSettings(**settings), BlinkSettings(), method)
