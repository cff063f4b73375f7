import numpy as np
import pytest
import sitting

from gazeflow.messages import Head
from gazeflow.vision.pose import EYE_DISTANCE_MM, position_mm, rotation


@pytest.mark.parametrize(
    "pose",
    [
        {"yaw_deg": 20},
        {"yaw_deg": -20},
        {"pitch_deg": 12},
        {"pitch_deg": -12},
        {"roll_deg": 20},
        {"x_mm": 130},
    ],
)
def test_a_turn_is_seen_within_four_degrees(pose):
    """A face's shape offsets its pitch, so turns count from the person's own frontal pose."""
    frontal, seen = sitting.sample().head, sitting.sample(**pose).head
    for name in ("yaw_deg", "pitch_deg", "roll_deg"):
        assert getattr(seen, name) - getattr(frontal, name) == pytest.approx(
            pose.get(name, 0), abs=4
        )


@pytest.mark.parametrize("true_mm", [(0, 30, 600), (-90, -40, 450), (80, 60, 750)])
def test_the_position_is_right_up_to_the_size_of_the_face(true_mm):
    head = sitting.sample(**dict(zip(("x_mm", "y_mm", "z_mm"), true_mm, strict=True))).head
    size = sitting.renderer().person.eye_distance_mm / EYE_DISTANCE_MM
    assert position_mm(head) * size == pytest.approx(true_mm, rel=0.1, abs=8)


def test_positive_angles_turn_the_nose_right_and_up():
    matrix = rotation(Head(20, 10, 30, 0, 0, 600))
    np.testing.assert_allclose(matrix @ matrix.T, np.eye(3), atol=1e-12)
    assert np.sign(matrix @ (0, 0, -1)).tolist() == [1, -1, -1]
