"""Keep a calibration true as it runs, from hints of where the person looked.

A small Bayesian regression learns the mapping's error from the gaze point and the head's pose. Any
hint may be wrong, so each counts by how well the prior and the other hints foretell it.
"""

from collections import deque
from operator import mul
from statistics import median

import numpy as np

from gazeflow.errors import UserError
from gazeflow.messages import Head
from gazeflow.vision.pose import movement

MEMORY_FRAMES = 1200
MAX_HINTS = 200
HINT_WINDOW_S = (-0.25, 0.05)  # the eyes arrive before a click, and may leave right after it

# Standard deviations in fractions of the screen: of a true hint, and of each term's weight.
_NOISE = 0.04
_PRIOR = np.array([0.06, 0.12, 0.12, 0.08, 0.08, 0.08, *[0.04] * 6])
_HALF_LIFE_HINTS = 50

Point = tuple[float, float]


class Drift:
    def __init__(self, shift: Point = (0.0, 0.0)) -> None:
        self.shift = shift
        self._recent: deque[tuple[float, float, float, Head]] = deque(maxlen=MEMORY_FRAMES)
        self._hints: deque[tuple[list[float], Point]] = deque(maxlen=MAX_HINTS)
        self._weights: list[list[float]] = []

    def __call__(self, t_s: float, x: float, y: float, head: Head) -> Point:
        """Return the mapping's point, corrected."""
        self._recent.append((t_s, x, y, head))
        dx, dy = self.shift
        if not self._weights:
            return x + dx, y + dy
        terms = _terms(x, y, head)
        more_x, more_y = (sum(map(mul, weights, terms)) for weights in self._weights)
        return x + dx + more_x, y + dy + more_y

    def correct(self, target: Point, start_s: float, end_s: float) -> None:
        """Move the gaze onto a dot that was surely watched. It replaces all earlier hints."""
        x, y, _ = self._typical(start_s, end_s)
        self.shift, self._weights = (target[0] - x, target[1] - y), []
        self._hints.clear()

    def hint(self, target: Point, t_s: float) -> float:
        """Return how far this hint is believed, from 0 to 1."""
        x, y, head = self._typical(t_s + HINT_WINDOW_S[0], t_s + HINT_WINDOW_S[1])
        error = target[0] - x - self.shift[0], target[1] - y - self.shift[1]
        self._hints.append((_terms(x, y, head), error))
        terms, errors = map(np.array, zip(*self._hints, strict=True))
        weights, belief = _fit(terms * _PRIOR / _NOISE, errors / _NOISE)
        self._weights = (weights.T * _PRIOR).tolist()
        return float(belief[-1])

    def _typical(self, start_s: float, end_s: float) -> tuple[float, float, Head]:
        frames = [frame[1:] for frame in self._recent if start_s <= frame[0] <= end_s]
        if not frames:
            raise UserError(
                "No face was seen at that time. Give a time of the last few seconds, on the clock"
                " of `t`."
            )
        xs, ys, heads = zip(*frames, strict=True)
        return median(xs), median(ys), heads[len(heads) // 2]


def _terms(x: float, y: float, head: Head) -> list[float]:
    x, y = min(max(x - 0.5, -0.6), 0.6), min(max(y - 0.5, -0.6), 0.6)
    return [1.0, x, y, x * x, x * y, y * y, *movement(head)]


def _fit(terms: np.ndarray, errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """With the prior and the noise both 1, return the weights, and the belief in each hint."""
    freshness = 0.5 ** (np.arange(len(terms))[::-1] / _HALF_LIFE_HINTS)
    belief, true_share = np.zeros(len(terms)), 0.5
    for _ in range(12):
        counts = belief * freshness
        spread = np.linalg.inv(np.eye(terms.shape[1]) + (terms.T * counts) @ terms)
        weights = spread @ (terms.T * counts) @ errors
        # Leave each hint out, so that none vouches for itself.
        doubt = np.vecdot(terms @ spread, terms)
        rest = 1 - doubt * counts
        missed, variance = (errors - terms @ weights) / rest[:, None], 1 + doubt / rest
        density = np.exp(-np.vecdot(missed, missed) / 2 / variance) / (2 * np.pi * variance)
        odds = density / _NOISE**2 * true_share / (1 - true_share)  # a wrong hint is anywhere
        belief = (belief + odds / (1 + odds)) / 2
        true_share = (belief.sum() + 1) / (len(belief) + 3)
    # A lone hint proves little, and nor do the few of many that agree by chance.
    trust = np.clip(belief.sum() / 2 - 0.5, 0, 1) * np.clip(4 * true_share - 0.8, 0, 1)
    return weights * trust, belief * trust
