"""On a rendered person. A twentieth of the screen's width is 2.5°."""

import math

import numpy as np
import pytest
import sitting

from gazeflow.calibration.estimator import Estimator, onto_screen
from gazeflow.messages import Screen


@pytest.fixture(scope="module")
def estimator():
    return Estimator(sitting.profile())


def look(estimator, x=0.5, y=0.5, **pose):
    sample = sitting.sample(x, y, **pose)
    return estimator(sample.eyes, sample.head)


def error_deg(estimator, **pose):
    screen, misses_mm = Screen(), []
    for x, y in sitting.FRESH:
        seen = look(estimator, x, y, **pose)
        misses_mm.append(
            math.hypot((seen.x - x) * screen.width_mm, (seen.y - y) * screen.height_mm)
        )
    return math.degrees(np.mean(misses_mm) / screen.distance_mm)


def test_calibrated_gaze_lands_on_fresh_targets(estimator):
    assert error_deg(estimator) < 1.5


def test_it_survives_a_move_of_the_head(estimator):
    assert error_deg(estimator, yaw_deg=-15, x_mm=80, z_mm=540) < 3


def test_without_a_profile_gaze_is_rough_and_says_so(estimator):
    rough = Estimator(None)
    assert error_deg(rough) < 8
    assert not look(rough).calibrated
    assert look(rough).confidence < look(estimator).confidence / 2


def test_confidence_falls_as_the_head_leaves_the_calibrated_range(estimator):
    near, far, farther = (look(estimator, x_mm=x_mm).confidence for x_mm in (0, 130, 220))
    assert 1 > near > far > farther > 0


def test_confidence_falls_as_the_lids_close(estimator):
    assert look(estimator, closure=1.0).confidence < 0.7 * look(estimator).confidence


@pytest.mark.parametrize("target", [(-0.25, 0.5), (1.25, 0.5), (0.5, -0.36), (0.5, 1.45)])
def test_a_look_ten_degrees_past_an_edge_stays_off_the_screen(estimator, target):
    seen = look(estimator, *target)
    assert max(abs(seen.x - 0.5), abs(seen.y - 0.5)) > 0.6


def test_a_point_is_drawn_on_to_the_screen_without_a_jump():
    xs = np.linspace(0.9, 1.2, 301)
    drawn = np.array([onto_screen(Screen(), x, 0.5)[0] for x in xs])
    assert drawn[[0, 130, 300]] == pytest.approx([0.9, 1.0, 1.2])
    assert 0 <= np.diff(drawn).min() <= np.diff(drawn).max() < 0.004


def test_a_correction_comes_before_the_edge(estimator):
    sample = sitting.sample()
    seen = estimator(sample.eyes, sample.head, lambda x, y: (-0.01, 0.25))
    assert (seen.x, seen.y) == (0.0, 0.25)


def test_no_face_gives_no_point(estimator):
    seen = estimator(None, None)
    assert (seen.x, seen.y, seen.calibrated, seen.confidence) == (None, None, True, 0.0)
