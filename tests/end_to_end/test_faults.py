"""The whole pipeline on a live stream, while things go wrong around it."""

import shutil
import subprocess
import sys
import time
from pathlib import Path

import cv2
import footage
import numpy as np
import psutil
import pytest
from running import DEMO, free_port, running, wait_for

from gazeflow import connect, wire
from gazeflow.errors import UserError
from gazeflow.launch import COMMAND
from gazeflow.recording import folder

FACE = footage.scene(footage.placing())
JPEG = cv2.imencode(".jpg", FACE)[1].tobytes()


def fresh_gaze(run, valid=True):
    since_s = time.perf_counter()
    return run.next("gaze", lambda gaze: gaze["t"] > since_s and gaze["valid"] == valid)


def capture_says(run, **facts):
    run.node("capture", lambda node: facts.items() <= node["info"].items())


def test_gaze_and_the_recording_outlive_each_node(tmp_path):
    labels = shutil.copytree(DEMO, tmp_path / "demo") / "calibration.csv"
    with (
        footage.streaming(FACE) as camera,
        running(
            "record", "--source", camera.url, f"--set=gaze.labels={labels}", cwd=tmp_path
        ) as run,
    ):
        before = fresh_gaze(run)
        labels.unlink()  # a restart must not calibrate anew
        [path] = (tmp_path / "recordings").iterdir()
        wait_for((path / "gaze.csv").exists)
        for name in sorted(run.next("status")["nodes"], key=lambda name: name == "record"):
            last = fresh_gaze(run)
            run.next("gaze", lambda _: last["frame"] in recorded_frames(path))  # noqa: B023
            psutil.Process(run.node(name)["pid"]).kill()
            run.node(name, lambda node: node["restarts"])
            after = fresh_gaze(run)
            assert after["calibrated"]
            assert after["raw_x"] == pytest.approx(before["raw_x"], abs=0.15)
        run.next("gaze", lambda _: recorded_frames(path)[-1] > after["frame"])
        run.stop()
        heard = run.to_end()
    assert {node["restarts"] for node in heard["status"][-1]["nodes"].values()} == {1}
    kept, sent = recorded_frames(path), [gaze["frame"] for gaze in heard["gaze"]]
    assert kept == sorted(set(kept))
    assert set(kept) >= {frame for frame in sent if frame <= last["frame"]} | {sent[-1]}


def recorded_frames(path):
    return [message["frame"] for message in folder.read_messages(path, "gaze")]


def test_whatever_a_live_source_does_is_told_and_no_stale_point_is_valid():
    troubles = [
        (None, "lost"),
        (b"", "lost"),
        (np.zeros_like(FACE), "black"),
        (JPEG[: len(JPEG) // 4], "broken"),
        (np.random.default_rng(0).bytes(5000), "broken"),
    ]
    with footage.streaming(FACE) as camera, running("webcam", "--source", camera.url) as run:
        capture_says(run, state="live", size="640x480", clock="arrival")
        for picture, state in troubles:
            fresh_gaze(run)
            camera.picture = picture
            first = fresh_gaze(run, valid=False)
            capture_says(run, state=state)
            since = [gaze for gaze in run.heard["gaze"] if gaze["t"] >= first["t"]]
            assert {(gaze["state"], gaze["x"]) for gaze in since} == {("no_face", None)}
            camera.picture = FACE

        camera.picture = footage.scene(footage.placing(600, 300, 2), size=(1280, 720))
        capture_says(run, state="live", size="1280x720")
        fresh_gaze(run)

        with connect("head", port=run.port) as tracker:
            wait_for(tracker.latest)
            camera.picture = None  # a restart finds no camera, and must wait for it
            psutil.Process(run.node("capture")["pid"]).kill()
            wait_for(lambda: tracker.latest() is None)
        run.node("capture", lambda node: node["restarts"] and node["info"]["state"] == "lost")
        camera.picture = FACE
        fresh_gaze(run)
        assert run.node("capture")["restarts"] == 1
    times_s = [gaze["t"] for gaze in run.heard["gaze"]]
    assert times_s == sorted(set(times_s))


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's files")
def test_a_full_disk_loses_neither_the_old_profile_nor_the_calibration(demo_profile, tmp_path):
    path = Path(shutil.copy(demo_profile, tmp_path))
    with footage.streaming(FACE) as camera, running("webcam", "--source", camera.url) as run:
        fresh_gaze(run)
        run.ask("calibration_start", screen_px=(1920, 1080), output=path)
        for x, y in [(0.1, 0.1), (0.9, 0.1), (0.1, 0.9), (0.9, 0.9)]:
            start = fresh_gaze(run)["t"]
            end = run.next("gaze", lambda gaze: gaze["t"] > start + 0.9)["t"]  # noqa: B023
            run.ask("calibration_dot", x=x, y=y, start=start, end=end)
        calibrator = psutil.Process(run.node("calibrator")["pid"])
        before = calibrator.rlimit(psutil.RLIMIT_FSIZE)
        calibrator.rlimit(psutil.RLIMIT_FSIZE, (100_000, before[1]))
        with pytest.raises(UserError, match=r"Cannot write .*demo\.profile: File too large"):
            run.ask("calibration_finish")
        assert not fresh_gaze(run)["calibrated"]
        assert [file.read_bytes() for file in tmp_path.iterdir()] == [demo_profile.read_bytes()]
        calibrator.rlimit(psutil.RLIMIT_FSIZE, before)
        run.ask("calibration_finish")
        assert fresh_gaze(run)["calibrated"]


def in_small_space(folder, size):
    """Return the start of a command that sees a small file system in this folder."""
    mount = f'mount -t tmpfs -o size={size} tmpfs "$0" && exec "$@"'
    start = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, str(folder)]
    if not shutil.which("unshare") or subprocess.run([*start, "true"]).returncode:
        pytest.skip("needs Linux's mount namespaces")
    return start


def test_a_containers_shared_memory_is_enough_for_1080p(tmp_path):
    frames = [footage.scene(footage.placing(960, 450, 3), size=(1920, 1080))] * 20
    clip, port = footage.write_video(tmp_path / "hd.mp4", frames), free_port()
    run = [*COMMAND, "run", "webcam", f"--source={clip}", f"--port={port}"]
    with wire.subscribe(port, ["gaze"]) as socket:
        subprocess.run([*in_small_space("/dev/shm", "64m"), *run], check=True)
        socket.rcvtimeo = 5000
        assert wire.receive(socket)[1]["valid"]
