"""Streaming identification of fixations and saccades by velocity threshold (I-VT).

Still samples gather in a *candidate*. Once that has lasted long enough, or is interrupted, it is
either merged into the open fixation, which shows that the movement between them was noise, or it
ends that fixation and confirms the saccade. So nothing announced is ever taken back.
"""

import math

import numpy as np

from gazeflow.events.filters import beyond
from gazeflow.events.motion import FAST, FIRST, GAP, STILL, MotionFilter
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
from gazeflow.jit import kernel

SLACK_S = 1e-6  # so that rounding in the times does not decide a duration that is exactly a limit
BLIND_SAMPLES = 3  # a movement across this many lost samples is the lid, not the eye
STRAY_PERIODS = 2.5  # one stray sample makes two steps, however slow the camera

# One or more samples. Positions are sums.
_CLUSTER = layout("start end x y x_deg y_deg left right top bottom peak_deg_s", "count")
_MOVE = layout("peak_x peak_y", "fast lost", origin=_CLUSTER, path=_CLUSTER, target=_CLUSTER)
_STATE = layout(
    "settled_t patience_s noise_x_deg noise_y_deg",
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
        steps = self._motion.push(samples)
        events = np.empty(3 * len(steps) + 3, EVENT)
        return events[: _classify(self._state, self._settings, steps, events)].copy()

    def finish(self) -> Records:
        """End the stream, and with it any open event."""
        events = self.push(np.array([(math.inf, 0, 0, 0, 0, True)], SAMPLE))
        self.reset()
        return events


@kernel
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
            state.candidate, state.joined = state.here, False
            state.settled_t = step.t + state.blind * settings.settle_s
            continue
        if state.moving and (step.pace == STILL or _turns_back(state.move, settings, step)):
            _stop(state, settings, events)
        if step.pace != STILL:
            _move(state, step)
            if state.fixation.count and step.t - state.move.origin.end > state.patience_s:
                _resolve(state, settings, events)
                _end_fixation(state, events)  # too late for any merge
        elif state.joined:
            _absorb(state.fixation, state.here)
        else:
            _absorb(state.candidate, state.here)
            if _lasted(state.candidate, settings):
                _resolve(state, settings, events)
    made: int = state.made
    return made


@kernel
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


@kernel
def _move(state: Record, step: Record) -> None:
    move = state.move
    if state.moving:
        _absorb(move.path, state.here)
    else:
        state.moving, move.fast, move.lost = True, False, 0
        move.origin, move.path = state.last, state.here
    move.target = state.here
    move.fast |= step.pace == FAST
    move.lost += step.lost
    if state.here.peak_deg_s == move.path.peak_deg_s:
        move.peak_x, move.peak_y = step.velocity_x, step.velocity_y


@kernel
def _turns_back(move: Record, settings: Record, step: Record) -> bool:
    """A saccade ends where the eye stops gaining ground; what follows is its oscillation."""
    onward = step.velocity_x * move.peak_x + step.velocity_y * move.peak_y
    return bool(settings.settle_s and move.fast and onward <= 0)


@kernel
def _stop(state: Record, settings: Record, events: Records) -> None:
    """Judge the movement that has just ended: noise, an oscillation, a drift or a saccade."""
    move, saccade, state.moving = state.move, state.saccade, False
    settling = move.origin.end < state.settled_t
    if not (move.fast or settling or move.target.end - move.origin.end > state.patience_s):
        _absorb(state.fixation if state.joined else state.candidate, move.path)
        return
    if not settling:
        _resolve(state, settings, events)
    if move.fast and not (saccade.fast and saccade.path.peak_deg_s > move.path.peak_deg_s):
        state.blind |= move.lost >= BLIND_SAMPLES
        state.saccade, state.settled_t = move, move.target.end + settings.settle_s
        saccade.fast = not state.blind
    state.candidate, state.joined = state.last, False
    state.candidate.peak_deg_s = 0.0  # that speed was the movement's


@kernel
def _resolve(state: Record, settings: Record, events: Records) -> None:
    """Merge the candidate into the fixation, or else end that and report what came after it."""
    if state.joined:
        return
    if _belongs(state, settings):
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


@kernel
def _belongs(state: Record, settings: Record) -> bool:
    old, new = state.fixation, state.candidate
    if not old.count or new.start - old.end > state.patience_s:
        return False
    doubt = settings.noise_factor * math.sqrt(1 / old.count + 1 / new.count)
    return not beyond(
        new.x_deg / new.count - old.x_deg / old.count,
        new.y_deg / new.count - old.y_deg / old.count,
        doubt * state.noise_x_deg,
        doubt * state.noise_y_deg,
        settings.merge_deg,
    )


@kernel
def _lasted(cluster: Record, settings: Record) -> bool:
    return bool(cluster.end - cluster.start > max(settings.min_fixation_s - SLACK_S, 0.0))


@kernel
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


@kernel
def _end_fixation(state: Record, events: Records) -> None:
    if state.fixation.count:
        _report_fixation(state.fixation, _next_event(state, events, FIXATION_END))
        state.fixation.count = 0


@kernel
def _next_event(state: Record, events: Records, kind: int) -> Record:
    event = events[state.made]
    event.kind = kind
    state.made += 1
    return event


@kernel
def _report_fixation(cluster: Record, event: Record) -> None:
    event.start, event.end = cluster.start, cluster.end
    event.x, event.y = cluster.x / cluster.count, cluster.y / cluster.count
    event.x_deg, event.y_deg = cluster.x_deg / cluster.count, cluster.y_deg / cluster.count
    event.dispersion_deg = cluster.right - cluster.left + cluster.bottom - cluster.top
    event.peak_velocity_deg_s = cluster.peak_deg_s
    event.from_x = event.from_y = event.to_x = event.to_y = event.amplitude_deg = math.nan


@kernel
def _report_saccade(move: Record, event: Record) -> None:
    origin, target = move.origin, move.target
    event.start, event.from_x, event.from_y = origin.end, origin.x, origin.y
    event.end, event.to_x, event.to_y = target.end, target.x, target.y
    event.amplitude_deg = math.hypot(target.x_deg - origin.x_deg, target.y_deg - origin.y_deg)
    event.peak_velocity_deg_s = move.path.peak_deg_s
    event.x = event.y = event.x_deg = event.y_deg = event.dispersion_deg = math.nan
