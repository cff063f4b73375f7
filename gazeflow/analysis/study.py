"""Find each trial's events, and keep what the tables and the report need of it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from gazeflow.analysis.trials import PupilTrace, Trial
from gazeflow.errors import UserError
from gazeflow.events.offline import find_events, find_speeds
from gazeflow.events.settings import BlinkSettings, IvtSettings
from gazeflow.messages import Screen

SHOWN_S = 20.0  # of a trial: a longer scanpath is a tangle


class Excerpt(NamedTuple):
    trial: Trial
    events: pl.DataFrame
    speeds: pl.DataFrame


@dataclass(frozen=True)
class Study:
    trials: pl.DataFrame  # subject, condition, trial, samples, valid_samples
    events: pl.DataFrame  # with their subject, condition and trial
    screens: list[Screen]
    excerpts: list[Excerpt]
    pupils: list[PupilTrace]


def examine(
    inputs: Iterable[Trial | PupilTrace], ivt: IvtSettings, blink: BlinkSettings, shown: int
) -> Study:
    """Every trial starts the detectors afresh, so no subject's figures depend on another's."""
    rows, events, screens, pupils = [], [], [], []
    turns: Counter[tuple[str, str]] = Counter()
    kept: list[tuple[int, Excerpt]] = []
    for trial in inputs:
        if isinstance(trial, PupilTrace):
            pupils.append(trial)
            continue
        labels = {"subject": trial.subject, "condition": trial.condition, "trial": trial.name}
        found = find_events([trial.samples], trial.screen, ivt, blink)
        events.append(found.select(*(pl.lit(v).alias(k) for k, v in labels.items()), pl.all()))
        valid = trial.samples["x"].is_not_nan()
        rows.append(labels | {"samples": len(valid), "valid_samples": valid.sum()})
        screens.append(trial.screen)
        # Show the first trial of each subject and condition before anyone's second.
        turns[trial[:2]] += 1
        kept.append((turns[trial[:2]], _excerpt(trial, found, ivt)))
        kept = sorted(kept, key=lambda pair: pair[0])[:shown]
    if not (rows or pupils):
        raise UserError("The input holds no samples.")
    excerpts = sorted((excerpt for _, excerpt in kept), key=lambda excerpt: excerpt.trial[:2])
    all_events = pl.concat(events) if events else pl.DataFrame()
    return Study(pl.DataFrame(rows), all_events, list(dict.fromkeys(screens)), excerpts, pupils)


def _excerpt(trial: Trial, events: pl.DataFrame, ivt: IvtSettings) -> Excerpt:
    """Return a trial's beginning, with times from its first sample."""
    start_s = trial.samples["t"].first() or 0.0
    samples = trial.samples.select(pl.col("t") - start_s, "x", "y").filter(pl.col("t") <= SHOWN_S)
    events = events.with_columns(pl.col("start", "end") - start_s).filter(pl.col("start") < SHOWN_S)
    return Excerpt(trial._replace(samples=samples), events, find_speeds(samples, trial.screen, ivt))
