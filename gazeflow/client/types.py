"""Each topic's message as a named tuple. docs/wire.md explains the fields.

Times are seconds on the graph's clock. `x` and `y` are fractions of the screen from its top left.
"""

from typing import Any, NamedTuple


class Gaze(NamedTuple):
    frame: int
    t: float
    x: float | None
    y: float | None
    valid: bool
    state: str  # ok, blink, no_face or off_screen
    ear: float | None
    calibrated: bool
    confidence: float
    raw_x: float | None
    raw_y: float | None
    raw_x_deg: float | None
    raw_y_deg: float | None


class Fixation(NamedTuple):
    frame: int
    t: float
    phase: str  # start, or end, which brings the fields from `end` on
    start: float
    x: float
    y: float
    x_deg: float
    y_deg: float
    end: float | None
    duration_s: float | None
    dispersion_deg: float | None
    peak_velocity_deg_s: float | None


class Saccade(NamedTuple):
    frame: int
    t: float
    phase: str
    start: float
    from_x: float
    from_y: float
    end: float | None
    duration_s: float | None
    to_x: float | None
    to_y: float | None
    amplitude_deg: float | None
    peak_velocity_deg_s: float | None


class Blink(NamedTuple):
    frame: int
    t: float
    phase: str
    start: float
    end: float | None
    duration_s: float | None


class Head(NamedTuple):
    frame: int
    t: float
    yaw_deg: float
    pitch_deg: float
    roll_deg: float
    x_mm: float
    y_mm: float
    z_mm: float


class Pupil(NamedTuple):
    frame: int
    t: float
    state: str
    x_px: float | None
    y_px: float | None
    radius_px: float | None
    mean_radius_px: float | None
    moved_px: float | None
    confidence: float


class Marker(NamedTuple):
    t: float
    text: str


class Status(NamedTuple):
    t: float
    running: bool
    nodes: dict[str, dict[str, Any]]


class Other(NamedTuple):
    """A message on a topic of your own."""

    topic: str
    fields: dict[str, Any]


Message = Gaze | Fixation | Saccade | Blink | Head | Pupil | Marker | Status | Other
BY_TOPIC: dict[str, Any] = {
    kind.__name__.lower(): kind
    for kind in (Gaze, Fixation, Saccade, Blink, Head, Pupil, Marker, Status)
}


def typed(topic: str, fields: dict[str, Any]) -> Any:
    """Fields that a newer graph adds are left out, and those that an older one lacks are None."""
    if kind := BY_TOPIC.get(topic):
        return kind._make(map(fields.get, kind._fields))
    return Other(topic, fields)
