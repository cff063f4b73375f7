"""Tables with a trial a row: `subject,condition,x1,y1,x2,y2,...`, each as long as it needs."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from gazeflow.events.samples import Values
from gazeflow.tables import SEPARATORS, NumberReader, line_error, opened

_NUMBER = re.compile(r"\W*\d[\d.,]*")


class Row(NamedTuple):
    line: int
    subject: str
    condition: str
    x: Values
    y: Values


def read_ragged(path: Path) -> Iterator[Row]:
    reader = None
    with opened(path) as file:
        for line, text in enumerate(file, 1):
            # Decimal commas are as many as the separators.
            mark = max(SEPARATORS, key=lambda m: text.count(m) / (2 if m == "," else 1))
            try:
                row = csv.reader([text], delimiter=reader.separator if reader else mark)
                cells = [cell.strip() for cell in next(row)]
            except csv.Error as error:
                raise line_error(path, line, f"{error}. Check the separators.") from error
            while cells and not cells[-1]:  # spreadsheets pad every row to the longest
                cells.pop()
            if not cells or not (reader or any(map(_NUMBER.fullmatch, cells[2:]))):
                continue  # empty, or a title or header
            if len(cells) % 2:
                problem = "an x has no y. A row is a subject, a condition, then pairs of x and y."
                raise line_error(path, line, problem)
            reader = reader or NumberReader(path, mark)
            points = {"a point": pl.Series(cells[2:], dtype=pl.String)}
            [values] = reader(points, np.full(len(cells), line)).values()
            yield Row(line, cells[0], cells[1], values[::2], values[1::2])
