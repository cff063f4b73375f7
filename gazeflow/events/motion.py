"""The I-VT's first half: from samples to velocities, each graded against the present noise."""

import math

import numpy as np

from gazeflow.events.filters import (
    MEDIAN,
    SD_PER_MEDIAN,
    beyond,
    low_pass,
    running_median,
    velocity,
)
from gazeflow.events.records import Record, Records, as_record, blank, layout
from gazeflow.events.settings import IvtSettings
from gazeflow.jit import helper, lean_kernel

# The step that ends at a sample. `lost` counts the samples without a point that it bridges.
STEP = layout(
    "t x y x_deg y_deg velocity_x velocity_y noise_x_deg noise_y_deg period_s", "pace lost"
)
# Paces. FIRST and GAP open and close a run of samples; ASIDE is part of no fixation or saccade.
FIRST, STILL, SLOW, FAST, GAP, ASIDE = range(6)

RING = 1024
MAX_REACH = RING // 4  # samples on either side of a step
STALL_PERIODS = 4  # a few dropped frames are no gap, however slow the camera
SLOWEST_PERIOD_S = 0.1
NOISE_EVERY_S = 0.015  # closer velocities share their samples, and tell nothing new
NOISE_COUNT = 128
QUIET_DEG_S = 12.0  # the velocity window widens until its noise is this low...
WIDEST_WINDOW_S = 0.05  # ...but not so far that it swallows short fixations

_STATE = layout(
    "last_t period_s window_s noise_t noise_x_deg noise_y_deg velocity_x velocity_y",
    "seen count graded lost",
    median_x=MEDIAN,
    median_y=MEDIAN,
    spread_x=MEDIAN,
    spread_y=MEDIAN,
)


class MotionFilter:
    """Bridges short gaps, takes a median, differentiates, and grades each step's pace."""

    def __init__(self, settings: IvtSettings) -> None:
        self._settings = as_record(**settings.resolved())
        self._ring = np.zeros(RING, STEP)
        self.reset()

    def reset(self) -> None:
        self._state = blank(_STATE)

    def push(self, samples: Records) -> Records:
        """Return the STEP records that these SAMPLE records complete."""
        steps = np.empty(2 * len(samples) + RING, STEP)
        return steps[: _push(self._state, self._settings, self._ring, samples, steps)]


@lean_kernel
def _push(state: Record, settings: Record, ring: Records, samples: Records, steps: Records) -> int:
    made = 0
    for sample in samples:
        if state.seen and not sample.t > state.last_t:
            continue
        stalled = _keep_time(state, settings, sample.t)
        lost = sample.shut or not math.isfinite(sample.x_deg + sample.y_deg)
        state.lost += lost
        unseen_s = sample.t - ring[(state.count - 1) % RING].t
        gap = stalled or sample.shut or (state.lost > 0 and unseen_s > settings.max_gap_s)
        if gap and state.count:
            made = _grade_up_to(state, settings, ring, 0, steps, made)
            steps[made] = ring[(state.count - 1) % RING]
            steps[made].pace = GAP
            made += 1
            state.count = state.graded = state.median_x.count = state.median_y.count = 0
        if not lost:
            half = min(int(settings.median_s / state.period_s / 2 + 0.01), MAX_REACH // 4)
            _admit(state, ring, sample, half)
            made = _grade_up_to(state, settings, ring, half + _reach(state, settings), steps, made)
    return made


@helper
def _keep_time(state: Record, settings: Record, t: float) -> bool:
    """Follow the sampling period, and tell whether the source paused before `t`."""
    step_s, state.last_t = t - state.last_t, t
    state.seen += 1
    if state.seen == 1:
        state.period_s, state.noise_t = SLOWEST_PERIOD_S, t
        return False
    longest_s = STALL_PERIODS * state.period_s
    state.period_s += (min(step_s, longest_s) - state.period_s) / min(state.seen - 1, 32)
    return bool(step_s > max(longest_s, settings.max_gap_s))


@helper
def _admit(state: Record, ring: Records, sample: Record, half: int) -> None:
    """Store a sample, and put the median around it in place of the sample `half` before it."""
    slot = ring[state.count % RING]
    slot.t, slot.x, slot.y = sample.t, sample.x, sample.y
    slot.x_deg, slot.y_deg = sample.x_deg, sample.y_deg
    slot.lost, state.lost = state.lost, 0
    x_deg = running_median(state.median_x, sample.x_deg, 2 * half + 1)
    y_deg = running_median(state.median_y, sample.y_deg, 2 * half + 1)
    if state.median_x.count == 2 * half + 1:
        middle = ring[(state.count - half) % RING]
        middle.x_deg, middle.y_deg = x_deg, y_deg
    state.count += 1


@helper
def _reach(state: Record, settings: Record) -> int:
    """Return how many samples the velocity window takes beyond each end of a step."""
    samples = max(settings.window_s, state.window_s) / state.period_s
    return max(0, min(int(samples / 2 - 0.49), MAX_REACH))


@helper
def _grade_up_to(
    state: Record, settings: Record, ring: Records, lag: int, steps: Records, made: int
) -> int:
    """Grade all but the newest `lag` samples into `steps[made:]`, and return the new `made`."""
    while state.graded < state.count - lag:
        index = state.graded
        step = ring[index % RING]
        step.pace, step.velocity_x, step.velocity_y = FIRST, 0.0, 0.0
        if index:
            reach = _reach(state, settings)
            first, last = max(index - 1 - reach, 0), min(index + reach, state.count - 1)
            step.velocity_x, step.velocity_y, gain = velocity(
                ring, first, last, settings.two_tap > 0
            )
            _grade(state, settings, step, ring[(index - 1) % RING], gain)
        step.noise_x_deg, step.noise_y_deg = state.noise_x_deg, state.noise_y_deg
        step.period_s = state.period_s
        steps[made] = step
        state.graded += 1
        made += 1
    return made


@helper
def _grade(state: Record, settings: Record, step: Record, before: Record, gain: float) -> None:
    if settings.low_pass_hz:
        cutoff_hz, step_s = settings.low_pass_hz, step.t - before.t
        step.velocity_x = low_pass(before.velocity_x, step.velocity_x, cutoff_hz, step_s)
        step.velocity_y = low_pass(before.velocity_y, step.velocity_y, cutoff_hz, step_s)
    if settings.noise_factor and step.t - state.noise_t >= NOISE_EVERY_S:
        _follow_noise(state, step, gain)
    limit_x = settings.noise_factor * gain * state.noise_x_deg
    limit_y = settings.noise_factor * gain * state.noise_y_deg
    x, y = step.velocity_x, step.velocity_y
    if not beyond(x, y, limit_x, limit_y, settings.fixation_deg_s):
        step.pace = STILL
    else:
        step.pace = FAST if beyond(x, y, limit_x, limit_y, settings.saccade_deg_s) else SLOW


@helper
def _follow_noise(state: Record, step: Record, gain: float) -> None:
    """Estimate the noise on position that would explain the median velocity.

    Dividing by the filter's gain keeps the estimate true across uneven times and window changes.
    """
    state.noise_t = step.t
    scale = SD_PER_MEDIAN / gain
    state.noise_x_deg = running_median(state.spread_x, abs(step.velocity_x) * scale, NOISE_COUNT)
    state.noise_y_deg = running_median(state.spread_y, abs(step.velocity_y) * scale, NOISE_COUNT)
    variance = (state.noise_x_deg**2 + state.noise_y_deg**2) / 2
    needed_s = (12 * variance * state.period_s / QUIET_DEG_S**2) ** (1 / 3)
    state.window_s = min(needed_s, WIDEST_WINDOW_S)
