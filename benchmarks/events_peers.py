"""Run a peer with its defaults, in its own environment: events_peers.py PEER CSV..."""

import math
import sys
from pathlib import Path

import numpy as np
import polars as pl


def rate_hz(path):
    return round(1 / pl.read_csv(path, n_rows=100)["t"].diff().mean())


def pymovements(path, method):
    import pymovements as pm

    experiment = pm.Experiment(1024, 768, 38, 30, 67, "upper left", rate_hz(path))
    gaze = pm.gaze.from_csv(
        path, experiment, time_column="t", time_unit="s", pixel_columns=["x_px", "y_px"]
    )
    gaze.pix2deg()
    gaze.pos2vel()
    gaze.detect(method)
    frame = gaze.events.frame
    per_s = pl.duration(seconds=1) if frame["onset"].dtype == pl.Duration else 1000
    return frame.select(kind="name", start=pl.col("onset") / per_s, end=pl.col("offset") / per_s)


def remodnav(path):
    from remodnav import EyegazeClassifier

    table, rate = pl.read_csv(path), rate_hz(path)
    classifier = EyegazeClassifier(math.degrees(math.atan2(190, 670)) / 512, rate)
    samples = np.rec.fromarrays([table["x_px"].to_numpy(), table["y_px"].to_numpy()], names="x,y")
    # Its default window of 19 ms must be an odd number of samples, and at least three.
    window_s = (max(int(0.019 * rate) | 1, 3) + 0.5) / rate
    events = classifier(classifier.preproc(samples, savgol_length=window_s))
    kinds = {"FIXA": "fixation", "SACC": "saccade", "ISAC": "saccade"}
    rows = [(kinds.get(e["label"], "other"), e["start_time"], e["end_time"]) for e in events]
    frame = pl.DataFrame(rows, ["kind", "start", "end"], orient="row")
    return frame.with_columns(pl.col("end") - 1 / rate)  # its ends are exclusive


if __name__ == "__main__":
    peer, _, method = sys.argv[1].partition(":")
    for path in map(Path, sys.argv[2:]):
        events = pymovements(path, method) if peer == "pymovements" else remodnav(path)
        events.write_csv(path.with_suffix(".events"))
