"""Streaming identification of fixations and saccades by velocity threshold (I-VT).

Still samples gather in a *candidate*. Once that has lasted long enough, or is interrupted, it is
either merged into the open fixation, which shows that the movement between them was noise, or it
ends that fixation and confirms the saccade. So nothing announced is ever taken back.
"""

import math

import numpy as np

from gazeflow.events.filters import beyond
from gazeflow.events.motion import ASIDE, FAST, FIRST, GAP, STILL, MotionFilter
from gazeflow.events.records import (
    EVENT,
    FIXATION_END,
    FIXATION_START,
    SACCADE,
    SAMPLE,
    Record,
    Records,
    as_record,
    blank,
    layout,
)
from gazeflow.events.settings import IvtSettings
from gazeflow.jit import helper, lean_kernel

SLACK_S = 1e-6  # so that rounding in the times does not decide a duration that is exactly a limit
BLIND_SAMPLES = 3  # a movement across this many lost samples is the lid, not the eye
LEAP_DEG = 1.0  # the fovea's radius: a smaller shift must show in the velocity
JUMP_DEG = 0.5  # a movement this long is a saccade, however brief
DRAG_DEG = 0.2  # after a blink, a point that strays this far is still dragged by the lid
SURE_SD = 3.0
SWING_SHARE = 0.6  # of `settle_s`: the eye swings at least this long after a saccade...
FULL_SWING_DEG_S = 250.0  # ...that peaks this high, and less after a slower one
SWING_TAIL_S = 0.005  # a swing dies away below the threshold
STRAY_PERIODS = 2.5  # one stray sample makes two steps, however slow the camera

# One or more samples. Positions are sums.
_CLUSTER = layout("start end x y x_deg y_deg left right top bottom peak_deg_s", "count")
_MOVE = layout("peak_x peak_y", "fast lost", origin=_CLUSTER, path=_CLUSTER, target=_CLUSTER)
_STATE = layout(
    "settled_t swing_t patience_s noise_x_deg noise_y_deg",
    "moving joined blind made",  # joined: the candidate became the fixation; blind: since a gap
    last=_CLUSTER,
    here=_CLUSTER,
    fixation=_CLUSTER,  # announced, and not yet ended
    candidate=_CLUSTER,
    move=_MOVE,  # the movement under way
    saccade=_MOVE,  # awaits confirmation while its `fast` is set
)


class IvtDetector:
    """Gives the same EVENT records, in order of time, however the samples are chunked."""

    def __init__(self, settings: IvtSettings) -> None:
        self._motion = MotionFilter(settings)
        self._settings = as_record(**settings.resolved())
        self._state = blank(_STATE)

    def reset(self) -> None:
        self._motion.reset()
        self._state = blank(_STATE)

    def push(self, samples: Records) -> Records:
        """Take SAMPLE records. NaN is no point; a time that does not advance is ignored."""
        steps = self._paced(samples)
        events = np.empty(3 * len(steps) + 3, EVENT)
        return events[: _classify(self._state, self._settings, steps, events)].copy()

    def finish(self) -> Records:
        """End the stream, and with it any open event."""
        events = self.push(np.array([(math.inf, 0, 0, 0, 0, True)], SAMPLE))
        self.reset()
        return events

    def _paced(self, samples: Records) -> Records:
        return self._motion.push(samples)


@lean_kernel
def _classify(state: Record, settings: Record, steps: Records, events: Records) -> int:
    state.made = 0
    for step in steps:
        if step.pace == GAP:
            # A movement that runs into a gap, or out of one, is the lid's drag and no saccade.
            if state.candidate.end >= state.settled_t:
                _resolve(state, settings, events)
            _end_fixation(state, events)
            state.moving, state.blind, state.saccade.fast = False, True, False
            continue
        _take(state, settings, step)
        if step.pace == FIRST:
            state.candidate, state.joined, state.swing_t = state.here, False, step.t
            state.settled_t = step.t + state.blind * settings.settle_s
            continue
        pace = FAST if _has_leapt(state, settings, step) else step.pace
        if state.moving and (pace in (STILL, ASIDE) or _turns_back(state.move, settings, step)):
            _stop(state, settings, events)
        if pace == ASIDE:
            state.candidate, state.joined, state.blind = state.here, False, False
            continue
        if pace == STILL:
            _rest(state, settings, events)
            continue
        _move(state, step, pace)
        if state.fixation.count and step.t - state.move.origin.end > state.patience_s:
            _resolve(state, settings, events)
            _end_fixation(state, events)  # too late for any merge
    made: int = state.made
    return made


@helper
def _take(state: Record, settings: Record, step: Record) -> None:
    state.last = state.here
    here = state.here
    here.count, here.x, here.y = 1, step.x, step.y
    here.start = here.end = step.t
    here.x_deg = here.left = here.right = step.x_deg
    here.y_deg = here.top = here.bottom = step.y_deg
    here.peak_deg_s = math.sqrt(step.velocity_x**2 + step.velocity_y**2)
    state.noise_x_deg, state.noise_y_deg = step.noise_x_deg, step.noise_y_deg
    state.patience_s = settings.merge_s + SLACK_S
    if settings.noise_factor:
        state.patience_s = max(state.patience_s, STRAY_PERIODS * step.period_s)


@helper
def _has_leapt(state: Record, settings: Record, step: Record) -> bool:
    """At low rates a saccade fits in one step, where noise can hide it. The centroid shows it."""
    return bool(
        settings.noise_factor
        and step.period_s > settings.min_saccade_s
        and state.joined
        and state.fixation.count
        and not (state.moving and state.move.fast)
        and _apart(state, state.fixation, state.here, SURE_SD, LEAP_DEG)
    )


@helper
def _rest(state: Record, settings: Record, events: Records) -> None:
    here, candidate = state.here, state.candidate
    dragged = (
        state.blind and settings.settle_s and _apart(state, candidate, here, SURE_SD, DRAG_DEG)
    )
    if state.joined:
        _absorb(state.fixation, here)
    elif dragged or here.end < state.swing_t:  # the eye is also still at a swing's turning point
        state.candidate = here
    else:
        _absorb(candidate, here)
        if _lasted(candidate, settings):
            _resolve(state, settings, events)


@helper
def _move(state: Record, step: Record, pace: int) -> None:
    move = state.move
    if state.moving:
        _absorb(move.path, state.here)
    else:
        state.moving, move.fast, move.lost = True, False, 0
        move.origin, move.path = state.last, state.here
    move.target = state.here
    move.fast |= pace == FAST
    move.lost += step.lost
    if state.here.peak_deg_s == move.path.peak_deg_s:
        move.peak_x, move.peak_y = step.velocity_x, step.velocity_y


@helper
def _turns_back(move: Record, settings: Record, step: Record) -> bool:
    """A saccade ends where the eye stops gaining ground; what follows is its oscillation."""
    onward = step.velocity_x * move.peak_x + step.velocity_y * move.peak_y
    return bool(settings.settle_s and move.fast and onward <= 0)


@helper
def _stop(state: Record, settings: Record, events: Records) -> None:
    """Judge the movement that has just ended: noise, an oscillation, a drift or a saccade."""
    move, saccade, state.moving = state.move, state.saccade, False
    settling = move.origin.end < state.settled_t
    duration_s = move.target.end - move.origin.end
    if duration_s < settings.min_saccade_s - SLACK_S:
        move.fast &= _apart(state, move.origin, move.target, SURE_SD, JUMP_DEG)
    if not (move.fast or settling or duration_s > state.patience_s):
        _absorb(state.fixation if state.joined else state.candidate, move.path)
        return
    if not settling:
        _resolve(state, settings, events)
    if move.fast and not (saccade.fast and saccade.path.peak_deg_s > move.path.peak_deg_s):
        state.blind |= move.lost >= BLIND_SAMPLES
        state.saccade, state.settled_t = move, move.target.end + settings.settle_s
        saccade.fast = not state.blind
        swing = SWING_SHARE * min(move.path.peak_deg_s / FULL_SWING_DEG_S, 1.0)
        state.swing_t = move.target.end + swing * settings.settle_s
    state.candidate, state.joined = state.last, False
    if settling and settings.settle_s:
        state.swing_t = max(state.swing_t, move.target.end + SWING_TAIL_S)
    state.candidate.peak_deg_s = 0.0  # that speed was the movement's


@helper
def _resolve(state: Record, settings: Record, events: Records) -> None:
    """Merge the candidate into the fixation, or else end that and report what came after it."""
    if state.joined:
        return
    fixation, candidate = state.fixation, state.candidate
    if (
        fixation.count
        and candidate.start - fixation.end <= state.patience_s
        and not _apart(state, fixation, candidate, settings.noise_factor, settings.merge_deg)
    ):
        _absorb(state.fixation, state.candidate)
    else:
        _end_fixation(state, events)
        if state.saccade.fast:
            _report_saccade(state.saccade, _next_event(state, events, SACCADE))
        if _lasted(state.candidate, settings):
            state.fixation = state.candidate
            _report_fixation(state.fixation, _next_event(state, events, FIXATION_START))
    state.saccade.fast, state.settled_t = False, -math.inf
    if state.fixation.count:
        state.joined, state.blind = True, False


@helper
def _apart(state: Record, one: Record, other: Record, factor: float, floor_deg: float) -> bool:
    """Tell whether two centroids differ by over `factor` standard errors, and over `floor_deg`."""
    doubt = factor * math.sqrt(1 / one.count + 1 / other.count)
    return beyond(
        one.x_deg / one.count - other.x_deg / other.count,
        one.y_deg / one.count - other.y_deg / other.count,
        doubt * state.noise_x_deg,
        doubt * state.noise_y_deg,
        floor_deg,
    )


@helper
def _lasted(cluster: Record, settings: Record) -> bool:
    return bool(cluster.end - cluster.start > max(settings.min_fixation_s - SLACK_S, 0.0))


@helper
def _absorb(into: Record, later: Record) -> None:
    into.end = later.end
    into.count += later.count
    into.x += later.x
    into.y += later.y
    into.x_deg += later.x_deg
    into.y_deg += later.y_deg
    into.left, into.right = min(into.left, later.left), max(into.right, later.right)
    into.top, into.bottom = min(into.top, later.top), max(into.bottom, later.bottom)
    into.peak_deg_s = max(into.peak_deg_s, later.peak_deg_s)


@helper
def _end_fixation(state: Record, events: Records) -> None:
    if state.fixation.count:
        _report_fixation(state.fixation, _next_event(state, events, FIXATION_END))
        state.fixation.count = 0


@helper
def _next_event(state: Record, events: Records, kind: int) -> Record:
    event = events[state.made]
    event.kind = kind
    state.made += 1
    return event


@helper
def _report_fixation(cluster: Record, event: Record) -> None:
    event.start, event.end = cluster.start, cluster.end
    event.x, event.y = cluster.x / cluster.count, cluster.y / cluster.count
    event.x_deg, event.y_deg = cluster.x_deg / cluster.count, cluster.y_deg / cluster.count
    event.dispersion_deg = cluster.right - cluster.left + cluster.bottom - cluster.top
    event.peak_velocity_deg_s = cluster.peak_deg_s
    event.from_x = event.from_y = event.to_x = event.to_y = event.amplitude_deg = math.nan


@helper
def _report_saccade(move: Record, event: Record) -> None:
    origin, target = move.origin, move.target
    event.start, event.from_x, event.from_y = origin.end, origin.x, origin.y
    event.end, event.to_x, event.to_y = target.end, target.x, target.y
    event.amplitude_deg = math.hypot(target.x_deg - origin.x_deg, target.y_deg - origin.y_deg)
    event.peak_velocity_deg_s = move.path.peak_deg_s
    event.x = event.y = event.x_deg = event.y_deg = event.dispersion_deg = math.nan
