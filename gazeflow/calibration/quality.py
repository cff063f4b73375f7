"""Accuracy, precision and data loss at known targets, after Holmqvist et al. (2012)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from gazeflow.errors import UserError
from gazeflow.messages import Gaze, Screen


class Watch(NamedTuple):
    """A target, and the unbroken run of samples in which it was watched."""

    target: tuple[float, float]
    samples: list[Gaze]


class Spread(Struct):
    deg: float
    px: float


class Quality(Struct):
    accuracy: Spread  # the mean distance from a sample to its target
    precision_rms: Spread | None  # from one sample to the next; it takes runs of two or more
    precision_sd: Spread | None  # around the samples' own mean
    unsmoothed_rms: Spread | None
    data_loss: float  # the share of samples with no point
    targets: int
    samples: int

    def lines(self) -> list[str]:
        spreads = {
            "Accuracy": self.accuracy,
            "Precision, RMS sample to sample": self.precision_rms,
            "The same before smoothing": self.unsmoothed_rms,
            "Precision, SD": self.precision_sd,
        }
        lines = [f"{name}: {s.deg:.2f} deg, {s.px:.0f} px" for name, s in spreads.items() if s]
        return [*lines, f"Data loss: {self.data_loss:.1%} of {self.samples} samples"]


def assess(watches: Sequence[Watch], screen: Screen) -> Quality:
    runs = [
        np.array([(g.x, g.y) for g in watch.samples], float).reshape(-1, 2) for watch in watches
    ]
    raw = [np.array([(g.raw_x, g.raw_y) for g in w.samples], float).reshape(-1, 2) for w in watches]
    valid = [run[~np.isnan(run[:, 0])] for run in runs]
    errors = [
        (run, np.broadcast_to(w.target, run.shape)) for run, w in zip(valid, watches, strict=True)
    ]
    if not (accuracy := _spread(screen, errors, power=1)):
        raise UserError("No face with open eyes was seen at any target, so nothing was measured.")
    means = [(run, np.broadcast_to(run.mean(0), run.shape)) for run in valid if len(run) > 1]
    count = sum(map(len, runs))
    return Quality(
        accuracy=accuracy,
        precision_rms=_spread(screen, [(run[1:], run[:-1]) for run in runs], power=2),
        precision_sd=_spread(screen, means, power=2),
        unsmoothed_rms=_spread(screen, [(run[1:], run[:-1]) for run in raw], power=2),
        data_loss=1 - sum(map(len, valid)) / count,
        targets=len({watch.target for watch in watches}),
        samples=count,
    )


def _spread(
    screen: Screen, pairs: Sequence[tuple[np.ndarray, np.ndarray]], power: int
) -> Spread | None:
    """Return the mean (power 1) or RMS (power 2) distance between points, where both are known."""
    if not pairs:
        return None
    one, other = (np.concatenate(side) for side in zip(*pairs, strict=True))
    pixels = np.linalg.norm((one - other) * (screen.width_px, screen.height_px), axis=1)
    if not (known := ~np.isnan(pixels)).any():
        return None
    a, b = _rays_mm(screen, one[known]), _rays_mm(screen, other[known])
    degrees = np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b), axis=1), np.vecdot(a, b)))
    return Spread(*(float(np.mean(d**power) ** (1 / power)) for d in (degrees, pixels[known])))


def _rays_mm(screen: Screen, points: np.ndarray) -> np.ndarray:
    """From an eye in front of the screen's centre."""
    on_screen_mm = (points - 0.5) * (screen.width_mm, screen.height_mm)
    return np.column_stack([on_screen_mm, np.full(len(points), screen.distance_mm)])
