"""Find the stretches of a recording that its markers make trials of."""

import math
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from gazeflow.errors import UserError
from gazeflow.recording.folder import read_markers


class Span(NamedTuple):
    name: str
    condition: str | None
    start_s: float
    end_s: float = math.inf


def marked_spans(recording: Path, start: str, end: str | None) -> list[Span]:
    """A trial lasts from a marker that matches `start` to the next that matches either."""
    starts, ends = _pattern(start, "--trial-start"), end and _pattern(end, "--trial-end")
    spans: list[Span] = []
    turns: Counter[str] = Counter()
    for t, text in sorted(read_markers(recording), key=lambda marker: marker[0]):
        ending = ends and ends.search(text)
        beginning = None if ending else starts.search(text)
        if spans and (beginning or ending):
            spans[-1] = spans[-1]._replace(end_s=min(t, spans[-1].end_s))
        if beginning:
            turns[text] += 1
            name = text if turns[text] == 1 else f"{text} ({turns[text]})"
            spans.append(Span(name, beginning.groupdict().get("condition"), t))
    if (start or end) and not spans:
        raise UserError(f"No marker in {recording} begins a trial. Check --trial-start.")
    return spans


def _pattern(text: str, option: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise UserError(f"{option} is not a regular expression: {error}.") from error
