"""Numbers as each locale spells them in a table."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import polars as pl

MISSING = ["", ".", "-", "na", "n/a", "#n/a", "nan", "null", "none"]
FLAGS = {"valid"}  # columns of numbers that may spell 1 and 0 as words
TRUTHS = {"true": "1", "yes": "1", "false": "0", "no": "0"}
GROUPED = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"  # 1,234 and 1.234 may each be a thousand or so
# Marks that can only group thousands, with the numbers in which that is so.
_SURELY_GROUPED = {
    ",": r"^[-+]?\d{1,3}(,\d{3})+(\.\d+|,\d{3})$",
    r"\.": r"^[-+]?\d{1,3}(\.\d{3})+(,\d+|\.\d{3})$",
    r"[\s'\u2019]": r"^[-+]?\d{1,3}([\s'\u2019]\d{3})+([.,]\d+)?$",
}


class NumberReader:
    """Turns one file's cells into numbers, however they are spelled, unless that is ambiguous."""

    def __init__(self, separator: str, error: Callable[[int, str], Exception]) -> None:
        self.separator, self.error_at_line = separator, error
        self.proven: set[str] = set()  # marks that some cell shows to start decimals

    def sure_mark(self) -> str | None:
        """Return the mark that starts decimals, where no number with it could be in doubt."""
        if "." in self.proven or not (self.proven or self.separator == ";"):
            return "."
        return "," if self.proven and self.separator != "," else None

    def __call__(
        self, columns: dict[str, pl.Series], lines: NDArray[np.int64]
    ) -> dict[str, NDArray[np.float64]]:
        numbers, tidy = {}, dict(columns)
        any_comma = False
        for name, cells in columns.items():
            values = cells.cast(float, strict=False).to_numpy(writable=True)
            odd = np.flatnonzero(~np.isfinite(values) & cells.is_not_null().to_numpy())
            numbers[name] = values
            if not len(odd):
                continue
            spelled = _tidied(cells.gather(odd))
            tidy[name] = cells.clone().scatter(odd, spelled)
            if name in FLAGS:
                spelled = spelled.str.to_lowercase().replace(TRUTHS)
            any_comma |= cells.gather(odd).str.contains(",", literal=True).any()
            values[odd] = spelled.str.replace(",", ".").cast(float, strict=False).to_numpy()
            missing = spelled.str.to_lowercase().is_in(MISSING).to_numpy()
            for row in odd[~np.isfinite(values[odd]) & ~missing][:1].tolist():
                problem = (
                    f"{name} is {cells[row][:40]!r}, which is not a number. "
                    "Write it like 1234.5, or leave the cell empty."
                )
                raise self.error_at_line(lines[row], problem)
        if any_comma or self.separator == ";":
            self._check_marks(tidy, lines)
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
                raise self.error_at_line(lines[row], problem)


def _tidied(cells: pl.Series) -> pl.Series:
    cells = cells.str.strip_chars().str.replace("\N{MINUS SIGN}", "-")
    for mark, number in _SURELY_GROUPED.items():
        if (grouped := cells.str.contains(number)).any():
            cells = cells.str.replace_all(mark, "").zip_with(grouped, cells)
    return cells
