"""The whole pipeline against the truth, on rendered people whom the network never saw."""

import math
import shutil
import time
from itertools import product

import cv2
import numpy as np
import polars as pl
import pytest
from running import gazeflow, running, settled_gaze

from gazeflow.errors import UserError
from gazeflow.messages import Head
from gazeflow.participant import Look, Person, Renderer, Scene, Webcam

PEOPLE = [(2_000_010, 0.1, False), (2_000_011, 0.9, False), (2_000_012, 0.5, True)]


def draw(folder, name, looks, person=PEOPLE[0], mirrored=False):
    seed, tone, glasses = person
    scene = Scene(Webcam(mirrored=mirrored))
    renderer = Renderer(Person.random(seed, skin_tone=tone, glasses=glasses), scene)
    for n, look in enumerate(looks):
        cv2.imwrite(folder / f"{name}{n}.png", renderer.render(look, n))
    rows = [f"{name}{n}.png,{1920 * look.x},{1080 * look.y}" for n, look in enumerate(looks)]
    (folder / f"{name}.csv").write_text("\n".join(["file,x,y", *rows]))
    return folder / f"{name}.csv"


def track(labels, *options):
    gazeflow("track", labels, "-o", labels.with_suffix(".out"), *options)
    return pl.read_csv(labels.with_suffix(".out"))


def test_uncalibrated_left_is_left_and_the_head_pose_is_true(tmp_path):
    turns = [(15, 0, 0), (-15, 0, 0), (0, 10, 0), (0, -10, 0), (8, -5, 10), (-8, 5, -10)]
    looks = [Look(x=0.1), Look(x=0.9), Look(y=0.1), Look(y=0.9)]
    looks += [Look(Head(*turn, 60, 30, 600)) for turn in turns]
    errors_deg = []
    for person, mirrored in zip(PEOPLE, (False, True, False), strict=True):
        labels = draw(tmp_path, "look", looks, person, mirrored)
        table = track(labels, f"--set=capture.mirrored={mirrored}")
        assert table["x"][0] < 0.35 < 0.65 < table["x"][1]
        assert table["y"][2] + 0.4 < table["y"][3]
        assert table["head_x_mm"][4:].to_list() == pytest.approx([60] * 6, abs=12)
        seen = table.select("head_yaw_deg", "head_pitch_deg", "head_roll_deg").to_numpy()[4:]
        errors_deg.append(seen - turns)
    # A face's shape biases its pitch, so one person's mean error may be larger.
    assert np.abs(errors_deg).mean(axis=(0, 1)).max() < 4
    assert np.abs(errors_deg - np.mean(errors_deg, axis=1, keepdims=True)).max() < 4


def test_a_mirrored_camera_works_after_calibration_without_being_told(tmp_path):
    dots = [Look(x=x, y=y) for x, y in product((0.05, 0.35, 0.65, 0.95), repeat=2)]
    fresh = [Look(x=x, y=y) for x, y in product((0.2, 0.8), repeat=2)]
    labels, profile = draw(tmp_path, "dot", dots, mirrored=True), tmp_path / "p"
    gazeflow("calibrate", "--from", labels, "--screen=1920x1080", "-o", profile)
    table = track(draw(tmp_path, "fresh", fresh, mirrored=True), "--profile", profile)
    for point, look in zip(table.select("x", "y").rows(), fresh, strict=True):
        assert math.dist(point, (look.x, look.y)) < 0.12


def test_a_running_graph_takes_profiles_and_hints_and_notices_another_camera(
    demo_profile, tmp_path
):
    person = "--set=capture.seed=2000003", "--set=capture.glasses=false", "--set=capture.fps=15"
    with running("participant", *person) as run:
        run.next("gaze")
        damaged = tmp_path / "damaged.profile"
        damaged.write_bytes(demo_profile.read_bytes()[:5000])
        with pytest.raises(UserError, match="is damaged"):
            run.ask("load_profile", profile=str(damaged))
        with pytest.raises(UserError, match="not a gazeflow profile"):
            run.ask("calibration_start", screen_px=(1920, 1080), output=str(damaged))

        kept = shutil.copy(demo_profile, tmp_path / "kept.profile")
        run.ask("load_profile", profile=str(kept))
        assert math.dist(settled_gaze(run, 0.3, 0.6), (0.3, 0.6)) < 0.1
        run.ask("calibration_start", screen_px=(1920, 1080), output=str(kept))
        with pytest.raises(UserError, match="4 or more different targets"):
            run.ask("calibration_finish")
        assert kept.read_bytes() == demo_profile.read_bytes()

        before = settled_gaze(run, 0.5, 0.5)
        for _ in range(6):
            run.ask("hint", x=before[0] + 0.1, y=before[1], t=run.next("gaze")["t"])
        assert settled_gaze(run, 0.5, 0.5)[0] == pytest.approx(before[0] + 0.1, abs=0.04)
        with pytest.raises(UserError, match="No face was seen at that time"):
            run.ask("hint", x=0.5, y=0.5, t=time.perf_counter() + 100)

        assert settled_gaze(run, 0.5, 1.5)[1] > 1.1
        assert run.next("gaze")["state"] in ("off_screen", "blink")
        assert run.node("gaze")["info"]["warning"] is None
    with running("participant", "--set=capture.size=640x360", "--profile", demo_profile) as run:
        info = run.node("gaze", lambda node: node["info"].get("warning"))["info"]
    assert "made with a camera at 640x480" in info["warning"]
