"""Find each trial's events, and keep what the tables and the report need of it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import polars as pl

from gazeflow.analysis.trials import PupilTrace, Trial
from gazeflow.errors import UserError
from gazeflow.events.offline import event_table, find_records, find_speeds
from gazeflow.events.records import Records, joined
from gazeflow.events.settings import BlinkSettings, IvtSettings
from gazeflow.messages import Screen

SHOWN_S = 20.0  # of a trial: a longer scanpath is a tangle
_LABELS = "subject", "condition", "trial", "method"


class Excerpt(NamedTuple):
    trial: Trial
    events: pl.DataFrame
    speeds: pl.DataFrame


@dataclass(frozen=True)
class Study:
    methods: Sequence[str]
    trials: pl.DataFrame  # subject, condition, trial, method, samples, valid_samples
    events: pl.DataFrame  # with their subject, condition, trial and method
    screens: list[Screen]
    excerpts: list[Excerpt]
    pupils: list[PupilTrace]

    @property
    def compares(self) -> bool:
        return len(self.methods) > 1


def examine(
    inputs: Iterable[Trial | PupilTrace],
    methods: Sequence[str],
    ivt: IvtSettings,
    blink: BlinkSettings,
    shown: int,
) -> Study:
    """Every trial starts the detectors afresh, so no subject's figures depend on another's."""
    rows, events, screens, pupils = [], [], [], []
    turns: Counter[tuple[str, str]] = Counter()
    kept: list[tuple[int, Trial, int]] = []
    for trial in inputs:
        if isinstance(trial, PupilTrace):
            pupils.append(trial)
            continue
        valid = trial.samples["x"].is_not_nan()
        for method in methods:
            labels = dict(zip(_LABELS, (*trial[:3], method), strict=True))
            events.append(find_records([trial.samples], trial.screen, ivt, blink, method))
            rows.append(labels | {"samples": len(valid), "valid_samples": valid.sum()})
        screens.append(trial.screen)
        # Show the first trial of each subject and condition before anyone's second.
        turns[trial[:2]] += 1
        kept.append((turns[trial[:2]], _beginning(trial), len(screens) - 1))
        kept = sorted(kept, key=itemgetter(0))[:shown]
    if not (rows or pupils):
        raise UserError("The input holds no samples.")
    trials, excerpts = pl.DataFrame(rows), []
    for _, trial, number in sorted(kept, key=lambda each: each[1][:2]):
        own = slice(number * len(methods), (number + 1) * len(methods))
        excerpts.append(_excerpt(trial, _labelled(trials[own], events[own]), ivt))
    all_events = _labelled(trials, events) if rows else pl.DataFrame()
    return Study(methods, trials, all_events, list(dict.fromkeys(screens)), excerpts, pupils)


def _labelled(trials: pl.DataFrame, events: list[Records]) -> pl.DataFrame:
    owners = np.repeat(np.arange(len(events)), [len(found) for found in events])
    return trials.select(_LABELS)[owners].hstack(event_table(joined(events)))


def _beginning(trial: Trial) -> Trial:
    t = trial.samples["t"].to_numpy()
    count = np.searchsorted(t, t[:1].sum() + SHOWN_S, "right")
    if count == len(t):
        return trial
    return trial._replace(samples=trial.samples[np.arange(count)])  # a slice would keep it all


def _excerpt(trial: Trial, events: pl.DataFrame, ivt: IvtSettings) -> Excerpt:
    """Count the times from the trial's first sample."""
    start_s = trial.samples["t"].first() or 0.0
    samples = trial.samples.select(pl.col("t") - start_s, "x", "y")
    events = events.with_columns(pl.col("start", "end") - start_s).filter(pl.col("start") < SHOWN_S)
    return Excerpt(trial._replace(samples=samples), events, find_speeds(samples, trial.screen, ivt))
