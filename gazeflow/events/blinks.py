"""Blinks from the eye aspect ratio (EAR), judged against the person's own, so on any scale.

Looking down, narrow eyes and a smile lower the lid too, so depth alone cannot tell a blink. A *dip*
is a blink if it is sudden and deep, and the lid soon comes back; or if the eyes plainly shut.
"""

import math

import numpy as np
from numpy.typing import NDArray

from gazeflow.events.filters import MAX_MEDIAN, MEDIAN, running_median
from gazeflow.events.records import Record, Records, as_record, blank, layout
from gazeflow.events.settings import BlinkSettings
from gazeflow.jit import helper, lean_kernel

SPAN = layout("start end")  # one record with a NaN `end` announces a blink, and a second closes it

LEVEL_EVERY_S = 0.03  # faster trackers add nothing to the two levels
RECENT_COUNT = 9  # about 0.3 s: the lid just before a dip. The usual level takes about 8 s.
DIP_SHARE = 2 / 3  # of a blink's depth: enough to drag the gaze, so the gate closes here
OPEN_SHARE = 0.9  # of the recent level
SHUT_SHARE, UNSHUT_SHARE = 0.35, 0.45  # of the usual level, with hysteresis
CLOSING_S = 0.12  # a blink is deep by then; a slower lid is following the eye
GATE_S = 0.5  # a lid that is low but not shut holds back gaze no longer than this
MAX_LOSS_S = 0.5  # after this long without eyes, they may be another person's

_STATE = layout(
    "last_t last_ear level_t recent_ear usual_ear start dip_t trough_ear unshut_t",
    "dipping shut announced made",
    recent=MEDIAN,
    usual=MEDIAN,
)


class BlinkDetector:
    """Gives the same result however the samples are chunked."""

    def __init__(self, settings: BlinkSettings) -> None:
        self._settings = as_record(
            depth=settings.blink_depth, longest_s=settings.max_blink_s, shut_ear=settings.shut_ear
        )
        self.reset()

    def reset(self) -> None:
        self._state = blank(_STATE)

    def push(
        self, t: NDArray[np.float64], ear: NDArray[np.float64]
    ) -> tuple[NDArray[np.bool_], Records]:
        """Return which samples' gaze the lid spoils, and SPAN records. NaN is no face."""
        gated, blinks = np.zeros(len(t), bool), np.empty(3 * len(t), SPAN)
        return gated, blinks[: _push(self._state, self._settings, t, ear, gated, blinks)]

    def finish(self) -> Records:
        """End the stream, and with it any open blink."""
        _, blinks = self.push(np.array([math.inf]), np.array([math.nan]))
        self.reset()
        return blinks


@lean_kernel
def _push(
    state: Record,
    settings: Record,
    times: NDArray[np.float64],
    ears: NDArray[np.float64],
    gated: NDArray[np.bool_],
    blinks: Records,
) -> int:
    state.made = 0
    for i in range(len(times)):
        t, ear = times[i], ears[i]
        if t - state.last_t > MAX_LOSS_S:
            _end_dip(state, state.last_t, blinks)
            state.recent.count = state.usual.count = state.shut = 0
        if not math.isfinite(ear):
            continue
        share = UNSHUT_SHARE if state.shut else SHUT_SHARE
        state.unshut_t = t if state.shut else state.unshut_t
        state.shut = ear < (share * state.usual_ear if state.usual.count else settings.shut_ear)
        sinks = state.recent.count and ear < (1 - DIP_SHARE * settings.depth) * state.recent_ear
        if not state.dipping and (sinks or state.shut):
            state.dipping, state.dip_t, state.trough_ear = True, t, ear
            state.start = max(state.last_t, t - CLOSING_S) if state.recent.count else t
        if state.dipping:
            _follow_dip(state, settings, t, ear, blinks)
        if not state.dipping:
            _follow_levels(state, t, ear)
        gated[i] = state.shut or (state.dipping and t - state.dip_t < GATE_S)
        state.last_t, state.last_ear = t, ear
    made: int = state.made
    return made


@helper
def _follow_dip(state: Record, settings: Record, t: float, ear: float, blinks: Records) -> None:
    state.trough_ear = min(state.trough_ear, ear)
    if state.shut:
        _announce(state, blinks)
        return
    before = state.recent_ear if state.recent.count else ear
    deep = state.trough_ear < (1 - settings.depth) * before
    half_back = ear >= (state.trough_ear + before) / 2 and ear <= state.last_ear
    if half_back or ear >= OPEN_SHARE * before:
        if deep:
            _announce(state, blinks)
        _end_dip(state, min(t, max(state.dip_t + GATE_S, state.unshut_t)), blinks)
    elif t - state.dip_t > (settings.longest_s if deep else CLOSING_S):
        _end_dip(state, max(state.unshut_t, state.start), blinks)
    if not state.dipping and ear < (1 - DIP_SHARE * settings.depth) * before:
        state.recent.count = 0  # the lid has come to rest lower


@helper
def _follow_levels(state: Record, t: float, ear: float) -> None:
    if not state.recent.count or t - state.level_t >= LEVEL_EVERY_S:
        state.level_t = t
        state.recent_ear = running_median(state.recent, ear, RECENT_COUNT)
        state.usual_ear = running_median(state.usual, ear, MAX_MEDIAN)


@helper
def _announce(state: Record, blinks: Records) -> None:
    if not state.announced:
        state.announced = True
        _report(state, math.nan, blinks)


@helper
def _end_dip(state: Record, t: float, blinks: Records) -> None:
    if state.announced:
        _report(state, t, blinks)
    state.dipping = state.announced = False


@helper
def _report(state: Record, end: float, blinks: Records) -> None:
    blink = blinks[state.made]
    blink.start, blink.end = state.start, end
    state.made += 1
