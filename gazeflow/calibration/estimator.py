"""Where on the screen a pair of eyes looks, with a profile or without."""

import math
from collections.abc import Callable

from gazeflow.calibration.features import blank_eyes, features, on_plane_mm
from gazeflow.calibration.fitting import Profile
from gazeflow.messages import Estimate, Eyes, Head, Screen
from gazeflow.vision.network import GazeNetwork, Network
from gazeflow.vision.pose import posture

Correction = Callable[[float, float], tuple[float, float]]

EDGE_DEG = (2.0, 5.0)  # a point so far past an edge is put on it; and so far, left where it is
_HALF_CONFIDENCE_DEG = 6.0
_UNCALIBRATED_DEG = 10.0
_DOUBT_PER_SCREEN_DEG, _DOUBT_PER_POSTURE_DEG = 40.0, 5.0


class Estimator:
    def __init__(self, profile: Profile | None, network: Network | None = None) -> None:
        self._profile, self._network = profile, network or GazeNetwork()
        if profile and profile.network_crc32 != self._network.crc32:
            raise ValueError(f"The profile was not fitted for {self._network.name}")
        self._screen = profile.screen if profile else self._network.screen
        eyes, head = blank_eyes(), Head(0, 0, 0, 0, 0, 600)
        features(eyes, head, self._network.see(eyes, head))

    def __call__(
        self, eyes: Eyes | None, head: Head | None, correct: Correction = lambda x, y: (x, y)
    ) -> Estimate:
        """`correct` may move the point, before a calibrated one is drawn on to the screen."""
        screen, profile = self._screen, self._profile
        if eyes is None or head is None:
            return Estimate(screen, calibrated=profile is not None)
        sight = self._network.see(eyes, head)
        if profile is None:
            x_mm, y_mm = on_plane_mm(sight, head)
            x, y = correct(0.5 + x_mm / screen.width_mm, y_mm / screen.height_mm)
            confidence = _confidence(sight.doubt_deg, _UNCALIBRATED_DEG)
            return Estimate(screen, False, x, y, eyes.ear, confidence, sight.off_screen)
        x, y, rough_x, rough_y = profile.mapping(features(eyes, head, sight))
        ranges = zip(posture(head), *profile.postures.tolist(), strict=True)
        beyond = math.hypot(*(max(low - value, 0, value - high) for value, low, high in ranges))
        confidence = _confidence(
            sight.doubt_deg,
            _DOUBT_PER_SCREEN_DEG * math.hypot(x - rough_x, y - rough_y),
            _DOUBT_PER_POSTURE_DEG * beyond,
        )
        x, y = onto_screen(screen, *correct(x, y))
        return Estimate(screen, True, x, y, eyes.ear, confidence, sight.off_screen)


def onto_screen(screen: Screen, x: float, y: float) -> tuple[float, float]:
    """A point just past an edge is more likely an error than a look away. Draw it in, smoothly."""
    near_x, near_y = min(max(x, 0.0), 1.0), min(max(y, 0.0), 1.0)
    past_mm = math.hypot((x - near_x) * screen.width_mm, (y - near_y) * screen.height_mm)
    past_deg, (low_deg, high_deg) = math.degrees(past_mm / screen.distance_mm), EDGE_DEG
    kept = min(max((past_deg - low_deg) / (high_deg - low_deg), 0.0), 1.0)
    return near_x + kept * (x - near_x), near_y + kept * (y - near_y)


def _confidence(*doubts_deg: float) -> float:
    return 1 / (1 + (math.hypot(*doubts_deg) / _HALF_CONFIDENCE_DEG) ** 2)
