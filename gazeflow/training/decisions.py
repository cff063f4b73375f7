"""What review decided about each frame, in a table beside the labels."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gazeflow.capture.stored import Entry
from gazeflow.tables import read_table

REJECTED, UNDECIDED, APPROVED = -1, 0, 1
WORDS = {REJECTED: "rejected", UNDECIDED: "", APPROVED: "approved"}


def path_for(labels: Path) -> Path:
    return labels.with_name(f"{labels.stem}.decisions.csv")


def read(labels: Path, entries: Sequence[Entry]) -> NDArray[np.int8]:
    """Return each entry's verdict. Of two about the same frame, the later one holds."""
    if not (path := path_for(labels)).exists():
        return np.zeros(len(entries), np.int8)
    names = ["file", "decision"]
    table = read_table(path, text=names, numbers=["frame"], required=names)
    frames = table.numbers.get("frame", np.full(len(table), np.nan)).tolist()
    by_word = {word: verdict for verdict, word in WORDS.items()}
    verdicts = {}
    for row, (name, word) in enumerate(zip(*map(table.text.__getitem__, names), strict=True)):
        if word.lower() not in by_word:
            raise table.error(row, f"'{word[:40]}' is no decision. Write approved or rejected.")
        verdicts[name, None if math.isnan(frames[row]) else frames[row]] = by_word[word.lower()]
    return np.array([verdicts.get((e.name, e.frame), UNDECIDED) for e in entries], np.int8)
