"""What the bundled nodes say to each other, and to subscribers.

Image coordinates are pixels from the top left. Arrays over both eyes hold the eye at the image's
left first: the person's right eye, unless the camera mirrors.
"""

import math
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
Floats = NDArray[np.float32]
State = Literal["ok", "blink", "no_face", "off_screen"]
Phase = Literal["start", "end"]
Fraction = Annotated[float, Meta(ge=-5, le=6)]  # of the screen, as a command takes it


class Camera(Struct, frozen=True, array_like=True):
    width_px: int = 1
    height_px: int = 1
    name: str = ""  # unknown for a file

    def __str__(self) -> str:
        return f"{self.name or 'a camera'} at {self.width_px}x{self.height_px}"


class Frame(Struct, frozen=True):
    pixels: Pixels  # (height, width, 3), BGR; read-only, and valid only until `process` returns
    camera: Camera = Camera()


class Face(Struct, frozen=True):
    points_px: Floats  # (468, 3), MediaPipe's mesh; z is depth on the scale of x
    image_px: tuple[int, int]  # width, height


class Head(Struct, frozen=True):
    """In the camera's frame: x to the image's right, y down, z away from the camera."""

    yaw_deg: float  # positive: the nose turns to the image's right
    pitch_deg: float  # positive: the nose turns up
    roll_deg: float  # positive: clockwise in the image
    x_mm: float  # the point between the eyes
    y_mm: float
    z_mm: float


class Eyes(Struct, frozen=True):
    iris_px: Floats  # (2, 2), centres
    lids_px: Floats  # (2, 16, 2): outer corner, 7 on the lower lid, inner corner, 7 on the upper
    ear: float  # eye aspect ratio, the mean of both eyes
    patches: Pixels  # (2, 32, 48, 3), BGR, level, the outer corner at the left
    crops: Pixels  # (2, 64, 64, 3), BGR, as the iris model saw them
    activations: Floats  # (2, 2048), an inner layer of the iris model
    camera: Camera = Camera()
    face_crop: Pixels | None = None  # (64, 64, 3), BGR, level; only where a model reads it


class Screen(Struct, frozen=True):
    """The defaults describe a 24-inch monitor at arm's length."""

    width_px: int = 1920
    height_px: int = 1080
    width_mm: float = 531.0
    height_mm: float = 299.0
    distance_mm: float = 600.0

    def __str__(self) -> str:
        size_mm = f"{self.width_mm:.0f}x{self.height_mm:.0f} mm"
        return f"{self.width_px}x{self.height_px} px, {size_mm}, at {self.distance_mm:.0f} mm"

    @staticmethod
    def of(
        size_px: tuple[float, float], size_mm: tuple[float, float] | None, distance_mm: float
    ) -> "Screen":
        """Without `size_mm`, take the default's diagonal."""
        mm_per_px = math.hypot(Screen().width_mm, Screen().height_mm) / math.hypot(*size_px)
        size_mm = size_mm or (size_px[0] * mm_per_px, size_px[1] * mm_per_px)
        return Screen(round(size_px[0]), round(size_px[1]), *size_mm, distance_mm)


class Estimate(Struct, frozen=True):
    """Where the eyes point, before blinks are taken out. No face: no `x`, `y` or `ear`."""

    screen: Screen
    calibrated: bool
    x: float | None = None
    y: float | None = None
    ear: float | None = None
    confidence: float = 0.0
    off_screen: bool = False  # by a network that was trained to tell, wherever the point is


class Gaze(Struct, frozen=True, kw_only=True):
    x: float | None = None  # fractions of the screen from its top left, smoothed
    y: float | None = None
    valid: bool = False
    state: State
    ear: float | None = None
    calibrated: bool
    confidence: float = 0.0
    raw_x: float | None = None  # before smoothing
    raw_y: float | None = None
    raw_x_deg: float | None = None  # visual angle from the screen's centre, right and down
    raw_y_deg: float | None = None


class Pupil(Struct, frozen=True):
    """In the eye camera's image. A blink has no centre or radius."""

    state: Literal["ok", "blink"]
    x_px: float | None = None
    y_px: float | None = None
    radius_px: float | None = None
    mean_radius_px: float | None = None  # a moving average
    moved_px: float | None = None  # since the last centre
    confidence: float = 0.0  # the share of the edge that lies on the circle


class Blink(Struct, frozen=True):
    phase: Phase
    start: float  # seconds, on the clock of `t`
    end: float | None = None
    duration_s: float | None = None


class Fixation(Struct, frozen=True):
    phase: Phase
    start: float
    x: float  # the centroid so far
    y: float
    x_deg: float  # the same, as visual angle from the screen's centre
    y_deg: float
    end: float | None = None
    duration_s: float | None = None
    dispersion_deg: float | None = None  # the range in x plus the range in y
    peak_velocity_deg_s: float | None = None


class Saccade(Struct, frozen=True):
    phase: Phase
    start: float
    from_x: float
    from_y: float
    end: float | None = None
    duration_s: float | None = None
    to_x: float | None = None
    to_y: float | None = None
    amplitude_deg: float | None = None
    peak_velocity_deg_s: float | None = None
