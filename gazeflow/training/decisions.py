"""What review decided about each frame, in a table beside the labels."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gazeflow.capture.stored import Entry
from gazeflow.storage import FORMULA_STARTS, write_csv
from gazeflow.tables import read_table
from gazeflow.training.journal import append_rows, can_append

REJECTED, UNDECIDED, APPROVED = -1, 0, 1
WORDS = {REJECTED: "rejected", UNDECIDED: "", APPROVED: "approved"}
VERDICTS = {word: verdict for verdict, word in WORDS.items()}
HEADER = "file", "frame", "decision"


def path_for(labels: Path) -> Path:
    return labels.with_name(f"{labels.stem}.decisions.csv")


def key(name: str, frame: int | None) -> tuple[str, int | None]:
    """Name a frame as the table does, where no spreadsheet may take it for a formula."""
    return f"'{name}" if name.startswith(FORMULA_STARTS) else name, frame


def read(labels: Path, entries: Sequence[Entry]) -> NDArray[np.int8]:
    verdicts = _read(path_for(labels))
    return np.array([verdicts.get(key(e.name, e.frame), UNDECIDED) for e in entries], np.int8)


def record(labels: Path, entries: Iterable[Entry], verdict: int) -> None:
    if not can_append(path := path_for(labels), HEADER):  # a spreadsheet saved it in its own way
        write_csv(path, [HEADER, *((*frame, WORDS[old]) for frame, old in _read(path).items())])
    append_rows(path, HEADER, ((*key(e.name, e.frame), WORDS[verdict]) for e in entries))


def _read(path: Path) -> dict[tuple[str, int | None], int]:
    """Of two rows about the same frame, the later one holds."""
    if not (path.exists() and path.stat().st_size):
        return {}
    table = read_table(path, text=HEADER[::2], numbers=["frame"], required=HEADER[::2])
    frames = table.numbers.get("frame", np.full(len(table), np.nan)).tolist()
    verdicts = {}
    for row, (name, frame) in enumerate(zip(table.text["file"], frames, strict=True)):
        if (word := table.text["decision"][row].lower()) not in VERDICTS:
            raise table.error(row, f"'{word:.40}' is no decision. Write approved or rejected.")
        verdicts[key(name, None if math.isnan(frame) else int(frame))] = VERDICTS[word]
    return verdicts
