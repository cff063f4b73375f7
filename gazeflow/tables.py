"""The one reader of users' tables: CSV as people and spreadsheets really save it."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import numpy as np
from numpy.typing import NDArray

from gazeflow.errors import UserError
from gazeflow.numerals import NumberReader
from gazeflow.storage import FORMULA_STARTS, replacing

if TYPE_CHECKING:
    import polars as pl

SEPARATORS = ",;\t|"
HEADER_WITHIN_LINES = 100
MAX_LINE_CHARS = 100_000
BLOCK_CHARS = 1 << 21
TOTALS = {"total", "totals", "grand_total", "sum", "mean", "average", "summe", "gesamt", "totale"}


@dataclass(frozen=True)
class Table:
    """The wanted columns that a file has, without its empty rows."""

    path: Path
    lines: NDArray[np.int64]  # each row's line in the file, from 1
    cells: dict[str, pl.Series]  # of text, stripped; an empty cell is ""
    numbers: dict[str, NDArray[np.float64]]  # finite; an empty cell is NaN

    @cached_property
    def text(self) -> dict[str, list[str]]:
        return {name: column.to_list() for name, column in self.cells.items()}

    def __len__(self) -> int:
        return len(self.lines)

    def error(self, row: int, problem: str) -> UserError:
        """Return an error that points at the line of `row`."""
        return line_error(self.path, self.lines[row], problem)

    def require(self, name: str) -> None:
        if (empty := np.isnan(self.numbers[name])).any():
            raise self.error(int(empty.argmax()), f"{name} is empty. Remove the row.")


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
    import polars as pl

    blocks = list(read_blocks(path, text=text, numbers=numbers, required=required))
    return Table(
        path,
        np.concatenate([block.lines for block in blocks]),
        {name: pl.concat(block.cells[name] for block in blocks) for name in blocks[0].cells},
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
        parser = _Parser(path, top := _top(file), text, numbers, required)
        yield parser.parse(_extend("".join(top[parser.lines_read :]), file))
        while block := _extend("", file):
            yield parser.parse(block)


def columns_among(path: Path, names: Sequence[str]) -> list[str]:
    """Return those of these columns that the header has."""
    with opened(path) as file:
        return _Parser(path, _top(file), names, (), ()).text


def refuse_total(path: Path, line: int, label: str) -> None:
    if column_name(label).rstrip(":") in TOTALS:
        problem = f"'{label}' looks like a spreadsheet's sum. Remove the row, or rename it."
        raise line_error(path, line, problem)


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


def _top(file: TextIO) -> list[str]:
    return list(islice(iter(lambda: file.readline(MAX_LINE_CHARS), ""), HEADER_WITHIN_LINES))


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
        self.read_numbers = NumberReader(self.separator, partial(line_error, path))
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
        width = len(self.names)  # a short row takes the memory of a whole one
        if width > 8 and width * block.count("\n") > 8 * max(len(block), BLOCK_CHARS):
            problem = f"most rows from here on lack most of the header's {width} cells."
            raise line_error(self.path, self.lines_read + 1, problem)
        return self._parse_plain(block) or self._parse_any(block)

    def _parse_plain(self, block: str) -> Table | None:
        """Take a block as programs write it, twice as fast; or return None."""
        import polars as pl

        mark = self.read_numbers.sure_mark()
        if not (self.numbers and mark) or '"' in block or (mark == "," and "." in block):
            return None
        schema = {
            str(n): float if name in self.numbers else str for n, name in enumerate(self.names)
        }
        try:
            cells = pl.read_csv(
                f"{self.separator.join(schema)}\n{block}".encode(),
                separator=self.separator,
                schema=pl.Schema(schema),
                decimal_comma=mark == ",",
            )
        except pl.exceptions.PolarsError:
            return None
        numbers = {n: cells[:, self.names.index(n)].to_numpy(writable=True) for n in self.numbers}
        first = numbers[self.numbers[0]]
        if np.isnan(first).any() or any(np.isinf(values).any() for values in numbers.values()):
            return None
        self.lines_read += len(cells)
        lines = np.arange(1 - len(cells), 1) + self.lines_read
        return Table(self.path, lines, self._text(cells), numbers)

    def _text(self, cells: pl.DataFrame) -> dict[str, pl.Series]:
        return {n: cells[:, self.names.index(n)].str.strip_chars().fill_null("") for n in self.text}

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
        numbers = self.read_numbers({n: cells[:, self.names.index(n)] for n in self.numbers}, lines)

        kept = np.zeros(len(lines), bool)
        for values in numbers.values():
            kept |= ~np.isnan(values)
        if not kept.all():
            filled = pl.any_horizontal(pl.all().str.strip_chars() != "").fill_null(False)
            kept[~kept] = cells.filter(~kept).select(filled).to_series().to_numpy()
        return Table(
            self.path,
            lines[kept],
            {name: column.filter(kept) for name, column in self._text(cells).items()},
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
