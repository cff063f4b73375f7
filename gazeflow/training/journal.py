"""A table that only grows, and is whole on disk after each addition."""

import csv
import io
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from gazeflow.errors import UserError
from gazeflow.storage import append_whole
from gazeflow.tables import opened


def append_rows(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Add all the rows or none. A new table gets the header."""
    try:
        with path.open("a+b", buffering=0) as file:
            text = io.StringIO()
            table = csv.writer(text, lineterminator="\n")
            if size := file.seek(0, os.SEEK_END):
                file.seek(size - 1)
                text.write("" if file.read(1) == b"\n" else "\n")  # an editor may leave none
            else:
                table.writerow(header)
            table.writerows(rows)
            append_whole(file, text.getvalue().encode(), sync=True)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}.") from error


def can_append(path: Path, header: Sequence[str]) -> bool:
    """Whether the table is new, or still as `append_rows` began it."""
    if not path.exists():
        return True
    with opened(path) as file:
        return file.readline(1000).rstrip("\n") in ("", ",".join(header))
