"""Any tracker's samples, from a table with one a row, in seconds and fractions of the screen."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gazeflow.errors import UserError
from gazeflow.events.angles import to_fractions
from gazeflow.events.settings import Layout
from gazeflow.messages import Screen
from gazeflow.tables import Table, column_name, line_error, read_blocks

Values = NDArray[np.float64]

PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}
SLOWEST_HZ, FASTEST_HZ = 4, 20_000
FAR_OFF_SCREENS = 2.0
# The first pair that a table has is read. Smoothing would blunt the velocities.
_PAIRS = [("raw_x", "raw_y", "fraction"), ("x_px", "y_px", "px"), ("x", "y", "fraction")]


def read_samples(
    path: Path, screen: Screen, layout: Layout, labels: Sequence[str] = ()
) -> Iterator[pl.DataFrame]:
    """Yield blocks with `line`, `t`, `x`, `y`, and any of `ear` and `labels`. NaN is no point."""
    t_name, pairs = column_name(layout.t_column), _PAIRS
    if layout.x_column or layout.y_column:
        x_name, y_name = column_name(layout.x_column or "x"), column_name(layout.y_column or "y")
        pairs = [(x_name, y_name, "px" if x_name.endswith("px") else "fraction")]
    names = list(
        dict.fromkeys([t_name, *(name for pair in pairs for name in pair[:2]), "ear", "valid"])
    )
    placed = False
    for table in read_blocks(path, text=labels, numbers=names, required=[t_name]):
        x, y = _points(table, pairs, screen, layout)
        placed = placed or check_place(path, x, y)
        table.require(t_name)
        t = table.numbers[t_name] / PER_SECOND[layout.time_unit]
        ear = {"ear": table.numbers["ear"]} if "ear" in table.numbers else {}
        yield pl.DataFrame(table.cells | {"line": table.lines, "t": t, "x": x, "y": y} | ear)


def as_fractions(
    x: Values, y: Values, unit: str, screen: Screen, layout: Layout
) -> tuple[Values, Values]:
    """Return fractions from the top left. Degrees always count from the centre."""
    if layout.y_up and (unit == "deg" or layout.origin == "centre"):
        y = -y
    if unit == "deg":
        return to_fractions(screen, x, y)
    width, height = (screen.width_px, screen.height_px) if unit == "px" else (1, 1)
    if layout.origin == "centre":
        return x / width + 0.5, y / height + 0.5
    lost = (x == 0) & (y == 0)  # what many trackers write when they see no eye
    x, y = np.where(lost, np.nan, x / width), np.where(lost, np.nan, y / height)
    return x, (1 - y if layout.y_up else y)


def check_place(path: Path, x: Values, y: Values) -> bool:
    """Refuse points in another unit than stated. Return whether there were any to judge."""
    offsets = np.maximum(np.abs(x - 0.5), np.abs(y - 0.5))
    count = np.count_nonzero(np.isfinite(offsets))
    if np.count_nonzero(offsets > FAR_OFF_SCREENS) > 0.9 * count:
        raise UserError(
            f"Nearly all points in {path} lie far off the screen. Columns x and y hold fractions"
            " of it: name pixels x_px and y_px, or give --unit, and check --screen."
        )
    return bool(count)


def in_time_order(path: Path, blocks: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Pass on the blocks of one stream, unless its times go back or are in another unit."""
    last = np.empty(0)
    for block in blocks:
        t = np.concatenate([last, block["t"].to_numpy()])
        steps_s = np.diff(t)
        if (steps_s < 0).any():
            line = block["line"][int((steps_s < 0).argmax()) + 1 - len(last)]
            problem = (
                "the time goes back. Sort the rows by time, and keep trials apart: each in its"
                " own file, or named in a column `trial` for `analyze`."
            )
            raise line_error(path, line, problem)
        if not len(last) and len(steps_s):
            _check_period(path, float(np.median(steps_s)))
        last = t[-1:]
        yield block


def _check_period(path: Path, period_s: float) -> None:
    if not 1 / FASTEST_HZ <= period_s <= 1 / SLOWEST_HZ:
        raise UserError(
            f"Samples in {path} are {period_s:g} s apart, but events need {SLOWEST_HZ} to"
            f" {FASTEST_HZ} a second. Check that the times are not rounded, and give --time-unit"
            " if they are not seconds."
        )


def _points(
    table: Table, pairs: list[tuple[str, str, str]], screen: Screen, layout: Layout
) -> tuple[Values, Values]:
    numbers = table.numbers
    for x_name, y_name, unit in pairs:
        if x_name in numbers and y_name in numbers:
            x, y = numbers[x_name], numbers[y_name]
            lost = np.isnan(x + y) | (numbers.get("valid", 1) == 0)
            x[lost] = y[lost] = np.nan
            return as_fractions(x, y, layout.unit or unit, screen, layout)
    wanted = " or ".join(f"{x_name},{y_name}" for x_name, y_name, _ in reversed(pairs[-2:]))
    raise UserError(
        f"{table.path} has no columns {wanted}. Name its own with --x-column and --y-column."
    )
