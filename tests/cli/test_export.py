import json
import os
import subprocess
import sysconfig
from contextlib import closing
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from scanpaths import GEOMETRY, SCREEN, scanpath, with_blink

from gazeflow.cli import main
from gazeflow.recording import folder
from gazeflow.recording.writer import Table

SAMPLES = with_blink(scanpath(rate_hz=30), 1)
STEM = "set/sub-ann/beh/sub-ann_task-read_"


@pytest.fixture(autouse=True)
def _recording(tmp_path, monkeypatch):
    """A webcam's: its times jitter, and frame 5 was dropped."""
    monkeypatch.chdir(tmp_path)
    about = {"subject": "ann", "condition": "read", "screen": SCREEN}
    folder.write_manifest(
        Path("rec"), folder.Manifest(1, gazeflow="", started="", started_t=0, **about)
    )
    jitter_s = np.random.default_rng(0).uniform(-0.003, 0.003, len(SAMPLES))
    gaze = SAMPLES.with_columns(pl.col("t") + jitter_s + 900).to_dicts()
    marker = [{"t": 901.0, "label": "=page\t2"}]
    for topic, messages in ("gaze", gaze[:5] + gaze[6:]), ("marker", marker):
        with closing(Table(folder.table_path(Path("rec"), topic), messages[0])) as table:
            for message in messages:
                table.add(message)


def export(*arguments):
    return CliRunner().invoke(main, ["export", *arguments, "-o", "set"], catch_exceptions=False)


def read(end, **options):
    return pl.read_csv(STEM + end, separator="\t", null_values="n/a", **options)


def test_samples_lie_on_an_even_grid_with_their_events():
    export("rec")
    about = json.loads(Path(STEM + "recording-eye1_physio.json").read_text())
    assert about["SamplingFrequency"] == pytest.approx(30, abs=0.1)
    grid = read("recording-eye1_physio.tsv.gz", has_header=False).to_numpy()
    expected_px = SAMPLES["x", "y"].to_numpy() * (1600, 1000)
    expected_px[5] = np.nan
    np.testing.assert_allclose(grid[:, 1:], expected_px, atol=1e-5)
    np.testing.assert_allclose(np.diff(grid[:, 0]), 1 / about["SamplingFrequency"], atol=2e-6)
    kinds = read("recording-eye1_physioevents.tsv.gz", has_header=False)[:, 2]
    assert set(kinds) == {"fixation", "saccade", "blink"}
    assert read("events.tsv").row(1) == (pytest.approx(1, abs=0.004), 0, "'=page 2")


def test_the_official_validator_accepts_a_dataset():
    SAMPLES.write_csv("gaze.csv")
    assert export("rec").exit_code == 0
    assert export("rec", "--task", "look", "--run", "2").exit_code == 0
    assert export("gaze.csv", *GEOMETRY, "--subject", "02", "--session", "a").exit_code == 0
    validator = Path(sysconfig.get_path("scripts"), "bids-validator-deno")
    offline = os.environ | {"DENO_NO_UPDATE_CHECK": "1"}
    done = subprocess.run([validator, "set"], capture_output=True, env=offline)
    assert done.returncode == 0, done.stdout.decode()


def test_nothing_is_overwritten():
    Path("set").mkdir()
    Path("set/dataset_description.json").write_text("mine")
    assert export("rec").exit_code == 0
    assert "exists already" in export("rec").stderr
    assert Path("set/dataset_description.json").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rec", "--subject", "../x"], "only letters and digits"),
        (["rec/gaze.csv"], "needs --screen"),
        (["rec", "--screen", "800x600"], "together"),
    ],
)
def test_bad_input_is_explained(arguments, message):
    assert message in export(*arguments).stderr
    assert not Path("set").exists()
