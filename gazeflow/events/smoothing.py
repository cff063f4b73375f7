"""A steady gaze point for pointing, which still jumps with every saccade."""

import math

from gazeflow.events.filters import (
    MEDIAN,
    ONE_EURO,
    SD_PER_MEDIAN,
    beyond,
    one_euro,
    running_median,
)
from gazeflow.events.records import Record, blank, layout
from gazeflow.jit import helper, lean_kernel

NOISE_COUNT = 64
LEAP_SD = 3.5
LEAST_LEAP_DEG = 0.5
MAX_PAUSE_S = 0.25

_STATE = layout(
    "t x_deg y_deg noise_x_deg noise_y_deg",
    "count",
    euro=ONE_EURO,
    steps_x=MEDIAN,
    steps_y=MEDIAN,
)


class Smoother:
    """A One Euro filter that starts afresh when the point leaps further than noise explains.

    At a webcam's noise, no `beta` alone both holds a fixation still and keeps up with a saccade.
    """

    def __init__(self, cutoff_hz: float, beta: float) -> None:
        self._tuning = float(cutoff_hz), float(beta)
        self.reset()

    def reset(self) -> None:
        self._state = blank(_STATE)

    def __call__(self, t: float, x_deg: float, y_deg: float) -> tuple[float, float] | None:
        """Return the smoothed point, or None where the point itself stands."""
        smoothed, x_deg, y_deg = _smooth(self._state, float(t), x_deg, y_deg, *self._tuning)
        return (x_deg, y_deg) if smoothed else None


@lean_kernel
def _smooth(
    state: Record, t: float, x_deg: float, y_deg: float, cutoff_hz: float, beta: float
) -> tuple[bool, float, float]:
    euro, step_s = state.euro, t - state.t
    follows = state.count > 0 and 0 < step_s <= MAX_PAUSE_S
    limit_x, limit_y = LEAP_SD * state.noise_x_deg, LEAP_SD * state.noise_y_deg
    if follows and not beyond(x_deg - euro.x, y_deg - euro.y, limit_x, limit_y, LEAST_LEAP_DEG):
        state.count += 1
        one_euro(euro, x_deg, y_deg, step_s, _mean_cutoff_hz(state, step_s, cutoff_hz), beta)
    else:
        state.count = 1
        euro.x, euro.y, euro.velocity_x, euro.velocity_y = x_deg, y_deg, 0.0, 0.0
    if follows:
        scale = SD_PER_MEDIAN / math.sqrt(2)  # a step holds the noise of two samples
        step_x, step_y = abs(x_deg - state.x_deg), abs(y_deg - state.y_deg)
        state.noise_x_deg = scale * running_median(state.steps_x, step_x, NOISE_COUNT)
        state.noise_y_deg = scale * running_median(state.steps_y, step_y, NOISE_COUNT)
    state.t, state.x_deg, state.y_deg = t, x_deg, y_deg
    return state.count > 1, euro.x, euro.y


@helper
def _mean_cutoff_hz(state: Record, step_s: float, least_hz: float) -> float:
    """Just after a leap, weigh all samples since alike: the first may be from mid-saccade."""
    return float(max(least_hz, 1 / (2 * math.pi * step_s * (state.count - 1))))
