"""Split a study's files into trials, each of one subject under one condition."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
import polars as pl

from gazeflow.analysis.markers import marked_spans
from gazeflow.analysis.ragged import read_ragged
from gazeflow.analysis.settings import StudyLayout
from gazeflow.errors import UserError
from gazeflow.events.samples import (
    as_fractions,
    check_place,
    in_time_order,
    read_samples,
)
from gazeflow.messages import Screen
from gazeflow.recording import folder
from gazeflow.tables import column_name, columns_among, line_error, read_table, refuse_total

NO_CONDITION = "none"
PUPIL_COLUMNS = ["t", "radius_px", "mean_radius_px"]


class Trial(NamedTuple):
    subject: str
    condition: str
    name: str
    screen: Screen
    samples: pl.DataFrame  # as `read_samples` gives them


class PupilTrace(NamedTuple):
    name: str
    samples: pl.DataFrame  # PUPIL_COLUMNS; no radius is a blink


def read_study(
    paths: Sequence[Path], screen: Screen | None, layout: StudyLayout
) -> Iterator[Trial | PupilTrace]:
    """A file that names no subject is one of its own, so that nobody is pooled by accident."""
    for path, name in zip(paths, _names(paths), strict=True):
        if path.is_dir():
            yield from _recording(path, name, screen, layout)
        elif not layout.ragged_hz and _holds_pupils(path, layout):
            yield _pupil_trace(path, name)
        elif screen is None:
            raise UserError(f"{path} needs --screen, --screen-mm and --distance-mm.")
        elif layout.ragged_hz:
            trials = _ragged_trials(path, name, screen, layout, layout.ragged_hz)
            yield from _spelled_alike(path, trials)
        else:
            yield from _spelled_alike(path, _table_trials(path, name, screen, layout))


def _names(paths: Sequence[Path]) -> list[str]:
    full = [path.resolve() for path in paths]
    if len(set(full)) < len(full):
        twice = next(path for path in full if full.count(path) > 1)
        raise UserError(f"{twice} is given twice, and would count twice.")
    if len({path.stem for path in full}) == len(full):
        return [path.stem for path in full]
    common = os.path.commonpath(full)
    return [path.relative_to(common).as_posix() for path in full]


def _spelled_alike(path: Path, trials: Iterator[Trial]) -> Iterator[Trial]:
    """`Ann` beside `ANN` is more likely a slip than a second person. `Ab` beside `aB` is a code."""
    spellings: dict[tuple[str, str], str] = {}
    for trial in trials:
        for what, label in ("subject", trial.subject), ("condition", trial.condition):
            plain = normalize("NFKC", label).casefold().rstrip(".")
            if len(plain) > 2 and (first := spellings.setdefault((what, plain), label)) != label:
                raise UserError(
                    f"{path} has the {what}s '{first}' and '{label}'. Spell them alike if they are"
                    " one, or else more differently."
                )
        yield trial


def _recording(
    path: Path, name: str, screen: Screen | None, layout: StudyLayout
) -> Iterator[Trial | PupilTrace]:
    manifest, topics = folder.read_manifest(path), folder.topics(path)
    if not {"gaze", "pupil"}.intersection(topics):
        raise UserError(f"{path} holds neither gaze nor pupils. Leave it out.")
    if "pupil" in topics:
        yield _pupil_trace(folder.table_path(path, "pupil"), name)
    if "gaze" in topics:
        if not (screen := screen or manifest.screen):
            raise UserError(f"{path} needs --screen, --screen-mm and --distance-mm.")
        subject, condition = manifest.subject or name, manifest.condition or NO_CONDITION
        spans = marked_spans(path, layout.trial_start, layout.trial_end)
        for trial in _table_trials(folder.table_path(path, "gaze"), name, screen, StudyLayout()):
            if not spans:
                yield Trial(subject, condition, name, screen, trial.samples)
            for span in spans:
                first, last = np.searchsorted(
                    trial.samples["t"].to_numpy(), (span.start_s, span.end_s)
                )
                if last > first:
                    samples = trial.samples[first:last]
                    yield Trial(subject, span.condition or condition, span.name, screen, samples)


def _holds_pupils(path: Path, layout: StudyLayout) -> bool:
    return "mean_radius_px" in columns_among(path, [column_name(layout.t_column), "mean_radius_px"])


def _pupil_trace(path: Path, name: str) -> PupilTrace:
    table = read_table(path, numbers=PUPIL_COLUMNS, required=PUPIL_COLUMNS)
    table.require("t")
    return PupilTrace(name, pl.DataFrame(table.numbers))


def _table_trials(path: Path, name: str, screen: Screen, layout: StudyLayout) -> Iterator[Trial]:
    given = {
        "subject": layout.subject_column,
        "condition": layout.condition_column,
        "trial": layout.trial_column,
    }
    columns = {key: column_name(column or key) for key, column in given.items()}
    blocks = read_samples(path, screen, layout, list(dict.fromkeys(columns.values())))
    parts: dict[tuple[str, ...], list[pl.DataFrame]] = {}
    for block in blocks:
        for key, column in columns.items():
            if given[key] and column not in block:
                raise UserError(f"{path} has no column '{given[key]}', which --{key}-column names.")
        fallbacks = {"subject": name, "condition": "", "trial": ""}
        labels = {k: c if c in block else pl.lit(fallbacks[k]) for k, c in columns.items()}
        groups = block.with_columns(**labels).partition_by(*labels, include_key=False, as_dict=True)
        for group, part in groups.items():
            parts.setdefault(tuple(normalize("NFC", label) for label in group), []).append(part)
    for (subject, condition, trial), own in parts.items():
        samples = pl.concat(own).sort("line") if len(own) > 1 else own[0]
        if not subject:
            raise line_error(path, samples["line"][0], "the subject is empty. Fill it in.")
        if len(samples) == 1:
            for label in (subject, condition, trial):
                refuse_total(path, samples["line"][0], label)
        [samples] = in_time_order(path, [samples])
        yield Trial(subject, condition or NO_CONDITION, trial or name, screen, samples)


def _ragged_trials(
    path: Path, name: str, screen: Screen, layout: StudyLayout, rate_hz: float
) -> Iterator[Trial]:
    placed = False
    for row in read_ragged(path):
        x, y = as_fractions(row.x, row.y, layout.unit or "px", screen, layout)
        placed = placed or check_place(path, x, y)
        samples = pl.DataFrame({"t": np.arange(len(x)) / rate_hz, "x": x, "y": y})
        condition = row.condition or NO_CONDITION
        yield Trial(row.subject, condition, f"{name}, line {row.line}", screen, samples)
