"""The one reader of users' tables: CSV as people and spreadsheets really save it."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import numpy as np
from numpy.typing import NDArray

from gazeflow.errors import UserError
from gazeflow.storage import FORMULA_STARTS, replacing

if TYPE_CHECKING:
    import polars as pl

SEPARATORS = ",;\t|"
HEADER_WITHIN_LINES = 100
MAX_LINE_CHARS = 100_000
BLOCK_CHARS = 1 << 21
MISSING = ["", ".", "-", "na", "n/a", "#n/a", "nan", "null", "none"]
FLAGS = {"valid"}  # columns of numbers that may spell 1 and 0 as words
TRUTHS = {"true": "1", "yes": "1", "false": "0", "no": "0"}
GROUPED = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"  # 1,234 and 1.234 may each be a thousand or so


@dataclass(frozen=True)
class Table:
    """The wanted columns that a file has, without its empty rows."""

    path: Path
    lines: NDArray[np.int64]  # each row's line in the file, from 1
    text: dict[str, list[str]]  # stripped; an empty cell is ""
    numbers: dict[str, NDArray[np.float64]]  # finite; an empty cell is NaN

    def __len__(self) -> int:
        return len(self.lines)

    def error(self, row: int, problem: str) -> UserError:
        """Return an error that points at the line of `row`."""
        return line_error(self.path, self.lines[row], problem)


def read_table(
    path: Path,
    *,
    text: Sequence[str] = (),
    numbers: Sequence[str] = (),
    required: Sequence[str] = (),
) -> Table:
    """Read the columns named, in lower case, by `text` and `numbers`. There may be no rows.

    Those that the file lacks are left out, or are an error if `required` names them too.
    """
    blocks = list(read_blocks(path, text=text, numbers=numbers, required=required))
    return Table(
        path,
        np.concatenate([block.lines for block in blocks]),
        {name: [cell for block in blocks for cell in block.text[name]] for name in blocks[0].text},
        {name: np.concatenate([b.numbers[name] for b in blocks]) for name in blocks[0].numbers},
    )


def read_blocks(
    path: Path,
    *,
    text: Sequence[str] = (),
    numbers: Sequence[str] = (),
    required: Sequence[str] = (),
) -> Iterator[Table]:
    """Like `read_table`, in one or more blocks of rows, so that any length fits in memory."""
    with opened(path) as file:
        top = list(islice(iter(lambda: file.readline(MAX_LINE_CHARS), ""), HEADER_WITHIN_LINES))
        parser = _Parser(path, top, text, numbers, required)
        yield parser.parse(_extend("".join(top[parser.lines_read :]), file))
        while block := _extend("", file):
            yield parser.parse(block)


@contextmanager
def opened(path: Path) -> Iterator[TextIO]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield file
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from error


def write_table(path: Path, table: pl.DataFrame) -> None:
    """Write a CSV whole or not at all."""
    with replacing(path) as file:
        inert(table).write_csv(file, float_precision=6)


def inert(table: pl.DataFrame) -> pl.DataFrame:
    """Keep a spreadsheet from running any text as a formula."""
    import polars as pl

    text = pl.col(pl.String)
    safe = pl.when(text.str.head(1).is_in(FORMULA_STARTS)).then("'" + text).otherwise(text)
    return table.with_columns(safe.name.keep())


def _extend(block: str, file: TextIO) -> str:
    """Add a block's worth of whole rows. A quoted cell may hold line breaks."""
    parts = [block + file.read(BLOCK_CHARS) + file.readline()]
    quotes = parts[0].count('"') if '"' in parts[0] else 0
    while quotes % 2 and (line := file.readline()):
        parts.append(line)
        quotes += line.count('"')
    return "".join(parts)


def line_error(path: Path, line: int, problem: str) -> UserError:
    return UserError(f"{path}, line {line}: {problem}")


def column_name(heading: str) -> str:
    """Return the name that a heading goes by, whatever its letter case and spacing."""
    return re.sub(r"[\s_-]+", "_", heading.lstrip("#").strip().lower())


def _names(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [column_name(cell) for cell in cells]


class _Parser:
    """Finds the header among a file's `top` lines, then parses the blocks below it in turn."""

    def __init__(
        self,
        path: Path,
        top: list[str],
        text: Sequence[str],
        numbers: Sequence[str],
        required: Sequence[str],
    ) -> None:
        if not "".join(top).strip():
            raise UserError(f"{path} is empty.")
        wanted = {*text, *numbers}
        index, self.separator = max(
            ((n, mark) for n, line in enumerate(top) if line.strip() for mark in SEPARATORS),
            key=lambda at: (
                len(wanted.intersection(_names(top[at[0]], at[1]))),
                -at[0],
                top[at[0]].count(at[1]),
            ),
        )
        self.path = path
        self.lines_read = index + 1
        self.names = _names(top[index], self.separator)
        self.text = [name for name in text if name in self.names]
        self.numbers = [name for name in numbers if name in self.names]
        self.read_numbers = NumberReader(path, self.separator)
        for name in (*text, *numbers):
            if name in required and name not in self.names:
                problem = (
                    f"there is no column '{name}' in the header {top[index].strip()[:80]!r}. "
                    f"The table needs a header that names {', '.join(required)}."
                )
                raise line_error(path, self.lines_read, problem)
            if self.names.count(name) > 1:
                raise line_error(
                    path, self.lines_read, f"two columns are named '{name}'. Rename one."
                )

    def parse(self, block: str) -> Table:
        return self._parse_plain(block) or self._parse_any(block)

    def _parse_plain(self, block: str) -> Table | None:
        """Take a block as programs write it, twice as fast; or return None."""
        import polars as pl

        if self.text or not self.numbers or self.separator == ";" or '"' in block:
            return None
        schema = {
            str(n): float if name in self.numbers else str for n, name in enumerate(self.names)
        }
        try:
            cells = pl.read_csv(
                f"{self.separator.join(schema)}\n{block}".encode(),
                separator=self.separator,
                schema=pl.Schema(schema),
            )
        except pl.exceptions.PolarsError:
            return None
        numbers = {n: cells[:, self.names.index(n)].to_numpy(writable=True) for n in self.numbers}
        first = numbers[self.numbers[0]]
        if np.isnan(first).any() or any(np.isinf(values).any() for values in numbers.values()):
            return None
        self.lines_read += len(cells)
        return Table(self.path, np.arange(1 - len(cells), 1) + self.lines_read, {}, numbers)

    def _parse_any(self, block: str) -> Table:
        import polars as pl

        cells, lines = self._split(block)
        surplus = cells.to_series(-1).str.strip_chars()
        if (too_long := surplus != "").any():
            problem = (
                "the row has more cells than the header. Quote any cell that holds "
                f"{self.separator!r}, and write decimals with a point."
            )
            raise line_error(self.path, lines[too_long.arg_true()[0]], problem)
        columns = {n: cells.to_series(self.names.index(n)) for n in self.text + self.numbers}
        text = {name: columns[name].str.strip_chars().fill_null("") for name in self.text}
        numbers = self.read_numbers({name: columns[name] for name in self.numbers}, lines)

        kept = np.zeros(len(lines), bool)
        for values in numbers.values():
            kept |= ~np.isnan(values)
        if not kept.all():
            filled = pl.any_horizontal(pl.all().str.strip_chars() != "").fill_null(False)
            kept[~kept] = cells.filter(~kept).select(filled).to_series().to_numpy()
        return Table(
            self.path,
            lines[kept],
            {name: column.filter(kept).to_list() for name, column in text.items()},
            {name: values[kept] for name, values in numbers.items()},
        )

    def _split(self, block: str) -> tuple[pl.DataFrame, NDArray[np.int64]]:
        """Return the cells as text, with a last column for any surplus, and each row's line."""
        import polars as pl

        header = self.separator.join(map(str, range(len(self.names) + 1)))
        try:
            cells = pl.read_csv(
                f"{header}\n{block}".encode(),
                separator=self.separator,
                infer_schema=False,
                truncate_ragged_lines=True,
            )
        except pl.exceptions.PolarsError as error:
            raise self._quote_error(block) from error
        heights = np.ones(len(cells), np.int64)
        if '"' in block:
            breaks = pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))
            heights += cells.select(breaks).to_series().to_numpy()
        lines = self.lines_read + 1 + np.cumsum(heights) - heights
        self.lines_read += int(heights.sum())
        return cells, lines

    def _quote_error(self, block: str) -> UserError:
        cell = rf'(?:"(?:[^"]|"")*+"|[^"\n{self.separator}]*+)'
        sound = re.match(rf"(?:{cell}[\n{self.separator}])*+", block)
        line = self.lines_read + 1 + (sound[0].count("\n") if sound else 0)
        problem = 'a quote (") is not closed, or stands inside a cell. Remove it, or double it.'
        return line_error(self.path, line, problem)


class NumberReader:
    """Turns one file's cells into numbers, however they are spelled, unless that is ambiguous."""

    def __init__(self, path: Path, separator: str) -> None:
        self.path, self.separator = path, separator
        self.proven: set[str] = set()  # marks that some cell shows to start decimals

    def __call__(
        self, columns: dict[str, pl.Series], lines: NDArray[np.int64]
    ) -> dict[str, NDArray[np.float64]]:
        numbers = {}
        any_comma = False
        for name, cells in columns.items():
            values = cells.cast(float, strict=False).to_numpy(writable=True)
            odd = np.flatnonzero(~np.isfinite(values) & cells.is_not_null().to_numpy())
            spelled = cells.gather(odd).str.strip_chars().str.replace("\N{MINUS SIGN}", "-")
            if name in FLAGS:
                spelled = spelled.str.to_lowercase().replace(TRUTHS)
            any_comma |= spelled.str.contains(",", literal=True).any()
            values[odd] = spelled.str.replace(",", ".").cast(float, strict=False).to_numpy()
            missing = spelled.str.to_lowercase().is_in(MISSING).to_numpy()
            for row in odd[~np.isfinite(values[odd]) & ~missing][:1].tolist():
                problem = (
                    f"{name} is {cells[row][:40]!r}, which is not a number. "
                    "Write it like 1234.5, or leave the cell empty."
                )
                raise line_error(self.path, lines[row], problem)
            numbers[name] = values
        if any_comma or self.separator == ";":
            self._check_marks(columns, lines)
        return numbers

    def _check_marks(self, columns: dict[str, pl.Series], lines: NDArray[np.int64]) -> None:
        """Refuse a point or a comma that may group thousands instead of starting decimals."""
        doubtful: dict[str, tuple[int, str]] = {}
        for name, cells in columns.items():
            grouped = cells.str.strip_chars().str.contains(GROUPED)
            for mark in ".,":
                marked = cells.str.contains(rf"\{mark}\d")
                if (marked & ~grouped).any():
                    self.proven.add(mark)
                if (marked & grouped).any():
                    doubtful.setdefault(mark, ((marked & grouped).arg_true()[0], name))
        usual = "," if self.separator == ";" else "."
        for mark, (row, name) in doubtful.items():
            if mark not in (self.proven or {usual}):
                cell = columns[name][row].strip()
                problem = (
                    f"{name} is '{cell}', where '{mark}' may group thousands or start decimals. "
                    f"Write {cell.replace(mark, '')} or {cell}0."
                )
                raise line_error(self.path, lines[row], problem)
