import cv2
import numpy as np
import pytest
from running import gazeflow, refusal

from gazeflow.vision.lens import MeasuredLens

MATRIX = np.array([(600.0, 0, 320), (0, 600, 240), (0, 0, 1)])


def photograph(folder, count, tilt_rad):
    squares = np.pad(np.indices((7, 10)).sum(axis=0) % 2, 1, constant_values=1)
    board = cv2.blur(np.kron(255 * squares, np.ones((40, 40))).astype(np.uint8), (3, 3))
    centred, rng = np.array([(1, 0, -240), (0, 1, -180), (0, 0, 1)]), np.random.default_rng(0)
    for number in range(count):
        turn = cv2.Rodrigues(rng.uniform(-1, 1, 3) * (tilt_rad, tilt_rad, 0.2))[0]
        place = rng.uniform((-130, -90, 850), (130, 90, 1000))
        homography = MATRIX @ np.column_stack([turn[:, :2], place]) @ centred
        view = cv2.warpPerspective(board, homography, (640, 480), borderValue=150)
        cv2.imwrite(folder / f"{number}.png", view)


def test_it_finds_the_focal_length_and_the_centre(tmp_path):
    photograph(tmp_path, 10, 0.5)
    gazeflow("intrinsics", tmp_path, "-o", tmp_path / "camera.yml")
    lens = MeasuredLens.load(tmp_path / "camera.yml")
    assert lens.matrix == pytest.approx(MATRIX, abs=6)
    assert lens.image_px == (640, 480)


@pytest.mark.parametrize(("count", "tilt_rad", "words"), [(3, 0.5, "3 different"), (8, 0, "Tilt")])
def test_views_that_cannot_tell_are_refused(tmp_path, count, tilt_rad, words):
    photograph(tmp_path, count, tilt_rad)
    assert words in refusal("intrinsics", tmp_path, "-o", tmp_path / "camera.yml")
    assert not (tmp_path / "camera.yml").exists()
