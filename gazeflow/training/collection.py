"""One sitting's frames and labels, saved target by target."""

import os
import re
from collections.abc import Sequence
from datetime import datetime
from itertools import count
from pathlib import Path

from gazeflow.errors import UserError
from gazeflow.storage import replacing
from gazeflow.tables import read_table
from gazeflow.training.journal import append_rows, can_append
from gazeflow.training.plan import Point, Step, Task, plan

HEADER = "file", "x", "y", "subject", "sitting", "task", "step", "screen"
_NAME = r"\w([\w .-]{0,62}\w)?"  # safe as a folder's name, and in a spreadsheet


def check(table: Path, subject: str, sitting: str | None) -> None:
    """Refuse what would fail once the person is seated."""
    for name in (subject, sitting):
        if name is not None and not re.fullmatch(_NAME, name):
            raise UserError(
                f"'{name:.80}' cannot name a subject or sitting. Use up to 64 letters and digits,"
                " with any of _ - . and spaces between them."
            )
    if not can_append(table, HEADER):
        raise UserError(
            f"{table} exists, but does not start with {','.join(HEADER)}, so nothing can be added"
            " to it. Name another file with -o."
        )
    home = next(folder for folder in table.absolute().parents if folder.exists())
    if not (home.is_dir() and os.access(table if table.exists() else home, os.W_OK)):
        raise UserError(f"Cannot write {table}. Name another place with -o.")


def count_frames(table: Path) -> int:
    return len(read_table(table, text=["file"])) if _begun(table) else 0


def _begun(table: Path) -> bool:
    return table.exists() and table.stat().st_size > 0


class Collection:
    """Without a name for the sitting, it resumes the subject's last, or starts the next."""

    def __init__(
        self,
        table: Path,
        subject: str,
        sitting: str | None,
        tasks: Sequence[tuple[Task, int]],
        screen_px: tuple[int, int],
    ) -> None:
        check(table, subject, sitting)
        self.table = table
        self._subject, self._screen_px = subject, screen_px
        self._screen = "x".join(map(str, screen_px))
        done = self._steps_done()
        if sitting is None:
            sitting = next(reversed(done), None)
            if sitting is None or plan(tasks, "")[-1].name in done[sitting]:
                sitting = next(name for name in map(str, count(1)) if name not in done)
        self.sitting, steps = sitting, plan(tasks, f"{subject} {sitting}")
        self.total = len(steps)
        self.left = {step.name: step for step in steps if step.name not in done.get(sitting, ())}

    def step(self, name: str) -> Step:
        if name not in self.left:
            raise UserError(f"'{name:.80}' is no step that this sitting still needs.")
        return self.left[name]

    def add(self, step: Step, shots: Sequence[tuple[bytes, Point]]) -> None:
        """Save JPEGs, then their rows, so that no row ever lacks its picture."""
        if not shots:
            return
        folder = Path(f"{self.table.stem}-frames", self._subject, self.sitting)
        stamp, rows = f"{datetime.now():%Y%m%d-%H%M%S}-{step.name}", []
        notes = self._subject, self.sitting, step.task, step.name, self._screen
        for n, (jpeg, target) in enumerate(shots):
            name = folder / f"{stamp}-{n:03}.jpg"
            with replacing(self.table.parent / name, private=True) as file:
                file.write(jpeg)
            x, y = (f"{a * b:.1f}" for a, b in zip(target, self._screen_px, strict=True))
            rows.append((f"./{name.as_posix()}", x, y, *notes))  # never a formula, with ./
        append_rows(self.table, HEADER, rows)
        del self.left[step.name]

    def _steps_done(self) -> dict[str, set[str]]:
        """Of each of the subject's sittings."""
        done: dict[str, set[str]] = {}
        if not _begun(self.table):
            return done
        names = "subject", "sitting", "step", "screen"
        text = read_table(self.table, text=names).text
        for subject, sitting, step, screen in zip(*(text[name] for name in names), strict=True):
            if screen and screen != self._screen:
                raise UserError(
                    f"{self.table} is for a screen of {screen} pixels, and this one has"
                    f" {self._screen}. Use that screen, or name another file with -o."
                )
            if subject == self._subject and re.fullmatch(_NAME, sitting):
                done.setdefault(sitting, set()).add(step)
        return done
