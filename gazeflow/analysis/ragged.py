"""Tables with a trial a row: `subject,condition,x1,y1,x2,y2,...`, each as long as it needs."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from gazeflow.events.samples import Values
from gazeflow.numerals import NumberReader
from gazeflow.tables import (
    HEADER_WITHIN_LINES,
    SEPARATORS,
    column_name,
    line_error,
    opened,
    refuse_total,
)

_NUMBER = re.compile(r"\W*\d[\d.,]*\s*")


class Row(NamedTuple):
    line: int
    subject: str
    condition: str
    x: Values
    y: Values


def read_ragged(path: Path) -> Iterator[Row]:
    with opened(path) as file:
        separator = _separator(top := list(islice(file, HEADER_WITHIN_LINES)))
        rows = csv.reader(chain(top, file), delimiter=separator)
        read_numbers = NumberReader(separator, partial(line_error, path))
        try:
            filled = filter(None, map(_trimmed, rows))
            for cells in dropwhile(_is_heading, filled):
                yield _row(path, rows.line_num, cells, read_numbers)
        except csv.Error as error:
            raise line_error(path, rows.line_num, f"{error}. Check the quotes.") from error


def _separator(lines: Iterable[str]) -> str:
    text = "".join(line[:1000] for line in lines)
    # Decimal commas are as many as the separators, and a title may have a few more.
    return max(SEPARATORS, key=lambda mark: text.count(mark) / (3 if mark == "," else 1))


def _trimmed(cells: list[str]) -> list[str]:
    while cells and not cells[-1].strip():  # spreadsheets pad every row to the longest
        cells.pop()
    return cells


def _is_heading(cells: list[str]) -> bool:
    return column_name(cells[0]) == "subject" or not any(map(_NUMBER.fullmatch, cells[2:]))


def _row(path: Path, line: int, cells: list[str], read_numbers: NumberReader) -> Row:
    refuse_total(path, line, cells[0])
    if len(cells) % 2 or not cells[0].strip():
        problem = "an x has no y" if len(cells) % 2 else "the subject is empty"
        advice = "A row is a subject, a condition, then pairs of x and y."
        raise line_error(path, line, f"{problem}. {advice}")
    subject, condition = (unicodedata.normalize("NFC", cell.strip()) for cell in cells[:2])
    points = {"a point": pl.Series(cells[2:], dtype=pl.String)}
    [values] = read_numbers(points, np.full(len(cells), line)).values()
    return Row(line, subject, condition, values[::2], values[1::2])
