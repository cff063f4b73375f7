"""Where on the screen a pair of eyes looks, with a profile or without."""

import math

from gazeflow.calibration.features import features, iris_offset, posture
from gazeflow.calibration.profile import Profile
from gazeflow.messages import Estimate, Eyes, Head, Screen

_UNCALIBRATED_CONFIDENCE = 0.2


class Estimator:
    def __init__(self, profile: Profile | None) -> None:
        self._profile = profile
        self._screen = profile.screen if profile else Screen()

    def __call__(self, eyes: Eyes | None, head: Head | None) -> Estimate:
        screen, profile = self._screen, self._profile
        if eyes is None or head is None:
            return Estimate(screen, calibrated=profile is not None)
        if profile is None:
            across, down, _ = iris_offset(eyes)
            yaw = math.radians(head.yaw_deg) + 2.5 * across
            pitch = -math.radians(head.pitch_deg) + 2.5 * (down + 0.1)
            x = 0.5 - (head.x_mm + head.z_mm * yaw) / screen.width_mm
            y = (head.y_mm + head.z_mm * pitch) / screen.height_mm
            return Estimate(screen, False, x, y, eyes.ear, _UNCALIBRATED_CONFIDENCE)
        x, y = profile.mapping(features(eyes, head))
        ranges = zip(posture(head), *profile.postures.tolist(), strict=True)
        beyond = sum(max(low - value, 0, value - high) ** 2 for value, low, high in ranges)
        return Estimate(screen, True, x, y, eyes.ear, 1 / (1 + beyond))
