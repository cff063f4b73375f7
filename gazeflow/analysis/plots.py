"""The report's figures, each as a data URI. Margins are fixed, as a layout draws all twice."""

import base64
import io
from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import cv2
import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullLocator

from gazeflow.analysis.study import Excerpt
from gazeflow.analysis.summary import Area
from gazeflow.messages import Pixels, Screen

STYLE: dict[Any, Any] = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titley": 1.0,  # or the ticks are laid out to place a title that is not there
    "font.size": 9,
    "legend.frameon": False,
    "svg.fonttype": "none",  # the browser has fonts for any name
    "svg.hashsalt": "gazeflow",
    "text.parse_math": False,
}
COLOURS = {"fixation": "#0072b2", "saccade": "#d55e00", "blink": "#767676"}
HEAT_BINS = 240
HEAT_SD_DEG = 0.75
MARGIN = 0.15  # of the screen, shown around it
STIMULUS_PX = 720, 540
MAX_NAMED = 40


class Backdrop(NamedTuple):
    stimulus: Pixels | None  # BGR; it fills the screen
    areas: Sequence[Area]


def trial(excerpt: Excerpt, methods: Sequence[str], backdrop: Backdrop) -> str:
    figure = Figure((11, 2.9))
    scanpath, trace = figure.add_axes((0, 0, 0.39, 1)), figure.add_axes((0.45, 0.15, 0.535, 0.82))
    _draw_screen(scanpath, excerpt.trial.screen, backdrop)
    samples = excerpt.trial.samples
    fixations = excerpt.events.filter(kind="fixation", method=methods[0])
    scanpath.plot(samples["x"], samples["y"], color="0.55", linewidth=0.5)
    x, y, duration_s = fixations["x"], fixations["y"], fixations["duration_s"].clip(0, 5)
    scanpath.plot(x, y, color=COLOURS["saccade"], linewidth=0.8)
    scanpath.scatter(x, y, 500 * duration_s, COLOURS["fixation"], alpha=0.6, ec="w", zorder=3)
    for number, place in enumerate(list(zip(x, y, strict=True))[:MAX_NAMED], 1):
        scanpath.annotate(str(number), place, ha="center", va="center", size=6, color="w")
    for (row, method), (kind, colour) in product(enumerate(methods[::-1]), COLOURS.items()):
        spans = excerpt.events.filter(kind=kind, method=method)["start", "duration_s"].rows()
        _shade(trace, spans, colour, band=(row / len(methods), 1 / len(methods)))
    trace.plot(excerpt.speeds["t"], excerpt.speeds["speed_deg_s"], color="0.1", linewidth=0.7)
    trace.set(xlabel="Time (s)", ylabel="Velocity (°/s)", xlim=(0, samples["t"].last() or 1))
    trace.locator_params(nbins=5)
    trace.yaxis.set_label_coords(-0.07, 0.5)  # or the ticks are laid out once more to place it
    trace.xaxis.set_label_coords(0.5, -0.11)
    trace.set_ylim(0, min(trace.get_ylim()[1], 1000))  # no eye is faster
    return _uri(figure)


def heat_map(fixations: pl.DataFrame, screen: Screen, backdrop: Backdrop) -> str:
    figure = Figure((5.4, 3.4))
    axes, span = figure.add_axes((0, 0, 1, 1)), (-MARGIN, 1 + MARGIN)
    _draw_screen(axes, screen, backdrop)
    y, x, duration_s = fixations["y", "x", "duration_s"].to_numpy().T
    heat, *_ = np.histogram2d(y, x, HEAT_BINS, [span, span], weights=duration_s)
    blur_mm = screen.distance_mm * np.radians(HEAT_SD_DEG) * HEAT_BINS / (1 + 2 * MARGIN)
    blur_x, blur_y = (min(blur_mm / mm, HEAT_BINS) for mm in (screen.width_mm, screen.height_mm))
    blurred = np.asarray(cv2.GaussianBlur(heat, (0, 0), sigmaX=blur_x, sigmaY=blur_y))
    share = blurred / (blurred.max() or 1)
    extent, alpha = (*span, *span[::-1]), 0.8 * np.clip(3 * share, 0, 1)
    axes.imshow(share, "YlOrRd", extent=extent, alpha=alpha, aspect=axes.get_aspect())
    return _uri(figure)


def main_sequence(saccades: pl.DataFrame) -> str:
    figure = Figure((5.4, 3.8))
    axes = figure.add_axes((0.12, 0.12, 0.86, 0.85))
    points = saccades["amplitude_deg", "peak_velocity_deg_s"].to_numpy().clip(0.1)
    axes.loglog(*points.T, ".", color=COLOURS["saccade"], alpha=0.4, markeredgewidth=0)
    axes.set(xlabel="Amplitude (°)", ylabel="Peak velocity (°/s)")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axis.set_major_formatter(FormatStrFormatter("%g"))
        axis.set_minor_locator(NullLocator())
    return _uri(figure)


def duration_against_amplitude(groups: pl.DataFrame) -> str:
    """Take the summary's rows by subject and condition."""
    figure = Figure((5.4, 3.8), layout="constrained")
    axes, handles = figure.subplots(), dict[str, Any]()
    groups = groups.select(
        "subject", "condition", x="mean_saccade_amplitude_deg", y="mean_fixation_duration_s"
    ).drop_nulls()
    for _, own in groups.group_by("subject", maintain_order=True):
        axes.plot(own["x"], own["y"], color="0.8", linewidth=1)
    for (condition,), own in groups.sort("condition").group_by("condition", maintain_order=True):
        marker = "osD^v"[len(handles) % 5]
        [handles[condition[:24]]] = axes.plot(own["x"], own["y"], marker)
    for subject, _, x, y in groups.rows() if len(groups) <= MAX_NAMED else ():
        axes.annotate(subject[:24], (x, y), (5, 3), textcoords="offset points", size=8)
    if 1 < len(handles) <= 10:
        figure.legend(handles.values(), handles.keys(), loc="outside upper center", ncols=4)
    axes.set(xlabel="Mean saccade amplitude (°)", ylabel="Mean fixation duration (s)")
    return _uri(figure, svg=True)


def pupil(samples: pl.DataFrame) -> str:
    figure = Figure((11, 2.9), layout="constrained")
    axes, t = figure.subplots(), samples["t"].to_numpy() - (samples["t"].first() or 0.0)
    edges = np.diff(np.r_[0, samples["radius_px"].is_nan().to_numpy(), 0])
    starts, ends = t[edges[:-1] > 0], t[np.flatnonzero(edges < 0).clip(max=len(t) - 1)]
    _shade(axes, list(zip(starts, ends - starts, strict=True)), COLOURS["blink"], label="Blink")
    axes.plot(t, samples["radius_px"], color=COLOURS["fixation"], linewidth=0.8, label="Radius")
    axes.plot(t, samples["mean_radius_px"], color=COLOURS["saccade"], label="Moving average")
    axes.set(xlabel="Time (s)", ylabel="Radius (px)")
    figure.legend(loc="outside upper center", ncols=3)
    return _uri(figure)


def _shade(
    axes: Axes, spans: list[Any], colour: str, label: str = "", band: tuple[float, float] = (0, 1)
) -> None:
    height = axes.get_xaxis_transform()
    axes.broken_barh(spans, band, transform=height, color=colour, alpha=0.22, lw=0, label=label)


def _draw_screen(axes: Axes, screen: Screen, backdrop: Backdrop) -> None:
    if backdrop.stimulus is not None:
        small = cv2.resize(backdrop.stimulus, STIMULUS_PX, interpolation=cv2.INTER_AREA)
        axes.imshow(small[..., ::-1], extent=(0, 1, 1, 0), alpha=0.55)
    axes.add_patch(Rectangle((0, 0), 1, 1, fill=False, edgecolor="0.3"))
    for name, left, top, right, bottom in backdrop.areas:
        box = Rectangle((left, top), right - left, bottom - top, fill=False, ec="#009e73", ls="--")
        axes.add_patch(box)
        axes.annotate(name[:24], (left, top), (2, -2), "data", "offset points", va="top", size=7)
    axes.set(xlim=(-MARGIN, 1 + MARGIN), ylim=(1 + MARGIN, -MARGIN))
    axes.set_aspect(screen.height_mm / screen.width_mm)
    axes.set_axis_off()


def _uri(figure: Figure, *, svg: bool = False) -> str:
    file = io.BytesIO()
    if svg:
        figure.savefig(file, format="svg", metadata={"Date": None})
    else:
        figure.savefig(file, format="webp", dpi=150, pil_kwargs={"quality": 85, "method": 0})
    kind = "svg+xml" if svg else "webp"
    return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"
