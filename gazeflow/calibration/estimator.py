"""Where on the screen a pair of eyes looks, with a profile or without."""

from gazeflow.calibration.features import features, on_plane_mm, posture
from gazeflow.calibration.profile import Profile
from gazeflow.messages import Estimate, Eyes, Head, Screen
from gazeflow.vision.network import GazeNetwork

_UNCALIBRATED_CONFIDENCE = 0.2


class Estimator:
    def __init__(self, profile: Profile | None) -> None:
        self._profile, self._network = profile, GazeNetwork()
        self._screen = profile.screen if profile else Screen()

    def __call__(self, eyes: Eyes | None, head: Head | None) -> Estimate:
        screen, profile = self._screen, self._profile
        if eyes is None or head is None:
            return Estimate(screen, calibrated=profile is not None)
        sight = self._network(eyes.patches, head)
        if profile is None:
            x_mm, y_mm = on_plane_mm(sight, head)
            x, y = 0.5 + x_mm / screen.width_mm, y_mm / screen.height_mm
            return Estimate(screen, False, x, y, eyes.ear, _UNCALIBRATED_CONFIDENCE)
        x, y = profile.mapping(features(eyes, head, sight))
        ranges = zip(posture(head), *profile.postures.tolist(), strict=True)
        beyond = sum(max(low - value, 0, value - high) ** 2 for value, low, high in ranges)
        return Estimate(screen, True, x, y, eyes.ear, 1 / (1 + beyond))
