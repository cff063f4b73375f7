import numpy as np
import pytest
from closeups import closeup

from gazeflow.pupil.circle import fit_circle
from gazeflow.pupil.detection import PupilSettings, find_pupil


@pytest.mark.parametrize("seed", range(20))
def test_a_pupil_of_any_size_is_found(seed):
    rng = np.random.default_rng(seed)
    truth = rng.uniform(200, 440), rng.uniform(150, 330), 8 * 1.14**seed
    circle = find_pupil(closeup(*truth, seed=seed), PupilSettings())
    np.testing.assert_allclose(circle[:3], truth, atol=1)


@pytest.mark.parametrize("view", [{"aspect": 0.55}, {"lid": 0.15}, {"lid": 0.25}, {"lid": 0.4}])
def test_the_centre_holds_from_the_side_and_under_the_lid(view):
    circle = find_pupil(closeup(**view), PupilSettings())
    np.testing.assert_allclose(circle[:2], (300, 220), atol=2)


@pytest.mark.parametrize(
    "pixels",
    [
        closeup(lid=1),
        np.zeros((480, 640, 3), np.uint8),
        np.zeros((1, 1, 3), np.uint8),
        np.zeros((3, 4000, 3), np.uint8),
        np.random.default_rng(0).integers(0, 255, (480, 640, 3), np.uint8),
    ],
)
def test_no_pupil_is_made_up(pixels):
    assert find_pupil(pixels, PupilSettings()) is None


def test_the_threshold_and_the_inlier_share_can_be_set():
    assert find_pupil(closeup(), PupilSettings(threshold=60)).radius == pytest.approx(20, abs=1)
    assert find_pupil(closeup(), PupilSettings(threshold=8)) is None
    assert find_pupil(closeup(lid=0.4), PupilSettings(min_inliers=0.9)) is None


def test_the_circle_ignores_outliers():
    turns = np.linspace(0, 5, 70)
    points = np.c_[50 + 10 * np.cos(turns), 40 + 10 * np.sin(turns)]
    clutter = np.random.default_rng(0).uniform(-5, 5, (30, 2)) + np.array([50, 40])
    assert fit_circle(np.r_[points, clutter], 100, 0.05) == pytest.approx((50, 40, 10, 0.7))


def test_a_line_is_no_circle():
    assert fit_circle(np.arange(20.0).reshape(10, 2), 100, 0.1) is None
