import csv
import json
import math
import zlib
from functools import cache
from itertools import islice

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from running import DEMO, running, settled_gaze

from gazeflow.calibration.session import REACTION_S
from gazeflow.capture.stored import open_stored
from gazeflow.cli import main, train

pytest.importorskip("torch")

from gazeflow.models import loop

SCREEN = "--screen=1920x1080"


def invoke(*arguments, fails=False):
    """In this process, which has PyTorch loaded already."""
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert bool(result.exit_code) == fails, result.output
    return result


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def error(labels, *options):
    """Of `track`, on the last ten frames, as a share of the diagonal."""
    last, gaze = labels.with_name("last.csv"), labels.with_name("gaze.csv")
    invoke("track", last, *options, "-o", gaze)
    points = [(1920 * float(row["x"]), 1080 * float(row["y"])) for row in rows_of(gaze)]
    targets = [(float(row["x"]), float(row["y"])) for row in rows_of(last)]
    return np.mean(list(map(math.dist, points, targets))) / math.hypot(1920, 1080)


@pytest.fixture(scope="module")
def labels(tmp_path_factory):
    """Fifty stills of the demo's rendered person."""
    folder, lines = tmp_path_factory.mktemp("set"), ["file,x,y"]
    frames = islice(open_stored(DEMO / "calibration.mp4").frames, 50)
    for (tick, pixels), row in zip(frames, rows_of(DEMO / "calibration.csv"), strict=False):
        cv2.imwrite(str(folder / f"{tick.frame}.jpg"), pixels)
        lines.append(f"{tick.frame}.jpg,{row['x']},{row['y']}")
    (folder / "labels.csv").write_text("\n".join(lines))
    (folder / "last.csv").write_text("\n".join(lines[:1] + lines[41:]))
    return folder / "labels.csv"


@pytest.fixture(scope="module")
def trained(labels):
    @cache
    def model(arch):
        path = labels.with_name(f"{arch}.tflite")
        done = invoke("train", labels, SCREEN, "--arch", arch, "--steps=10", "--json", "-o", path)
        return path, json.loads(done.stdout)

    return model


@pytest.mark.parametrize("arch", train.ARCHITECTURES)
def test_each_architecture_learns_and_tracks_as_was_reported(labels, trained, arch):
    model, report = trained(arch)
    assert (report["training_frames"], report["left_out_frames"]) == (40, 10)
    errors = report["errors"]
    assert errors["model"] < errors["centre"] / 2
    assert error(labels, "--model", model) == pytest.approx(errors["model"], abs=1e-5)


def test_a_profile_is_fitted_anew_for_another_model_or_refused(labels, trained, demo_profile):
    (triple, _), (owleye, _), own = trained("triple"), trained("owleye"), labels.with_name("own")
    invoke("calibrate", "--from", labels, SCREEN, "--model", triple, "-o", own)
    fitted = error(labels, "--profile", own, "--model", triple)
    assert fitted < 0.04
    assert error(labels, "--profile", own) < 0.04
    assert error(labels, "--profile", demo_profile, "--model", owleye) < 0.04

    def refusal(*options):
        return invoke("track", labels, *options, "-o", own.with_name("no.csv"), fails=True).stderr

    assert "no pictures of the face" in refusal("--profile", demo_profile, "--model", triple)
    invoke("profile", own, "--strip")
    with np.load(own) as arrays:
        assert "face_crops" not in arrays
    assert error(labels, "--profile", own, "--model", triple) == fitted
    assert "another model" in refusal("--profile", own)


def test_a_running_graph_is_calibrated_on_top_of_its_model(trained, tmp_path):
    model, targets = (
        trained("triple")[0],
        [(0.1, 0.1), (0.9, 0.1), (0.9, 0.9), (0.1, 0.9), (0.5, 0.5)],
    )
    with running("participant", "--model", model) as run:
        assert not run.next("gaze", lambda gaze: gaze["valid"])["calibrated"]
        run.ask("calibration_start", screen_px=(1920, 1080), output=str(output := tmp_path / "own"))
        for x, y in targets:
            settled_gaze(run, x, y)
            first, *_, last = run.heard["gaze"][-7:]
            run.ask("calibration_dot", x=x, y=y, start=first["t"] - REACTION_S, end=last["t"])
        run.ask("calibration_finish")
        assert math.dist(settled_gaze(run, 0.7, 0.3), (0.7, 0.3)) < 0.15
    with np.load(output) as arrays:
        assert arrays["network_crc32"] == zlib.crc32(model.read_bytes())


def test_an_interrupted_run_ends_as_a_whole_one_does(labels, trained, tmp_path, monkeypatch):
    def interrupted(steps):
        yield from steps[:4]
        raise KeyboardInterrupt

    whole, _ = trained("owleye")
    command = "train", labels, SCREEN, "--arch=owleye", "--steps=10", "-o", tmp_path / "model"
    with monkeypatch.context() as patch:
        patch.setattr(loop, "SAVE_EVERY_S", 0)
        patch.setattr(train, "_progress", interrupted)
        invoke(*command, fails=True)
    assert "Resuming after step 4" in invoke(*command).stderr
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [whole.read_bytes()]


def test_the_left_out_labels_have_no_say_in_the_model(labels, trained):
    lines, other = labels.read_text().splitlines(), labels.with_name("other.csv")
    wrong = [f"{frame}.jpg,{frame},500" for frame in range(40, 50)]
    other.write_text("\n".join(lines[:41] + wrong))
    invoke("train", other, SCREEN, "--arch=owleye", "--steps=10", "-o", other.with_suffix(""))
    assert other.with_suffix("").read_bytes() == trained("owleye")[0].read_bytes()


def test_in_or_out_is_learned_and_sets_the_state(labels):
    """On this narrower screen, the last column of dots lies past the edge."""
    model, gaze = labels.with_name("in-out.tflite"), labels.with_name("in-out.csv")
    options = "--screen=1550x1080", "--arch=owleye", "--in-out", "--steps=30"
    assert "In or out is right" in invoke("train", labels, *options, "-o", model).stdout
    invoke("track", labels, "--model", model, "--set=blink.margin=9", "-o", gaze)
    states = ["off_screen" if float(row["x"]) > 1550 else "ok" for row in rows_of(labels)]
    assert np.mean(np.array(states) == [row["state"] for row in rows_of(gaze)]) > 0.9


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        (21, [SCREEN], "needs 30 frames"),
        (51, [SCREEN, "--in-out"], "off the screen"),
        (51, ["--screen=400x300"], "line 3"),
    ],
)
def test_a_set_that_cannot_train_is_told_why(labels, lines, options, message):
    few, model = labels.with_name("few.csv"), labels.with_name("none.tflite")
    few.write_text("\n".join(labels.read_text().splitlines()[:lines]))
    assert message in invoke("train", few, *options, "-o", model, fails=True).stderr
    assert not model.exists()


def test_without_the_extra_it_names_the_extra(labels, monkeypatch):
    monkeypatch.setattr(train, "find_spec", lambda name: None)
    assert "`train` extra" in invoke("train", labels, SCREEN, "-o", "model", fails=True).stderr
