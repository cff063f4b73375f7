"""A study's figures: by subject and condition, by subject, by condition, and overall."""

import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from gazeflow.analysis.study import Study
from gazeflow.errors import UserError
from gazeflow.messages import Screen
from gazeflow.tables import read_table, refuse_total

LEVELS = {
    "subject_condition": ["subject", "condition"],
    "subject": ["subject"],
    "condition": ["condition"],
    "overall": [],
}
_EDGES = ["left", "top", "right", "bottom"]
_FIXATION = pl.col("kind") == "fixation"


class Area(NamedTuple):
    """Fractions of the screen. The right and bottom edges lie outside."""

    name: str
    left: float
    top: float
    right: float
    bottom: float


def read_areas(path: Path, screens: list[Screen]) -> list[Area]:
    sizes_px = {(screen.width_px, screen.height_px) for screen in screens}
    if len(sizes_px) != 1:
        raise UserError("Areas are in pixels, so they need gaze from screens of one size.")
    table = read_table(path, text=["name"], numbers=_EDGES, required=["name", *_EDGES])
    (width_px, height_px), areas = sizes_px.pop(), []
    for row, name in enumerate(table.text["name"]):
        left, top, right, bottom = (float(table.numbers[edge][row]) for edge in _EDGES)
        if not (name and right - left > 1 and bottom - top > 1):
            problem = "an area needs a name, and edges in pixels with left < right, top < bottom."
            raise table.error(row, problem)
        if row and np.isclose(right, table.numbers["right"][:row].sum()):
            refuse_total(path, table.lines[row], name)
        name = unicodedata.normalize("NFC", name)
        areas.append(
            Area(name, left / width_px, top / height_px, right / width_px, bottom / height_px)
        )
    if not areas:
        raise UserError(f"{path} lists no areas.")
    return areas


def summarise(study: Study) -> pl.DataFrame:
    """Means and sample SDs are over all of a group's events, not over its trials' means."""
    duration_s = pl.col("duration_s").filter(_FIXATION)
    amplitude_deg = pl.col("amplitude_deg").filter(pl.col("kind") == "saccade")
    return _by_level(
        study,
        valid_share=(pl.col("valid_samples").sum() / pl.col("samples").sum()).fill_nan(None),
        fixations=duration_s.count(),
        mean_fixation_duration_s=duration_s.mean(),
        sd_fixation_duration_s=duration_s.std(),
        saccades=amplitude_deg.count(),
        mean_saccade_amplitude_deg=amplitude_deg.mean(),
        sd_saccade_amplitude_deg=amplitude_deg.std(),
        blinks=(pl.col("kind") == "blink").sum(),
    )


def dwell(study: Study, areas: Iterable[Area]) -> pl.DataFrame:
    """Sum the fixations whose centroid lies in each area. Areas of one name are one area."""
    inside: dict[str, pl.Expr] = {}
    for area in areas:
        across = pl.col("x").is_between(area.left, area.right, "left")
        down = pl.col("y").is_between(area.top, area.bottom, "left")
        inside[area.name] = inside.get(area.name, pl.lit(False)) | (across & down & _FIXATION)
    duration_s = pl.col("duration_s")
    return pl.concat(
        _by_level(
            study,
            fixations=hit.sum(),
            dwell_s=duration_s.filter(hit).sum(),
            dwell_share=duration_s.filter(hit).sum() / duration_s.filter(_FIXATION).sum(),
        )
        .fill_nan(None)
        .select(pl.lit(name).alias("area"), pl.all())
        for name, hit in inside.items()
    )


def _by_level(study: Study, **figures: pl.Expr) -> pl.DataFrame:
    rows = pl.concat([study.trials, study.events], how="diagonal")  # a trial may have no events
    tables = [
        rows.with_columns(level=pl.lit(level))
        .group_by("level", *keys, "method", maintain_order=True)
        .agg(trials=pl.col("samples").count(), **figures)
        .sort("level", *keys, maintain_order=True)
        for level, keys in LEVELS.items()
    ]
    return pl.concat(tables, how="diagonal")
