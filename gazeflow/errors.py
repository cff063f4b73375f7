"""The one exception that users see. Imports wait, as a client must connect quickly."""

from collections.abc import Iterable


class UserError(Exception):
    """A problem that the user can mend. The message names the cause and says what to do."""


def suggest(word: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the nearest right spelling of `word`, or else all of them."""
    from difflib import get_close_matches

    known = sorted(known)
    by_lower_case = {name.lower(): name for name in known}
    if close := get_close_matches(word.lower(), by_lower_case, n=1):
        return f"Did you mean '{by_lower_case[close[0]]}'?"
    return f"Choose from: {', '.join(known)}." if known else "There are none."


def explain(error: BaseException) -> str:
    """Return an exception in one line, with the innermost place that is not in a library."""
    import sysconfig
    import traceback

    if isinstance(error, UserError):
        return str(error)
    text = f"{type(error).__name__}: {' '.join(str(error).split())}"
    libraries = ("<", sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"))
    frames = traceback.extract_tb(error.__traceback__)[1:]
    places = [frame for frame in frames if not frame.filename.startswith(libraries)] or frames
    return f"{text} ({places[-1].filename}, line {places[-1].lineno})" if places else text
