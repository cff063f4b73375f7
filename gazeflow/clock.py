"""Relate another clock to `time.perf_counter()`."""

import time
from collections.abc import Callable


def offset_s(read_s: Callable[[], float], tries: int) -> tuple[float, float]:
    """Return how far the other clock is ahead, and the most by which that may be wrong.

    The quickest reading bounds it most tightly (Cristian, 1989).
    """
    readings = []
    for _ in range(tries):
        before_s, other_s, after_s = time.perf_counter(), read_s(), time.perf_counter()
        readings.append((other_s - (before_s + after_s) / 2, (after_s - before_s) / 2))
    return min(readings, key=lambda reading: reading[1])
