"""Head rotation and position, from the mesh's own three dimensions.

Each axis of the head is a sum over many points that expressions leave alone, so that their noise
averages out. Nothing is iterated, so nothing can diverge.
"""

import math

import numpy as np

from gazeflow.messages import Face, Head
from gazeflow.vision.lens import Lens
from gazeflow.vision.space import Vector, blend, cross

EYE_DISTANCE_MM = 63.0  # the adult mean; distances are off by as much as a person differs from it

# A face that is off the camera's axis is sheared, not turned, and the mesh takes only this share of
# the shear for a turn. Measured on rendered people.
_SLANT_SEEN = 0.82

_EYES = ((33, 133, 159, 145), (263, 362, 386, 374))
_TEMPLES_AND_CHEEKS = ((33, 133, 127, 234, 116, 162, 50), (263, 362, 356, 454, 345, 389, 280))
_FOREHEAD_AND_NOSE_BASE = ((10, 151, 109, 338, 108, 337), (2, 164, 98, 327, 97, 326))


def _means(*groups: tuple[int, ...]) -> np.ndarray:
    """Return the matrix that turns the mesh into the mean of each group of its points."""
    matrix = np.zeros((len(groups), 468), np.float32)
    for row, group in zip(matrix, groups, strict=True):
        row[list(group)] = 1 / len(group)
    return matrix


_MEANS = _means(*_EYES, *_TEMPLES_AND_CHEEKS, *_FOREHEAD_AND_NOSE_BASE)


def head_pose(face: Face, lens: Lens) -> Head:
    eye0, eye1, side0, side1, top, bottom = (_MEANS @ face.points_px).tolist()

    x_px, y_px = (eye0[0] + eye1[0]) / 2, (eye0[1] + eye1[1]) / 2
    ray_x, ray_y = lens.ray(x_px, y_px, face.image_px)
    pixel_rad = lens.ray(x_px + 1, y_px, face.image_px)[0] - ray_x
    z_mm = EYE_DISTANCE_MM / (max(math.dist(eye0, eye1), 1.0) * pixel_rad)

    # The mesh sees the face along this ray, not along the camera's axis.
    slant_x, slant_y = _SLANT_SEEN * ray_x, _SLANT_SEEN * ray_y

    def in_camera(start: Vector, end: Vector) -> Vector:
        x, y, z = end[0] - start[0], end[1] - start[1], end[2] - start[2]
        return x + slant_x * z, y + slant_y * z, z - slant_x * x - slant_y * y

    across, down = in_camera(side0, side1), in_camera(top, bottom)
    nose = cross(down, across)
    level = (-nose[2], 0.0, nose[0])  # `across`, were the head not rolled
    return Head(
        yaw_deg=math.degrees(math.atan2(nose[0], -nose[2])),
        pitch_deg=math.degrees(math.atan2(-nose[1], math.hypot(nose[0], nose[2]))),
        roll_deg=math.degrees(
            math.atan2(across[1] * math.hypot(*nose), across[0] * level[0] + across[2] * level[2])
        ),
        x_mm=ray_x * z_mm,
        y_mm=ray_y * z_mm,
        z_mm=z_mm,
    )


def axes_of(head: Head) -> tuple[Vector, Vector, Vector]:
    """Return the head's axes in the camera's frame: across, down, and away from the nose."""
    yaw, pitch, roll = map(math.radians, (head.yaw_deg, head.pitch_deg, head.roll_deg))
    level = math.cos(yaw), 0.0, math.sin(yaw)
    back = -math.sin(yaw) * math.cos(pitch), math.sin(pitch), math.cos(yaw) * math.cos(pitch)
    across = blend((math.cos(roll), level), (math.sin(roll), cross(back, level)))
    return across, cross(back, across), back


def posture(head: Head) -> list[float]:
    """Return the head's pose, with a large but usual movement as the unit."""
    turn = [head.yaw_deg / 15, head.pitch_deg / 15, head.roll_deg / 30]
    return [*turn, head.x_mm / 150, head.y_mm / 150, math.log(head.z_mm) / 0.5]


def movement(head: Head) -> list[float]:
    """Return the posture, less that of someone who sits straight before the camera."""
    return [value - usual for value, usual in zip(posture(head), _SEATED, strict=True)]


_SEATED = posture(Head(0, 0, 0, 0, 0, 600))


def rotation(head: Head) -> np.ndarray:
    """Return the matrix that takes the head's axes to the camera's."""
    return np.array(axes_of(head)).T


def position_mm(head: Head) -> np.ndarray:
    return np.array([head.x_mm, head.y_mm, head.z_mm], float)
