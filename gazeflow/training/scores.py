"""A trained network's error on left-out frames, by the code that runs live."""

import math
from collections.abc import Callable

import numpy as np
from msgspec import Struct

from gazeflow.calibration import fitting
from gazeflow.calibration.estimator import Estimator
from gazeflow.messages import Estimate
from gazeflow.training.crops import Crops
from gazeflow.training.split import Split, off_screen
from gazeflow.vision.network import GazeNetwork, Network


class Scores(Struct):
    errors: dict[str, float]  # mean distances, as shares of the screen's diagonal
    # The shares of such looks that the in/out output gets right.
    on_screen_right: float | None = None
    off_screen_right: float | None = None


def score(crops: Crops, split: Split, network: Network, in_out: bool) -> Scores:
    """Errors are not of the looks away, as nobody knows just where those land."""
    labels, screen, shipped = crops.labels, crops.labels.screen, GazeNetwork()
    shipped.screen = screen
    own = split.training[~labels.away[split.training]]
    some = np.random.default_rng(0).permutation(own)[: fitting.MAX_SAMPLES]
    profile = fitting.fit([crops.sample(row) for row in some], screen, shipped)
    estimators: dict[str, Callable[..., Estimate]] = {
        "model": Estimator(None, network),
        "shipped_calibrated": Estimator(profile, shipped),
        "shipped": Estimator(None, shipped),
        "centre": lambda *_: Estimate(screen, False, 0.5, 0.5),
    }
    seen = np.array(
        [
            [
                ((e := estimate(s.eyes, s.head)).x, e.y, e.off_screen)
                for estimate in estimators.values()
            ]
            for s in map(crops.sample, split.left_out)
        ]
    )
    targets, size_px = labels.targets[split.left_out], (screen.width_px, screen.height_px)
    off, aimed = off_screen(targets), ~labels.away[split.left_out]
    misses_px = np.linalg.norm((seen[..., :2] - targets[:, None])[aimed] * size_px, axis=2)
    errors = (misses_px.mean(axis=0) / math.hypot(*size_px)).tolist()
    right = seen[:, 0, 2] == off
    shares = (float(right[kind].mean()) if in_out and kind.any() else None for kind in (~off, off))
    return Scores(dict(zip(estimators, errors, strict=True)), *shares)
