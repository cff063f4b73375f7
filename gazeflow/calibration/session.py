"""Turn the frames in which a person watched dots and paths into samples to calibrate on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gazeflow.calibration.drift import Point
from gazeflow.calibration.profile import Sample
from gazeflow.messages import Eyes, Face, Gaze, Head

MAX_FRAMES = 6000
MIN_DOT_FRAMES = 4
REACTION_S = 0.25  # no eye is on a new dot sooner
CATCH_UP_S = 0.5  # for the eye to lock on to a moving target
LAGS_S = np.arange(-0.1, 0.5, 0.01)
_AROUND_GAP_S = (0.07, 0.15)  # lids drag the gaze before and after a blink
_BAD_DOT = 0.15  # of the screen


class Seen(NamedTuple):
    t: float
    face: Face | None
    head: Head | None
    eyes: Eyes | None
    gaze: Gaze  # by the old profile, or none: rough, but it moves when the eyes do

    def at(self, target: Point) -> Sample:
        assert self.face and self.head and self.eyes
        return Sample(self.face, self.head, self.eyes, target)


class Session:
    def __init__(self) -> None:
        self._dots: dict[Point, list[Seen]] = {}
        self._paths: list[tuple[list[Seen], np.ndarray]] = []

    def __len__(self) -> int:
        return sum(map(len, [*self._dots.values(), *(frames for frames, _ in self._paths)]))

    def add_dot(self, target: Point, start_s: float, frames: Sequence[Seen]) -> int:
        """Return how many frames can be used. A dot that is shown again replaces the first."""
        frames = _after_flight([seen for seen in _clear(frames) if seen.t >= start_s + REACTION_S])
        if len(frames) < MIN_DOT_FRAMES:
            return 0
        self._dots[target] = frames
        return len(frames)

    def add_path(self, path: np.ndarray, frames: Sequence[Seen]) -> int:
        """`path` has rows of t, x, y. It may also stand still, while the head moves."""
        frames = [seen for seen in _clear(frames) if seen.t >= path[0, 0] + CATCH_UP_S]
        if len(frames) < MIN_DOT_FRAMES:
            return 0
        self._paths.append((frames, path))
        return len(frames)

    def bad_dots(self) -> list[Point]:
        """Return the dots at which the eyes pointed elsewhere than the other dots foretell."""
        seen = {dot: np.median(_points(frames), axis=0) for dot, frames in self._dots.items()}
        bad: list[Point] = []
        while len(seen) > 4 and len(bad) < len(self._dots) // 4:
            dots, points = list(seen), np.array(list(seen.values()))
            trials = [_misses(points, np.array(dots), without=n) for n in range(len(dots))]
            others = [np.sqrt(np.mean(np.delete(miss, n) ** 2)) for n, miss in enumerate(trials)]
            worst = int(np.argmin(others))
            if trials[worst][worst] < max(_BAD_DOT, 4 * others[worst]):
                break
            bad.append(dots[worst])
            del seen[dots[worst]]
        return bad

    def dot_samples(self) -> list[Sample]:
        """Return the last few frames at each dot."""
        return [seen.at(dot) for dot, frames in self._dots.items() for seen in frames[-8:]]

    def lag_s(self) -> float | None:
        """Return how long the frames trail a moving target: the screen, the eye and the camera."""
        moving = [(frames, path) for frames, path in self._paths if np.ptp(path[:, 1:], 0).any()]
        if not moving:
            return None
        points = np.concatenate([_points(frames) for frames, _ in moving])

        def misfit(lag_s: float) -> float:
            targets = np.concatenate([_along(path, frames, lag_s) for frames, path in moving])
            return float(_misses(targets, points).mean())

        return round(float(min(LAGS_S, key=misfit)), 2)

    def samples(self) -> list[Sample]:
        bad, lag_s = self.bad_dots(), self.lag_s() or 0.0
        pairs = [(s, dot) for dot, frames in self._dots.items() if dot not in bad for s in frames]
        for frames, path in self._paths:
            pairs += zip(frames, map(tuple, _along(path, frames, lag_s).tolist()), strict=True)
        return [seen.at(target) for seen, target in pairs]


def _clear(frames: Sequence[Seen]) -> list[Seen]:
    """Leave out blinks and losses of the face, and the frames around them."""
    gaps_s = np.array([seen.t for seen in frames if not seen.gaze.valid])
    before_s, after_s = _AROUND_GAP_S
    return [s for s in frames if not ((gaps_s > s.t - after_s) & (gaps_s < s.t + before_s)).any()]


def _after_flight(frames: list[Seen]) -> list[Seen]:
    """Keep the frames in which the eyes are where they came to rest."""
    if len(frames) < MIN_DOT_FRAMES:
        return []
    points, late = _points(frames), slice(len(frames) // 2, None)
    distances = np.linalg.norm(points - np.median(points[late], axis=0), axis=1)
    near = distances <= max(3 * np.median(distances[late]), 0.05)
    return [seen for seen, keep in zip(frames, near, strict=True) if keep]


def _points(frames: Sequence[Seen]) -> np.ndarray:
    return np.array([(seen.gaze.raw_x, seen.gaze.raw_y) for seen in frames])


def _along(path: np.ndarray, frames: Sequence[Seen], lag_s: float) -> np.ndarray:
    times_s = [seen.t - lag_s for seen in frames]
    return np.column_stack([np.interp(times_s, path[:, 0], path[:, axis]) for axis in (1, 2)])


def _misses(given: np.ndarray, wanted: np.ndarray, without: int | None = None) -> np.ndarray:
    """Return each point's error under the best affine map, fitted to all points but one."""
    rows = np.column_stack([given, np.ones(len(given))])
    used = np.arange(len(rows)) != without
    affine = np.linalg.lstsq(rows[used], wanted[used])[0]
    misses: np.ndarray = np.linalg.norm(rows @ affine - wanted, axis=1)
    return misses
