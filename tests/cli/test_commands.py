import csv
import json
import shutil
import subprocess
import sys

import footage
import pytest
from running import DEMO, free_port, gazeflow, refusal, running

STATES = {"ok", "off_screen"}


def rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def tracked(clip, tmp_path_factory):
    path = tmp_path_factory.mktemp("tracked") / "gaze.out"
    gazeflow("track", clip, "-o", path)
    return path


def test_track_gives_a_row_a_frame_and_repeats_byte_for_byte(clip, tracked, tmp_path):
    table = rows(tracked)
    assert list(table[0])[:7] == ["frame", "t", "x", "y", "valid", "state", "ear"]
    assert [int(row["frame"]) for row in table] == list(range(60))
    assert float(table[30]["t"]) == pytest.approx(1)
    assert {row["state"] for row in table} <= STATES
    gazeflow("track", clip, "-o", tmp_path / "again.csv")
    assert (tmp_path / "again.csv").read_bytes() == tracked.read_bytes()


def test_a_live_run_keeps_the_contract_and_agrees_with_track(clip, tracked):
    with running("webcam", "--source", clip) as run:
        heard = run.to_end()
    nodes = heard["status"][-1]["nodes"]
    assert len(heard["gaze"]) == 60 - nodes["capture"]["drops"] == len(heard["head"])
    assert len({node["pid"] for node in nodes.values()}) == 7
    assert nodes["capture"]["info"]["clock"] == "due"
    for gaze in heard["gaze"]:
        assert (gaze["valid"], gaze["calibrated"]) == (True, False)
        assert 0 <= gaze["confidence"] <= 1
        assert gaze["t"] - heard["gaze"][0]["t"] == pytest.approx(gaze["frame"] / 30, abs=1e-3)
    for gaze, row in zip(heard["gaze"], rows(tracked), strict=False):
        if gaze["frame"] != int(row["frame"]):  # after a drop, the two have seen different frames
            break
        assert (gaze["x"], gaze["y"]) == pytest.approx((float(row["x"]), float(row["y"])), abs=1e-5)


def test_listed_images_are_unrelated_and_their_names_stay_text(tmp_path):
    scenes = {"=a.png": [footage.placing()], "b.png": [footage.placing(330, 205)], "c.png": []}
    for name, people in scenes.items():
        footage.cv2.imwrite(tmp_path / name, footage.scene(*people))
    (tmp_path / "list.csv").write_text("file\n=a.png\nb.png\nc.png\n./b.png\n")
    gazeflow("track", tmp_path / "list.csv", "-o", tmp_path / "gaze.csv")
    first, second, empty, again = rows(tmp_path / "gaze.csv")
    assert first["file"] == "'=a.png"
    assert (empty["x"], empty["valid"], empty["state"]) == ("", "0", "no_face")
    assert first["x"] != second["x"] == again["x"]


def test_track_never_harms_a_file(clip, tmp_path):
    video, output = shutil.copy(clip, tmp_path / "v.mp4"), tmp_path / "gaze.csv"
    assert "also an input" in refusal("track", video, "-o", video)
    output.write_text("kept")
    (tmp_path / "list.csv").write_text("file,frame\nv.mp4,1\nv.mp4,600\n")
    assert "no frame 600" in refusal("track", tmp_path / "list.csv", "-o", output)
    assert output.read_text() == "kept"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["gaze.csv", "list.csv", "v.mp4"]


def test_listen_prints_json_lines():
    with (
        footage.streaming(footage.scene(footage.placing())) as camera,
        running("webcam", "--source", camera.url) as run,
    ):
        lines = gazeflow("listen", "head", "-n", 3, "--port", run.port).stdout.splitlines()
    heads = [json.loads(line) for line in lines]
    assert [head["topic"] for head in heads] == ["head"] * 3
    assert 300 < heads[0]["z_mm"] < 800


def test_bench_accounts_for_every_frame(clip):
    figures = json.loads(gazeflow("bench", "webcam", "--source", clip, "--json").stdout)
    assert (figures["frames"] + figures["drops"], figures["face_share"]) == (60, 1)
    assert 0 < figures["latency_ms"]["median"] <= figures["latency_ms"]["p99"]
    assert len(figures["nodes"]) == 7
    assert "Cannot open camera 97" in refusal("bench", "webcam", "--source", "97")


def test_check_nodes_and_doctor():
    assert "10 nodes" in gazeflow("check", "webcam").stdout
    drawing = gazeflow("check", "webcam", "--mermaid").stdout
    assert drawing.startswith("flowchart LR") and 'n0 -- "frame" --> n1' in drawing
    assert "Did you mean 'webcam'?" in refusal("check", "webcan")
    assert "input   face: Face | None" in gazeflow("nodes", "pose").stdout
    port = free_port()
    report = gazeflow("doctor", "--port", port, check=False).stdout
    assert "match their hashes" in report and f"{port} is free" in report


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-P", "-m", "gazeflow", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "click" in imports
    assert not any(f" {name}\n" in imports for name in ("numpy", "cv2", "zmq", "polars"))


def test_the_example_of_a_users_own_node(clip):
    with running(DEMO.parents[1] / "examples/own_node/graph.yaml", "--source", clip) as run:
        heard = run.to_end()
    sides = ["left" if gaze["x"] < 0.4 else "right" for gaze in heard["gaze"]]
    assert sides and [message["value"] for message in heard["side"]] == sides


@pytest.mark.skipif(sys.platform != "linux", reason="names elsewhere are always Unicode")
def test_a_name_that_is_not_utf8_is_refused(clip, tmp_path):
    video = shutil.copy(clip, tmp_path / "caf\udce9.mp4")
    assert "caf?.mp4 is not UTF-8" in refusal("track", video, "-o", tmp_path / "gaze.csv")
