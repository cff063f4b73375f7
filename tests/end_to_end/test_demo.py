import csv
import json
import math
import os
import re
import shutil

import footage
import pytest
from running import DEMO, gazeflow, refusal, running

from gazeflow.calibration import notes


@pytest.fixture(scope="module")
def truth():
    with (DEMO / "truth.csv").open() as file:
        return [(float(row["x"]), float(row["y"]), row["event"]) for row in csv.DictReader(file)]


@pytest.fixture
def labels(truth, tmp_path):
    """Every third fixated frame of the demo's first six seconds."""
    rows = [
        f'"{DEMO / "clip.mp4"}",{n},{1920 * round(x, 1)},{1080 * round(y, 2)}'
        for n, (x, y, event) in enumerate(truth[:180])
        if event == "fixation" and n % 3 == 0
    ]
    (tmp_path / "labels.csv").write_text("\n".join(["file,frame,x,y", *rows]))
    return tmp_path / "labels.csv"


def test_the_demo_publishes_true_gaze_fixations_and_blinks(truth):
    with running("demo") as run:
        heard, log = run.to_end(), run.log
    assert all(gaze["calibrated"] for gaze in heard["gaze"])
    shut = [gaze for gaze in heard["gaze"] if truth[gaze["frame"]][2] == "blink"]
    assert shut and sum(gaze["valid"] for gaze in shut) <= len(shut) / 4
    assert 2 <= sum(blink["phase"] == "end" for blink in heard["blink"]) <= 3
    start_s = heard["gaze"][0]["t"] - heard["gaze"][0]["frame"] / 30
    fixations = [f for f in heard["fixation"] if f["phase"] == "end" and f["duration_s"] > 0.3]
    assert len(fixations) >= 8
    for fixation in fixations:
        x, y, _ = truth[round(30 * ((fixation["start"] + fixation["end"]) / 2 - start_s))]
        assert math.dist((fixation["x"], fixation["y"]), (x, y)) < 0.12
    assert float(re.search(r"latency \S+ ms.*error (\S+) degrees", log)[1]) < 2


def test_evaluate_scores_fresh_frames_and_never_the_calibrations_own(demo_profile, labels):
    figures = json.loads(gazeflow("evaluate", labels, "--profile", demo_profile, "--json").stdout)
    assert 0.1 < figures["accuracy"]["deg"] < 3
    assert figures["share_of_diagonal"] == pytest.approx(figures["accuracy"]["px"] / 2203, 1e-3)
    own = DEMO / "calibration.csv"
    assert "fitted on every frame" in refusal("evaluate", own, "--profile", demo_profile)


def test_a_stripped_profile_is_private_small_and_gives_the_same_gaze(
    demo_profile, labels, tmp_path
):
    stripped = tmp_path / "stripped.profile"
    assert "no pictures" in gazeflow("profile", demo_profile, "--strip", "-o", stripped).stdout
    assert notes.has_pictures(demo_profile)
    assert stripped.stat().st_size < demo_profile.stat().st_size / 4
    assert stripped.stat().st_mode == demo_profile.stat().st_mode
    for name, path in (("whole.csv", demo_profile), ("stripped.csv", stripped)):
        gazeflow("track", labels, "--profile", path, "-o", tmp_path / name)
    assert (tmp_path / "whole.csv").read_bytes() == (tmp_path / "stripped.csv").read_bytes()


@pytest.mark.parametrize(
    ("targets", "words"),
    [
        ([(100, 100), (900, 900), (1800, 100)], "4 or more different targets"),
        ([(x, 540) for x in range(100, 1900, 200)], "one line"),
        ([(x, y) for x in (100, 1800) for y in (100, 900)], "No face"),
    ],
)
def test_a_calibration_that_fails_leaves_the_old_profile(demo_profile, tmp_path, targets, words):
    footage.cv2.imwrite(tmp_path / "wall.png", footage.scene())
    labels, old = tmp_path / "labels.csv", shutil.copy(demo_profile, tmp_path / "old.profile")
    labels.write_text("file,x,y\n" + "".join(f"wall.png,{x},{y}\n" for x, y in targets))
    assert words in refusal("calibrate", "--from", labels, "--screen=1920x1080", "-o", old)
    assert old.read_bytes() == demo_profile.read_bytes()


def test_no_kernel_is_loaded_or_compiled_on_a_live_frame(demo_profile, clip):
    env = os.environ | {"NUMBA_DEBUG_CACHE": "1", "PYTHONUNBUFFERED": "1"}
    with running("webcam", "--source", clip, "--profile", demo_profile, env=env) as run:
        assert any(gaze["valid"] for gaze in run.to_end()["gaze"])
        starting, live = run.log.split("Publishing on")
    assert "[cache]" in starting
    assert "[cache]" not in live
