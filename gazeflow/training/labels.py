"""The one reader of labelled frames: for training, review, calibration and scoring."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gazeflow.capture.stored import Entry, Stored, from_entries, read_list
from gazeflow.errors import UserError
from gazeflow.messages import Screen
from gazeflow.tables import line_error, read_table
from gazeflow.training import decisions

OFF_SCREEN_TASK = "off_screen"


@dataclass(frozen=True)
class Labels:
    """Every row of a labelled set. Rows count from 0."""

    path: Path  # the table, even if its folder was given
    screen: Screen
    lines: NDArray[np.int64]
    entries: list[Entry]
    targets: NDArray[np.float64]  # (n, 2), fractions of the screen
    subjects: list[str]  # "" if unknown
    sittings: list[str]
    rejected: NDArray[np.bool_]  # by review

    def __len__(self) -> int:
        return len(self.entries)

    @property
    def kept(self) -> NDArray[np.int64]:
        """The rows to use: all but those that review rejected."""
        if self.rejected.all():
            raise UserError(f"Review rejected every row of {self.path}. Approve some.")
        return np.flatnonzero(~self.rejected)

    def error(self, row: int, problem: str) -> UserError:
        return line_error(self.path, self.lines[row], problem)

    def frames(self, rows: Sequence[int] | NDArray[np.int64]) -> Stored:
        """Return camera frames, file by file. A tick's `frame` is its position in `rows`."""
        return from_entries([self.entries[row] for row in rows])


def read_labels(path: Path, screen: Screen, margin: float = 0.0) -> Labels:
    """Most targets must lie on the screen, or within `margin`, a fraction of it, of its edge."""
    entries, table = read_list(path, ["x", "y"])
    text = read_table(path, text=["file", "subject", "sitting", "task"]).text
    subjects, sittings, tasks = (
        text.get(name, [""] * len(table)) for name in ("subject", "sitting", "task")
    )
    targets_px = np.column_stack([table.numbers["x"], table.numbers["y"]])
    targets = targets_px / (screen.width_px, screen.height_px)
    labels = Labels(
        path, screen, table.lines, entries, targets, subjects, sittings, np.zeros(0, bool)
    )
    _check_targets(labels, np.array(tasks) != OFF_SCREEN_TASK, margin)
    verdicts = decisions.read(path, entries)
    return replace(labels, rejected=verdicts == decisions.REJECTED)


def _check_targets(labels: Labels, meant_on_screen: NDArray[np.bool_], margin: float) -> None:
    for row in np.flatnonzero(np.isnan(labels.targets).any(axis=1))[:1].tolist():
        raise labels.error(row, "x or y is empty. Fill it in, or remove the row.")
    off = np.flatnonzero((abs(labels.targets - 0.5) > 0.5 + margin).any(axis=1) & meant_on_screen)
    if len(off) > meant_on_screen.sum() / 2:
        width, height = labels.screen.width_px, labels.screen.height_px
        x, y = labels.targets[off[0]] * (width, height)
        raise labels.error(
            off[0],
            f"{x:g}, {y:g} lies off the screen of {width}x{height} pixels, as {len(off)} of the"
            f" {len(labels)} labels do. Give the size of the screen that they were taken on.",
        )
