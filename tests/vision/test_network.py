import math

import numpy as np
import pytest
import sitting

from gazeflow.messages import Head
from gazeflow.participant import SEATED, Look, Monitor
from gazeflow.vision.network import GazeNetwork, bundled, standardise, view_of
from gazeflow.vision.pose import position_mm


@pytest.fixture(scope="module")
def sight():
    network = GazeNetwork()
    return lambda sample: network(sample.eyes.patches, sample.head)


def angle_deg(a, b):
    return math.degrees(math.atan2(np.linalg.norm(np.cross(a, b)), np.dot(a, b)))


@pytest.mark.parametrize("target", sitting.FRESH)
def test_the_direction_is_roughly_the_true_one(sight, target):
    truth = Monitor().point_mm(*target) - position_mm(SEATED)
    assert angle_deg(sight(sitting.sample(*target)).direction, truth) < 8


def test_a_mirrored_frame_gives_the_mirrored_direction(sight):
    frame = sitting.renderer().render(Look(x=0.1))
    plain, mirrored = (sight(sitting.see(f)).direction for f in (frame, frame[:, ::-1].copy()))
    assert angle_deg(plain, np.multiply(mirrored, (-1, 1, 1))) < 4 < angle_deg(plain, mirrored) / 5


def test_a_hidden_eye_is_passed_over_and_raises_the_doubt():
    network, sample = GazeNetwork(), sitting.sample(0.2, 0.3)
    patches = sample.eyes.patches.copy()
    patches[1] = 255
    both, one = network(sample.eyes.patches, sample.head), network(patches, sample.head)
    assert angle_deg(both.direction, one.direction) < 5
    assert one.doubt_deg > both.doubt_deg


def test_a_face_that_looks_into_the_camera_is_frontal_wherever_it_sits():
    axes, nose = view_of(Head(-45, 0, 20, 400, 0, 400))
    np.testing.assert_allclose(np.inner(axes, axes), np.eye(3), atol=1e-9)
    assert nose == pytest.approx((0, 0), abs=1e-9)


def test_standardising_removes_brightness_and_tint():
    patches = np.random.default_rng(0).integers(0, 100, (2, 32, 48, 3), np.uint8)
    tinted = 2 * patches + np.array([0, 20, 50], np.uint8)
    np.testing.assert_allclose(standardise(tinted), standardise(patches), atol=0.07)
    assert not standardise(0 * patches).any()


def test_the_model_is_small():
    assert len(bundled()) < 2_000_000
