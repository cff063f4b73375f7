import numpy as np
import pytest

from gazeflow.calibration.features import GEOMETRY
from gazeflow.calibration.mapping import Mapping


def person(count, seed, mirrored=False):
    """The ray is noisy, and the features after the geometry know better."""
    rng = np.random.default_rng(seed)
    targets = rng.random((count, 2))
    features = rng.normal(0, 0.01, (count, GEOMETRY + 40))
    features[:, :2] += targets * (-3 if mirrored else 3, 2) + rng.normal(0, 0.08, (count, 2))
    features[:, GEOMETRY:] += 0.2 * targets @ np.random.default_rng(0).normal(size=(2, 40))
    return features.astype(np.float32), targets


def misses(mapping, mirrored=False):
    """Return the mean miss of the fine and of the rough answer."""
    features, targets = person(200, 9, mirrored)
    points = np.array([mapping(row) for row in features]).reshape(-1, 2, 2)
    return np.linalg.norm(points - targets[:, None], axis=2).mean(axis=0)


@pytest.mark.parametrize("mirrored", [False, True])
def test_appearance_improves_on_geometry(mirrored):
    fine, rough = misses(Mapping.fit(*person(100, 1, mirrored)), mirrored)
    assert rough < 0.07
    assert fine < rough / 2


def test_a_quarter_of_wrong_labels_does_little_harm():
    features, targets = person(200, 1)
    clean = misses(Mapping.fit(features, targets))[0]
    targets[:50] = np.random.default_rng(2).random((50, 2))
    assert misses(Mapping.fit(features, targets))[0] < clean + 0.005


def test_one_dot_that_was_not_watched_does_little_harm():
    features, targets = person(13, 1)
    targets[4] = 1 - targets[4].round()
    assert misses(Mapping.fit(features, targets))[0] < 0.04


def test_features_that_never_change_give_a_point_among_the_targets():
    features, targets = person(20, 1)
    x, y, *_ = Mapping.fit(np.ones_like(features), targets)(features[0])
    assert (x, y) == pytest.approx(targets.mean(axis=0), abs=0.15)
