"""released/ holds what version 0.1.0 made of five frames of the demo's rendered person."""

import csv
from pathlib import Path

import pytest
from running import DEMO, gazeflow

from gazeflow.calibration.profile import load_samples

RELEASED = Path(__file__).with_name("released")


def points(path):
    rows = csv.DictReader(path.read_text().splitlines())
    return [float(row[key]) for row in rows for key in ("x", "y", "confidence")]


@pytest.mark.parametrize(("name", "samples"), [("whole", 5), ("stripped", 0)])
def test_a_stored_profile_gives_the_points_that_it_gave(name, samples, tmp_path):
    profile, listed = RELEASED / f"{name}.profile", tmp_path / "frames.csv"
    rows = (f"{DEMO / 'calibration.mp4'},{frame}\n" for frame in (20, 30, 40, 50))
    listed.write_text("file,frame\n" + "".join(rows))
    gazeflow("track", listed, "--profile", profile, "-o", tmp_path / "gaze.csv")
    assert points(tmp_path / "gaze.csv") == pytest.approx(points(RELEASED / "gaze.csv"), abs=0.003)
    assert len(load_samples(profile)) == samples
