"""Follow the pupil from frame to frame, and tell blinks."""

import math

from gazeflow.messages import Pupil
from gazeflow.pupil.circle import Circle

LONGEST_BLINK_S = 0.5  # a radius that stays away for longer is the pupil's new size


class PupilTracker:
    def __init__(self, average_s: float, max_change: float) -> None:
        self._average_s, self._max_change = average_s, max_change
        self._last: Circle | None = None
        self._last_t = self._mean_px = 0.0

    def __call__(self, t: float, circle: Circle | None) -> Pupil:
        if circle is None:
            return Pupil("blink", mean_radius_px=self._mean_px or None)
        if self._last is None or t - self._last_t > LONGEST_BLINK_S:
            self._mean_px = circle.radius
        if abs(circle.radius - self._mean_px) > self._max_change * self._mean_px:
            return Pupil("blink", mean_radius_px=self._mean_px)
        weight = 1 - math.exp(-abs(t - self._last_t) / self._average_s)
        self._mean_px += weight * (circle.radius - self._mean_px)
        moved_px = math.dist(circle[:2], self._last[:2]) if self._last else None
        self._last, self._last_t = circle, t
        return Pupil("ok", *circle[:3], self._mean_px, moved_px, circle.inlier_share)
