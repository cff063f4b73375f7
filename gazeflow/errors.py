"""The one exception that users see."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(Exception):
    """A problem that the user can mend. The message names the cause and says what to do."""


def suggest(word: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the nearest right spelling of `word`, or else all of them."""
    known = sorted(known)
    if close := get_close_matches(word.lower(), known, n=1):
        return f"Did you mean '{close[0]}'?"
    return f"Choose from: {', '.join(known)}." if known else "There are none."
