"""What users can set in the detectors, as parameters of nodes and as options of commands."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

_Span = Annotated[float, Meta(ge=0, le=0.25)] | None
_Time = Annotated[float, Meta(ge=0, le=2)] | None
_Speed = Annotated[float, Meta(gt=0, le=1000)] | None
_Amount = Annotated[float, Meta(ge=0, le=1000)] | None

METHODS = {"ivt": "velocity threshold (I-VT)", "cnn": "a network on velocity"}

_ADAPTIVE: dict[str, float] = {
    "max_gap_s": 0.075,
    "median_s": 0.006,
    "window_s": 0.008,
    "two_tap": False,
    "low_pass_hz": 0,
    "fixation_deg_s": 25,
    "saccade_deg_s": 35,
    "noise_factor": 2.5,
    "min_saccade_s": 0.01,
    "settle_s": 0.03,
    "merge_s": 0.075,
    "merge_deg": 0.3,
    "min_fixation_s": 0.04,
}
PRESETS = {
    "adaptive": _ADAPTIVE,
    "bands": _ADAPTIVE | {"window_s": 0.02, "saccade_deg_s": 60, "noise_factor": 0},
    "tobii": {
        "max_gap_s": 0.075,
        "median_s": 0,
        "window_s": 0.02,
        "two_tap": True,
        "low_pass_hz": 0,
        "fixation_deg_s": 30,
        "saccade_deg_s": 30,
        "noise_factor": 0,
        "min_saccade_s": 0,
        "settle_s": 0,
        "merge_s": 0.075,
        "merge_deg": 0.5,
        "min_fixation_s": 0.06,
    },
}


@dataclass(kw_only=True)
class IvtSettings:
    """A preset, and departures from it, in the order of the stages that use them."""

    preset: Annotated[
        Literal["adaptive", "bands", "tobii"],
        Meta(description="Thresholds that follow the noise, fixed bands, or Tobii's values."),
    ] = "adaptive"
    max_gap_s: Annotated[_Time, Meta(description="The longest loss of gaze to bridge.")] = None
    median_s: Annotated[_Span, Meta(description="The span of the median filter.")] = None
    window_s: Annotated[_Span, Meta(description="The least span of the velocity filter.")] = None
    two_tap: Annotated[
        bool | None, Meta(description="Take velocity from the window's ends, not Savitzky-Golay.")
    ] = None
    low_pass_hz: Annotated[_Amount, Meta(description="A cutoff on velocity; 0 for none.")] = None
    fixation_deg_s: Annotated[_Speed, Meta(description="The eye is still below this.")] = None
    saccade_deg_s: Annotated[_Speed, Meta(description="A saccade peaks above this.")] = None
    noise_factor: Annotated[
        _Amount,
        Meta(description="Movement is this many SDs above noise; 0 adapts nothing."),
    ] = None
    min_saccade_s: Annotated[
        _Span, Meta(description="A briefer movement is noise, unless it spans half a degree.")
    ] = None
    settle_s: Annotated[
        _Span, Meta(description="Movement this soon after a saccade is its oscillation.")
    ] = None
    merge_s: Annotated[_Time, Meta(description="Fixations merge only this close in time.")] = None
    merge_deg: Annotated[_Amount, Meta(description="Fixations merge this close in space.")] = None
    min_fixation_s: Annotated[_Time, Meta(description="Shorter fixations are dropped.")] = None

    def resolved(self) -> dict[str, float]:
        """Return every setting, from the preset where none was given."""
        return {
            name: usual if (given := getattr(self, name)) is None else given
            for name, usual in PRESETS[self.preset].items()
        }


@dataclass(kw_only=True)
class BlinkSettings:
    blink_depth: Annotated[
        float,
        Meta(gt=0, lt=1, description="The share by which a blink lowers the eye aspect ratio."),
    ] = 0.27
    max_blink_s: Annotated[
        float,
        Meta(gt=0, le=10, description="A lid that stays low for longer, unless shut, is no blink."),
    ] = 0.8
    shut_ear: Annotated[
        float,
        Meta(ge=0, description="Eyes are shut below this ratio, until their usual one is known."),
    ] = 0.1


@dataclass(kw_only=True)
class Layout:
    """How a table holds its samples."""

    t_column: Annotated[str, Meta(description="The column of times.")] = "t"
    x_column: Annotated[str | None, Meta(description="In place of x or x_px.")] = None
    y_column: Annotated[str | None, Meta(description="In place of y or y_px.")] = None
    time_unit: Annotated[Literal["s", "ms", "us", "ns"], Meta(description="Of the times.")] = "s"
    unit: Annotated[
        Literal["fraction", "px", "deg"] | None,
        Meta(description="Of the points, where their columns' names do not tell."),
    ] = None
    origin: Annotated[
        Literal["corner", "centre"], Meta(description="Where on the screen 0,0 is.")
    ] = "corner"
    y_up: Annotated[bool, Meta(description="y grows upwards.")] = False
