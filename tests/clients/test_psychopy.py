"""PsychoPy is too large for CI. `tests/clients/psychopy.sh` installs it and runs these."""

import json
import math
import os
import subprocess
from contextlib import closing
from pathlib import Path
from threading import Event, Thread

import numpy as np
import pytest
import scripted
from running import PATIENCE_S, address_of, settled_gaze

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
    return subprocess.check_output(
        command, env=environment, cwd=folder, text=True, timeout=PATIENCE_S
    ).splitlines()


def plug_in(run, display, folder, *more):
    reader = Path(scripted.__file__).with_name("psychopy_reader.py")
    port = address_of(run, "opengaze").split(":")[1]
    lines = psychopy(display, folder, reader, "127.1", port, *more)
    print(*(line[:300] for line in lines), sep="\n")  # its errors, should the test fail
    [read] = [json.loads(line) for line in lines if line.startswith("{")]
    return read


def watch_red_targets(person, display, done):
    """Press the space bar now and then, and have the person look at whatever is red."""
    from Xlib import XK, X
    from Xlib.display import Display
    from Xlib.ext.xtest import fake_input

    with closing(Display(display["DISPLAY"])) as screen:
        while not done.wait(0.15):
            image = screen.screen().root.get_image(0, 0, 1000, 800, X.ZPixmap, 0xFFFFFF)
            pixels = np.frombuffer(image.data, np.uint8).reshape(800, 1000, 4)
            y, x = np.nonzero((pixels[..., 2] > 200) & (pixels[..., 1] < 50))
            if len(x):
                person.ask("look", x=x.mean() / 1000, y=y.mean() / 800)
            else:
                for motion in (X.KeyPress, X.KeyRelease):
                    fake_input(screen, motion, screen.keysym_to_keycode(XK.XK_space))


def test_the_gazepoint_plug_in_calibrates_on_its_own_targets(person, display, tmp_path):
    watcher = Thread(target=watch_red_targets, args=(person, display, done := Event()))
    watcher.start()
    try:
        read = plug_in(person, display, tmp_path, "calibrate")
    finally:
        done.set()
        watcher.join()
    assert read["calibration"]["SUMMARY"]["VALID_POINTS"] >= 5
    assert math.dist(settled_gaze(person, 0.3, 0.7), (0.3, 0.7)) < 0.12


def test_the_gazepoint_plug_in_reads_samples_and_fixations(run, display, tmp_path):
    read = plug_in(run, display, tmp_path)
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
