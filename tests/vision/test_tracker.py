import numpy as np
import pytest
from footage import eyes_px, placing, scene

from gazeflow.vision.eyes import EyeReader
from gazeflow.vision.tracker import FaceTracker


def middle_px(face):
    return face.points_px[[33, 133, 362, 263], :2].mean(axis=0)


def test_the_irises_are_found_wherever_the_face_is():
    rng, tracker, reader = np.random.default_rng(1), FaceTracker(), EyeReader()
    for x, y, scale, turn_deg in rng.uniform((200, 170, 0.9, -25), (1080, 500, 2.5, 25), (12, 4)):
        affine = placing(x, y, scale, turn_deg)
        image = scene(affine, size=(1280, 720))
        tracker.reset()
        eyes = reader(image, tracker(image, 0).points_px)
        assert np.abs(eyes.iris_px - eyes_px(affine)).max() < 2 * scale
        assert 0.2 < eyes.ear < 0.45


def test_it_stays_with_its_person_when_a_nearer_one_walks_in():
    tracker, own, other = FaceTracker(), placing(150, 200, 1.2), placing(450, 200, 1.8)
    script = [[own]] * 5 + [[own, other]] * 30 + [[other]] * 90 + [[own, other]] * 5
    for n, people in enumerate(script):
        face = tracker(scene(*people), n / 30)
        if len(people) == 1 and people[0] is other:
            assert face is None
        else:
            assert middle_px(face) == pytest.approx((150, 200), abs=5)


def test_it_takes_someone_else_once_its_person_has_gone():
    tracker = FaceTracker(patience_s=2)
    own, other = placing(150, 200, 1.8), placing(470, 200, 1.2)
    tracker(scene(own, other), 0)
    assert tracker(scene(other), 1.5) is None
    assert middle_px(tracker(scene(other), 2.5)) == pytest.approx((470, 200), abs=5)


@pytest.mark.parametrize(("shift_px", "same"), [(1, False), (12, True)])
def test_an_early_read_is_made_again_when_the_eyes_have_moved(shift_px, same):
    tracker, reader = FaceTracker(), EyeReader()
    before, after = scene(placing(320)), scene(placing(320 + shift_px))
    reader(before, tracker(before, 0).points_px)
    mesh_px = tracker(after, 0.03).points_px
    reader.anticipate(after)
    early, in_series = reader(after, mesh_px), reader(after, mesh_px)
    assert np.array_equal(early.crops, in_series.crops) == same
    assert np.abs(early.iris_px - in_series.iris_px).max() < 1
