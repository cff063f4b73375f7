"""Saccades by a small network on velocity, after U'n'Eye (Bellet et al. 2019).

The network takes the place of the I-VT's thresholds: it sets each step's pace, and the same code
then makes events of them. It reads an even grid, so one network serves every sampling rate.
"""

from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from gazeflow.events.ivt import IvtDetector
from gazeflow.events.motion import ASIDE, FAST, FIRST, GAP, STEP, STILL
from gazeflow.events.records import Records, joined
from gazeflow.events.settings import IvtSettings
from gazeflow.vision.litert import Runner

# What the network tells apart, and the pace of each. OTHER is an oscillation, or the lid.
FIXATION, SACCADE, PURSUIT, OTHER = range(4)
PACES = np.array([STILL, FAST, ASIDE, ASIDE])
SURE_PURSUIT = 3.0  # log odds against fixation: a tracker's drift must not cost a fixation
CELL_S = 0.002
WINDOW, MARGIN = 8192, 320  # cells; the margin is more than the network sees to either side
SPANS = 1, 5, 15  # cells over which velocity is taken
CHANNELS = 3 * len(SPANS) + 1
LONGEST_STEP_S = 0.3  # a longer gap is cut to this, so that it costs no time
SLOW_DEG_S = 10.0  # velocity is read linearly below this, and by its logarithm above

_NO_RULES = {"noise_factor": 0, "settle_s": 0}  # the network has learnt them


class CnnDetector(IvtDetector):
    """Lags by up to a window, so it is for stored samples. Chunking does not change its events."""

    def __init__(self, settings: IvtSettings) -> None:
        super().__init__(settings)
        for name, value in _NO_RULES.items():
            self._settings[name] = value
        self.reset()

    def reset(self) -> None:
        super().reset()
        self._steps, self._places = np.empty(0, STEP), np.empty(0)
        self._given = 0  # of `_steps`, which stay as the next window's margin
        self._window_start = -MARGIN

    def _paced(self, samples: Records) -> Records:
        new = super()._paced(samples)
        steps = self._steps = joined([self._steps, new])
        if not len(steps):
            return steps
        t = steps["t"][max(len(self._places) - 1, 0) :]
        places = np.r_[self._places[:-1], places_of(t, *self._places[-1:])]
        middles = middles_of(places)
        ended = np.isinf(samples["t"][-1:]).any()
        first = self._given
        while self._given < len(steps) and (ended or places[-1] > self._window_start + WINDOW):
            start = self._window_start
            self._window_start += WINDOW - 2 * MARGIN
            due = slice(self._given, np.searchsorted(middles, self._window_start + MARGIN))
            scores = _scores(features(steps, places, start, WINDOW))[middles[due] - start]
            paces = steps["pace"][due]
            paces[:] = np.where((paces == FIRST) | (paces == GAP), paces, _paces(scores))
            self._given = int(due.stop)
        paced = steps[first : self._given]
        spent = max(int(np.searchsorted(places, self._window_start)) - 2, 0)
        self._steps, self._places, self._given = steps[spent:], places[spent:], self._given - spent
        return paced


def places_of(t: NDArray[np.float64], first: float = 0.0) -> NDArray[np.float64]:
    """Return where these times lie on the grid, in cells."""
    return np.cumsum(np.r_[first, np.minimum(np.diff(t), LONGEST_STEP_S) / CELL_S])


def middles_of(places: NDArray[np.float64]) -> NDArray[np.int64]:
    """Return the cell in the middle of each step, which speaks for it."""
    return np.asarray((places + np.r_[places[:1], places[:-1]]) / 2, np.int64)


def features(
    steps: Records, places: NDArray[np.float64], start: int, cells: int
) -> NDArray[np.float32]:
    """Return (cells, CHANNELS): velocity and speed over each span, and the samples' density."""
    reach = max(SPANS) // 2
    edges = np.arange(start - reach, start + cells + reach + 1.0)
    first, last = np.searchsorted(places, edges[[0, -1]])
    near = slice(max(first - 1, 0), last + 1)
    x_deg, y_deg = (np.interp(edges, places[near], steps[n][near]) for n in ("x_deg", "y_deg"))
    channels = []
    for span in SPANS:
        before, after = (slice(at, at + cells) for at in reach - span // 2 + np.array([0, span]))
        x, y = ((v[after] - v[before]).astype(np.float32) for v in (x_deg, y_deg))
        length = np.sqrt(x * x + y * y) + 1e-9
        speed = np.log1p(length / (span * CELL_S * SLOW_DEG_S)) / 2
        channels += [x * (speed / length), y * (speed / length), speed]
    count = np.interp(edges[reach:-reach], places[near], np.arange(len(places[near])))
    samples_a_cell = np.maximum(np.diff(count), CELL_S / LONGEST_STEP_S, dtype=np.float32)
    return np.stack([*channels, np.log(samples_a_cell) / 2], axis=1, dtype=np.float32)


def _paces(scores: NDArray[np.float32]) -> NDArray[np.int64]:
    kinds = scores.argmax(axis=1)
    kinds[(kinds == PURSUIT) & (scores[:, PURSUIT] < scores[:, FIXATION] + SURE_PURSUIT)] = FIXATION
    return np.asarray(PACES[kinds])


def _scores(inputs: NDArray[np.float32]) -> NDArray[np.float32]:
    network = _network()
    network.inputs[0]().reshape(inputs.shape)[:] = inputs
    return network.run()[0].reshape(WINDOW, len(PACES))


@cache
def _network() -> Runner:
    return Runner(files("gazeflow.models").joinpath("saccades.tflite").read_bytes())
