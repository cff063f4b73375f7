"""PsychoPy is too large for CI. `tests/clients/psychopy.sh` installs it and runs these."""

import json
import os
import subprocess
from pathlib import Path

import pytest
import scripted

from gazeflow.recording.folder import read_markers

from .conftest import EXAMPLES

PYTHON = os.environ.get("PSYCHOPY_PYTHON")
pytestmark = pytest.mark.skipif(not PYTHON, reason="needs PSYCHOPY_PYTHON")
# In PsychoPy's units: from the centre, with y up.
TARGETS = [
    pytest.approx((2 * x - 1, 1 - 2 * y), abs=0.1) for x, y in (scripted.LEFT, scripted.RIGHT)
]


def psychopy(display, folder, *arguments):
    environment = display | {"HOME": str(folder), "PYTHONPATH": str(EXAMPLES.parent)}
    command = [PYTHON, *map(str, arguments)]
    return subprocess.check_output(command, env=environment, cwd=folder, text=True).splitlines()


def test_the_gazepoint_plug_in_reads_samples_and_fixations(run, display, tmp_path):
    reader = Path(scripted.__file__).with_name("psychopy_reader.py")
    lines = psychopy(display, tmp_path, reader, "127.1", run.addresses["opengaze"].split(":")[1])
    [read] = [json.loads(line) for line in lines if line.startswith("{")]
    samples = [event for event in read["events"] if event["kind"].startswith("GazepointSample")]
    ends = [event for event in read["events"] if event["kind"].startswith("FixationEnd")]
    assert len(samples) > 100
    assert len(ends) > 4
    assert {sample["status"] for sample in samples} == {0, 22}  # both eyes seen, or a blink
    on_target = [s for s in samples if (s["left_gaze_x"], s["left_gaze_y"]) in TARGETS]
    assert len(on_target) > 0.7 * len(samples)
    assert all((end["average_gaze_x"], end["average_gaze_y"]) in TARGETS for end in ends)
    assert all(0 < sample["time"] < read["now"] for sample in samples)


def test_the_example_records_its_trials(run, display, tmp_path):
    lines = psychopy(display, tmp_path, EXAMPLES / "psychopy_trial.py", run.port)
    [folder] = [line.removeprefix("Recorded in ") for line in lines if "Recorded in" in line]
    texts = [text for _, text in read_markers(Path(folder))]
    assert texts == ["word left", "blank", "word right", "blank"]
