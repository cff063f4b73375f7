import cv2
import numpy as np
import pytest

from gazeflow.errors import UserError
from gazeflow.vision.lens import MeasuredLens, Pinhole

MATRIX = np.array([(800.0, 0, 650), (0, 810, 350), (0, 0, 1)])
DISTORTION = np.array([(-0.2, 0.05, 0, 0, 0)])


@pytest.mark.parametrize("suffix", ["yml", "xml", "json"])
def test_a_calibration_file_undoes_its_lens_at_any_scale(tmp_path, suffix):
    path = tmp_path / f"camera.{suffix}"
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    fields = {"camera_matrix": MATRIX, "distCoeffs": DISTORTION}
    for key, value in (fields | {"image_width": 1280, "image_height": 720}).items():
        storage.write(key, value)
    storage.release()
    lens, zero = MeasuredLens.load(path), np.zeros(3)
    x, y = cv2.projectPoints(np.array([(0.4, -0.2, 1)]), zero, zero, MATRIX, DISTORTION)[0].ravel()
    assert lens.ray(x / 2, y / 2, (640, 360)) == pytest.approx((0.4, -0.2), abs=1e-3)
    with pytest.raises(UserError, match="another shape"):
        lens.ray(x, y, (640, 480))


@pytest.mark.parametrize("content", [b"", b"a: b", b"\xff\xfe\x00", b"%YAML:1.0\ncamera_matrix: 3"])
def test_any_other_file_is_refused(tmp_path, content):
    (tmp_path / "camera.yml").write_bytes(content)
    with pytest.raises(UserError, match="no OpenCV camera calibration"):
        MeasuredLens.load(tmp_path / "camera.yml")


def test_the_field_of_view_spans_the_diagonal():
    assert Pinhole(90).ray(0, 0, (640, 480)) == pytest.approx((-0.8, -0.6))
