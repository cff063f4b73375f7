"""Filters that take one sample at a time, with uneven times. Their state is a blank record."""

import math

from gazeflow.events.records import Record, Records, layout
from gazeflow.jit import helper

MAX_MEDIAN = 256
MEDIAN = layout("", "count seen", recent=("f8", MAX_MEDIAN), ordered=("f8", MAX_MEDIAN))
ONE_EURO = layout("x y velocity_x velocity_y")
SD_PER_MEDIAN = 1.4826  # a centred normal variable's SD over the median of its size


@helper
def running_median(state: Record, value: float, size: int) -> float:
    """Take in `value`, and return the median of the last `size` values, or of all if fewer."""
    ordered = state.ordered
    while state.count >= min(max(size, 1), MAX_MEDIAN):
        oldest = state.recent[(state.seen - state.count) % MAX_MEDIAN]
        state.count -= 1
        for i in range(state.count):
            ordered[i] = ordered[i] if ordered[i] < oldest else ordered[i + 1]
    state.recent[state.seen % MAX_MEDIAN] = value
    for i in range(state.count):  # inserts without a branch, which noise would make unpredictable
        ordered[i], value = min(ordered[i], value), max(ordered[i], value)
    ordered[state.count] = value
    state.count += 1
    state.seen += 1
    median: float = (ordered[(state.count - 1) // 2] + ordered[state.count // 2]) / 2
    return median


@helper
def low_pass(last: float, value: float, cutoff_hz: float, step_s: float) -> float:
    """Return the next output of a first-order low-pass filter."""
    return last + (value - last) / (1 + 1 / (2 * math.pi * cutoff_hz * step_s))


@helper
def one_euro(
    state: Record, x: float, y: float, step_s: float, cutoff_hz: float, beta: float
) -> None:
    """Move `state.x` and `state.y` towards a point (Casiez, Roussel and Vogel 2012).

    Both axes share one cutoff, which rises by `beta` Hz for each unit a second of speed.
    """
    state.velocity_x = low_pass(state.velocity_x, (x - state.x) / step_s, 1.0, step_s)
    state.velocity_y = low_pass(state.velocity_y, (y - state.y) / step_s, 1.0, step_s)
    cutoff_hz += beta * math.hypot(state.velocity_x, state.velocity_y)
    state.x = low_pass(state.x, x, cutoff_hz, step_s)
    state.y = low_pass(state.y, y, cutoff_hz, step_s)


@helper
def velocity(ring: Records, first: int, last: int, two_tap: bool) -> tuple[float, float, float]:
    """Return deg/s in x and y over samples `first` to `last`, and the filter's gain on noise.

    This is the least-squares slope of `x_deg` and `y_deg` against `t`: for even times, the
    Savitzky-Golay derivative of order 2. With `two_tap`, only the two ends count.
    The length of `ring` is a power of two, and indices wrap.
    """
    wrap = len(ring) - 1
    origin = ring[first & wrap]
    count = sum_t = sum_tt = sum_x = sum_y = sum_tx = sum_ty = 0.0
    for i in range(first, last + 1, last - first if two_tap else 1):
        sample = ring[i & wrap]
        t, x, y = sample.t - origin.t, sample.x_deg - origin.x_deg, sample.y_deg - origin.y_deg
        count += 1
        sum_t += t
        sum_tt += t * t
        sum_x += x
        sum_y += y
        sum_tx += t * x
        sum_ty += t * y
    mean_t = sum_t / count
    weight = 1 / (sum_tt - mean_t * sum_t)
    return (sum_tx - mean_t * sum_x) * weight, (sum_ty - mean_t * sum_y) * weight, math.sqrt(weight)


@helper
def beyond(x: float, y: float, limit_x: float, limit_y: float, floor: float) -> bool:
    """Tell whether a vector leaves an ellipse whose radii are the limits, but at least `floor`."""
    floor = max(floor, 1e-9)
    limit_x, limit_y = max(limit_x, floor), max(limit_y, floor)
    return (x * limit_y) ** 2 + (y * limit_x) ** 2 > (limit_x * limit_y) ** 2
