"""Where things are. The camera's frame is OpenCV's: x right, y down, z away from the camera."""

import math
from dataclasses import dataclass, field

import numpy as np

from gazeflow.messages import Head, Screen
from gazeflow.participant.lighting import Light, random_colour, random_light
from gazeflow.participant.vectors import Floats, Vec, vec
from gazeflow.participant.webcam import Webcam

SEATED = Head(yaw_deg=0.0, pitch_deg=0.0, roll_deg=0.0, x_mm=0.0, y_mm=30.0, z_mm=600.0)


@dataclass(frozen=True)
class Monitor:
    """A screen in the camera's plane."""

    width_mm: float = Screen().width_mm
    height_mm: float = Screen().height_mm
    top_centre_mm: tuple[float, float] = (0.0, 10.0)  # so the camera is just above it
    glow: Vec = (0.14, 0.12, 0.11)  # the light that it sheds on the face

    def point_mm(self, x: float, y: float) -> Floats:
        """Return the point at fractions `x`, `y` from the top left, as the person sees it."""
        centre_x, top = self.top_centre_mm
        return np.array([centre_x - (x - 0.5) * self.width_mm, top + y * self.height_mm, 0.0])

    def light_at(self, position_mm: Floats) -> Light:
        offset = self.point_mm(0.5, 0.5) - position_mm
        width_deg, height_deg = (
            2 * math.degrees(math.atan2(size_mm / 2, math.hypot(*offset)))
            for size_mm in (self.width_mm, self.height_mm)
        )
        return Light(vec(offset), self.glow, width_deg, height_deg)


@dataclass(frozen=True)
class Scene:
    """The room. The default is evenly lit, and seen by a fair webcam."""

    webcam: Webcam = field(default_factory=Webcam)
    monitor: Monitor = field(default_factory=Monitor)
    ambient: Vec = (0.45, 0.45, 0.45)
    lights: tuple[Light, ...] = (Light((-0.5, -0.5, -0.7), (0.5, 0.53, 0.56)),)
    seed: int = 0  # of the wall behind

    @staticmethod
    def random(seed: int) -> "Scene":
        """Draw the lights and the camera's faults. The screen's and camera's geometry stay."""
        rng = np.random.default_rng([seed, 3])
        return Scene(
            webcam=Webcam.random(rng),
            monitor=Monitor(glow=random_colour(rng, math.exp(rng.uniform(-4, -0.3)))),
            ambient=random_colour(rng, rng.uniform(0.1, 0.6)),
            lights=tuple(random_light(rng) for _ in range(rng.integers(1, 4))),
            seed=seed,
        )
