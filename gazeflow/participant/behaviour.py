"""A participant over time: saccades, fixations, blinks and head movements, on request."""

import bisect
import math
from typing import Literal, NamedTuple

import numpy as np
from msgspec.structs import astuple

from gazeflow.messages import Head
from gazeflow.participant.renderer import Look, Renderer
from gazeflow.participant.scene import SEATED
from gazeflow.participant.vectors import Floats, Image
from gazeflow.vision.pose import position_mm

_CLOSING_SHARE = 0.3  # of a blink: lids fall faster than they rise
_DRIFT_DEG = 0.08


class Truth(NamedTuple):
    look: Look
    event: Literal["fixation", "saccade", "blink"]  # a blink is lids more than half shut


class _Move(NamedTuple):
    start_s: float
    end_s: float
    source: Floats
    target: Floats


class _Track:
    """A vector that rests, or moves with minimum jerk. A new move cancels what lay after it."""

    def __init__(self, value: Floats) -> None:
        self._moves = [_Move(-math.inf, -math.inf, value, value)]

    def move(self, target: Floats, start_s: float, duration_s: float) -> None:
        move = _Move(start_s, start_s + duration_s, self.at(start_s), target)
        self._moves[self._index(start_s) + 1 :] = [move]

    def moving(self, t_s: float) -> bool:
        return t_s < self._moves[self._index(t_s)].end_s

    def at(self, t_s: float) -> Floats:
        move = self._moves[self._index(t_s)]
        if t_s >= move.end_s:
            return move.target
        s = (t_s - move.start_s) / (move.end_s - move.start_s)
        return move.source + (move.target - move.source) * s**3 * (10 - 15 * s + 6 * s * s)

    def _index(self, t_s: float) -> int:
        return bisect.bisect_right(self._moves, t_s, key=lambda move: move.start_s) - 1


class Participant:
    """Give orders of each kind in the order of their times; ask about any time, in any order."""

    def __init__(self, renderer: Renderer, head: Head = SEATED, seed: int = 0) -> None:
        self.renderer = renderer
        self._seed = seed
        self._gaze = _Track(np.array([0.5, 0.5]))
        self._head = _Track(np.array(astuple(head), float))
        self._closure = _Track(np.zeros(1))
        rng = np.random.default_rng([seed, 6])
        self._drift_hz, self._drift_phase = rng.uniform(0.3, 3, (2, 4)), rng.random((2, 4))

    def look_at(self, x: float, y: float, t_s: float) -> float:
        """Start a saccade at `t_s` to fractions of the screen. Return when it lands."""
        eye_mm = position_mm(Head(*self._head.at(t_s)))
        monitor = self.renderer.scene.monitor
        old, new = (monitor.point_mm(*point) - eye_mm for point in (self._gaze.at(t_s), (x, y)))
        amplitude_deg = math.degrees(math.atan2(math.hypot(*np.cross(old, new)), old @ new))
        duration_s = 0.021 + 0.0022 * amplitude_deg  # the main sequence
        self._gaze.move(np.array([x, y], float), t_s, duration_s)
        return t_s + duration_s

    def blink(self, t_s: float, duration_s: float = 0.3) -> None:
        """Shut the lids, hold them for a fifth of the time, and open them."""
        self._closure.move(np.ones(1), t_s, _CLOSING_SHARE * duration_s)
        self._closure.move(np.zeros(1), t_s + duration_s / 2, duration_s / 2)

    def move_head(self, head: Head, t_s: float, duration_s: float = 0.6) -> None:
        """The eyes stay on their target meanwhile."""
        self._head.move(np.array(astuple(head), float), t_s, duration_s)

    def truth(self, t_s: float) -> Truth:
        head, monitor = Head(*self._head.at(t_s).tolist()), self.renderer.scene.monitor
        drift = np.sin(2 * np.pi * (self._drift_hz * t_s + self._drift_phase)).sum(axis=1) / 2
        drift_mm = drift * math.radians(_DRIFT_DEG) * head.z_mm
        x, y = (self._gaze.at(t_s) + drift_mm / (monitor.width_mm, monitor.height_mm)).tolist()
        look = Look(head, x, y, float(self._closure.at(t_s)[0]))
        if look.closure > 0.5:
            return Truth(look, "blink")
        return Truth(look, "saccade" if self._gaze.moving(t_s) else "fixation")

    def frame(self, t_s: float) -> Image:
        return self.renderer.render(self.truth(t_s).look, abs(hash((self._seed, t_s))))
