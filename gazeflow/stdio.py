"""Keep libraries away from a standard stream."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager


def set_aside(number: int) -> int:
    """Return a private copy of a standard stream, and put the null device in its place.

    On Windows, loading NumPy hangs while a thread waits on standard input, but not on a copy.
    """
    copy, null = os.dup(number), os.open(os.devnull, os.O_RDWR)
    os.dup2(null, number)
    os.close(null)
    return copy


@contextmanager
def stderr_muted() -> Iterator[None]:
    sys.stderr.flush()
    saved = set_aside(2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
