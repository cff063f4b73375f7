"""The one reader of labelled frames: for training, review, calibration and scoring."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gazeflow.capture.stored import Entry, Stored, from_entries
from gazeflow.engine.node import Tick
from gazeflow.errors import UserError
from gazeflow.messages import Pixels, Screen
from gazeflow.tables import Table, line_error, read_table
from gazeflow.training import decisions
from gazeflow.training.layouts import FACE_COLUMN, read_listing
from gazeflow.training.plan import OFF_SCREEN

_TABLES = "labels.csv", "log.csv"  # in a folder: ours, and GAZEL's
_NOTES = "subject", "sitting", "task", "screen"

Rows = Sequence[int] | NDArray[np.int64]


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
    away: NDArray[np.bool_]  # asked to look off the screen, so the target is only a rough guess
    verdicts: NDArray[np.int8]  # review's: see `decisions`
    framed: Callable[[int, Pixels], Pixels]
    unmirrored: bool  # as `collect` stores its frames, and as GAZEL's are framed

    def __len__(self) -> int:
        return len(self.entries)

    @property
    def rejected(self) -> NDArray[np.bool_]:
        return self.verdicts < decisions.UNDECIDED

    @property
    def kept(self) -> NDArray[np.int64]:
        """The rows to use: all but those that review rejected."""
        if self.rejected.all():
            raise UserError(f"Review rejected every row of {self.path}. Approve some.")
        return np.flatnonzero(~self.rejected)

    @property
    def aimed(self) -> NDArray[np.int64]:
        """Those of `kept` whose target is exact."""
        if not len(rows := self.kept[~self.away[self.kept]]):
            raise UserError(f"{self.path} holds only looks away from the screen. Collect dots too.")
        return rows

    def error(self, row: int, problem: str) -> UserError:
        return line_error(self.path, self.lines[row], problem)

    def frames(self, rows: Rows) -> Stored:
        """Return camera frames, file by file. A tick's `frame` is its position in `rows`."""
        stored = from_entries([self.entries[row] for row in rows])
        frames = (
            (tick, self.framed(rows[tick.frame], pixels))
            for tick, pixels in self._blaming(rows, stored.frames)
        )
        return Stored(frames, stored.count_hint, stored.entries, unmirrored=self.unmirrored)

    def _blaming(
        self, rows: Rows, pictures: Iterator[tuple[Tick, Pixels]]
    ) -> Iterator[tuple[Tick, Pixels]]:
        """Name the row of a file that cannot be read."""
        unread = np.ones(len(rows), bool)
        try:
            for tick, pixels in pictures:
                unread[tick.frame] = False
                yield tick, pixels
        except UserError as error:
            for row in np.asarray(rows)[unread]:
                if str(self.entries[row].path) in str(error):
                    raise self.error(row, str(error)) from error
            raise


def read_labels(path: Path, screen: Screen | None, most_on_screen: bool = True) -> Labels:
    """Read any layout. Without a `screen`, the table must name one, as `collect`'s does."""
    if path.is_dir():
        if not (tables := [path / name for name in _TABLES if (path / name).is_file()]):
            raise UserError(f"{path} holds no {' or '.join(_TABLES)}. Name the table of labels.")
        path = tables[0]
    entries, table, targets_px, framed = read_listing(path)
    for row in np.flatnonzero(np.isnan(targets_px).any(axis=1))[:1].tolist():
        raise table.error(row, "x or y is empty. Fill it in, or remove the row.")
    notes = read_table(path, text=["file", FACE_COLUMN, "gazex", "step", *_NOTES]).text
    subjects, sittings, tasks, screens = (notes.get(name, [""] * len(table)) for name in _NOTES)
    screen = _agreed(table, screens, screen)
    targets = targets_px / (screen.width_px, screen.height_px)
    away = np.array([task == OFF_SCREEN for task in tasks])
    off = np.flatnonzero((abs(targets - 0.5) > 0.5).any(axis=1) & ~away)
    if most_on_screen and len(off) > (~away).sum() / 2:
        raise table.error(
            off[0],
            f"{targets_px[off[0], 0]:g}, {targets_px[off[0], 1]:g} lies off the screen of"
            f" {screen.width_px}x{screen.height_px} pixels, as {len(off)} of the {len(table)}"
            " labels do. Give the size of the screen that they were taken on.",
        )
    verdicts = decisions.read(path, entries)
    unmirrored = {"step", "task", "screen"} <= notes.keys() or "gazex" in table.numbers
    columns = table.lines, entries, targets, subjects, sittings, away, verdicts
    return Labels(path, screen, *columns, framed, unmirrored)


def _agreed(table: Table, named: list[str], screen: Screen | None) -> Screen:
    for text in dict.fromkeys(named):
        if size := re.fullmatch(r"([1-9]\d{1,5})x([1-9]\d{1,5})", text):
            screen = screen or Screen.of((int(size[1]), int(size[2])), None, Screen().distance_mm)
            if text != (given := f"{screen.width_px}x{screen.height_px}"):
                problem = f"this frame was taken at a screen of {text} pixels, not {given}."
                raise table.error(named.index(text), problem)
    if screen is None:
        raise UserError(f"Give --screen WxH: the size, in pixels, of the screen of {table.path}.")
    return screen
