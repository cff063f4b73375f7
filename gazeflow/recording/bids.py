"""Eye-tracking data as the Brain Imaging Data Structure has it, from version 1.11 on."""

import gzip
import json
from collections.abc import Sequence
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from gazeflow.errors import UserError
from gazeflow.messages import Screen
from gazeflow.storage import replacing
from gazeflow.tables import inert

BIDS_VERSION = "1.11.0"
MAX_EMPTY_ROWS = 10_000_000
GZIP_LEVEL = 1  # noise hardly packs, so more would mostly cost time
REACH_PERIODS = 0.6  # takes in a jittery sample, but not the neighbour of a dropped one


def recording_files(
    samples: pl.DataFrame,
    events: pl.DataFrame,
    markers: Sequence[tuple[float, str]],
    screen: Screen,
    task: str,
) -> dict[str, bytes]:
    """Return each file's content under the end of its name."""
    grid, rate_hz = _on_grid(samples, screen)
    start_s = samples["t"][0]
    eye_events = events.select(
        onset=pl.col("start") - start_s, duration="duration_s", trial_type="kind"
    )
    marks = [(t - start_s, 0.0, " ".join(text.split()) or None) for t, text in markers]
    whole = [(0.0, len(grid) / rate_hz, "recording")]
    task_events = pl.DataFrame(
        sorted(whole + marks, key=lambda m: m[0]), eye_events.schema, orient="row"
    )
    physio = {
        "TaskName": task,
        "PhysioType": "eyetrack",
        "RecordedEye": "cyclopean",
        "SampleCoordinateSystem": "gaze-on-screen",
        "SamplingFrequency": rate_hz,
        "StartTime": 0,
        "Columns": grid.columns,
        "timestamp": {"Description": "An even grid, holding the nearest samples.", "Units": "s"},
        "x_coordinate": {"Description": "From the screen's left.", "Units": "pixel"},
        "y_coordinate": {"Description": "From the screen's top.", "Units": "pixel"},
    }
    presentation = {
        "ScreenDistance": screen.distance_mm / 1000,
        "ScreenOrigin": ["top", "left"],
        "ScreenResolution": [screen.width_px, screen.height_px],
        "ScreenSize": [screen.width_mm / 1000, screen.height_mm / 1000],
    }
    about_eye_events = {
        "TaskName": task,
        "Description": f"Found by gazeflow {version('gazeflow')} with a velocity threshold (I-VT).",
        "Columns": eye_events.columns,
        "OnsetSource": "timestamp",
    }
    files = {
        "events.tsv": _tsv(task_events, header=True),
        "events.json": _json({"TaskName": task, "StimulusPresentation": presentation}),
        "recording-eye1_physio.tsv.gz": gzip.compress(_tsv(grid), GZIP_LEVEL, mtime=0),
        "recording-eye1_physio.json": _json(physio),
    }
    if len(events):
        files["recording-eye1_physioevents.tsv.gz"] = gzip.compress(_tsv(eye_events), mtime=0)
        files["recording-eye1_physioevents.json"] = _json(about_eye_events)
    return files


def add_to_dataset(root: Path, entities: dict[str, str], files: dict[str, bytes]) -> Path:
    """Write the files under their full names, all or none, and return their folder."""
    parts = {key: f"{key}-{label}" for key, label in entities.items()}
    folder = root.joinpath(*(parts[key] for key in ("sub", "ses") if key in parts), "beh")
    new = {folder / "_".join([*parts.values(), end]): content for end, content in files.items()}
    if taken := next(filter(Path.exists, new), None):
        raise UserError(f"{taken} exists already. Give another --run, --session or --task.")
    if not (description := root / "dataset_description.json").exists():
        made_by = [{"Name": "gazeflow", "Version": version("gazeflow")}]
        about = {"Name": root.resolve().name, "BIDSVersion": BIDS_VERSION, "DatasetType": "raw"}
        new[description] = _json(about | {"GeneratedBy": made_by})
    with ExitStack() as undo:
        for path, content in new.items():
            with replacing(path) as file:
                file.write(content)
            undo.callback(path.unlink)
        undo.pop_all()
    return folder


def _on_grid(samples: pl.DataFrame, screen: Screen) -> tuple[pl.DataFrame, float]:
    """BIDS wants even sampling, which a webcam does not give."""
    if len(samples) < 2:
        raise UserError("There are too few samples to export.")
    t = samples["t"].to_numpy() - samples["t"][0]
    steps_s = np.diff(t)
    rate_hz = round(float(1 / steps_s[steps_s < 1.5 * np.median(steps_s)].mean()), 6)
    count = round(t[-1] * rate_hz) + 1
    if count - len(t) > MAX_EMPTY_ROWS:
        raise UserError(f"The samples pause for {steps_s.max():.0f} s. Export each part alone.")
    points = samples.select(
        timestamp=t,
        x_coordinate=pl.col("x") * screen.width_px,
        y_coordinate=pl.col("y") * screen.height_px,
    )
    grid = pl.DataFrame({"timestamp": np.arange(count) / rate_hz}).join_asof(
        points, on="timestamp", strategy="nearest", tolerance=REACH_PERIODS / rate_hz
    )
    return grid.fill_nan(None), rate_hz


def _tsv(table: pl.DataFrame, *, header: bool = False) -> bytes:
    text = inert(table).write_csv(
        separator="\t", include_header=header, null_value="n/a", float_precision=6
    )
    return text.encode()


def _json(content: dict[str, Any]) -> bytes:
    return f"{json.dumps(content, indent=2)}\n".encode()
