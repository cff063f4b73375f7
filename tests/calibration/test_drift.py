import math

import numpy as np
import pytest

from gazeflow.calibration.drift import Drift
from gazeflow.messages import Head

HEAD = Head(3, -5, 0, 20, 30, 620)


def error_after(hints, wrong_share, drifted, seed):
    """Return the mean error that is left, once a person has clicked about."""
    rng, drift = np.random.default_rng(seed), Drift()

    def mapped(point):
        return (point * (1.15, 0.9) + (0.0, 0.15) if drifted else point).tolist()

    for second in range(hints):
        target = rng.random(2)
        seen = mapped(target + rng.normal(0, 0.02, 2))
        for frame in range(8):
            drift(second + frame / 30, *seen, HEAD)
        claimed = rng.random(2) if rng.random() < wrong_share else target
        drift.hint(tuple(claimed), second + 0.2)
    return np.mean([math.dist(drift(1e6, *mapped(p), HEAD), p) for p in rng.random((50, 2))])


@pytest.mark.parametrize("seed", range(5))
def test_hints_mend_a_drift_even_when_a_third_are_wrong(seed):
    assert error_after(0, 0, True, seed) > 0.11
    assert error_after(40, 0.33, True, seed) < 0.03


@pytest.mark.parametrize("hints", [1, 3, 10, 60])
def test_wrong_hints_alone_do_no_harm(hints):
    assert np.mean([error_after(hints, 1, False, seed) for seed in range(8)]) < 0.01


def test_one_dot_moves_the_gaze_onto_it():
    drift = Drift()
    for frame, x in enumerate([0.9, 0.6, 0.6, 0.6, 0.6]):
        drift(frame, x, 0.4, HEAD)
    drift.correct((0.5, 0.5), 0, 4)
    assert drift(5, 0.3, 0.3, HEAD) == pytest.approx((0.2, 0.4))
