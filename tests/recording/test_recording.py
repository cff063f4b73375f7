"""Record a real run, then use the recording in each way."""

import sys
from contextlib import closing

import footage
import polars as pl
import psutil
import pytest
from closeups import closeup
from running import gazeflow, refusal, running, wait_for

from gazeflow.capture.video import Video
from gazeflow.engine.control import Control
from gazeflow.engine.graph import Graph, NodeSpec
from gazeflow.messages import Screen
from gazeflow.recording import folder, recorder
from gazeflow.wire import spare_port

TIMES = "t", "start", "end"
linux = pytest.mark.skipif(sys.platform != "linux", reason="limits another process's files")


@pytest.fixture(scope="module")
def recorded(clip, tmp_path_factory):
    root = tmp_path_factory.mktemp("recorded")
    with running("record", "--source", clip, "--set", "record.subject=007", cwd=root) as run:
        heard = run.to_end()
    [path] = (root / "recordings").iterdir()
    return path, heard


@pytest.fixture
def filming(tmp_path):
    """A light graph that runs for 20 s."""
    clip = footage.write_video(tmp_path / "eye.mp4", [closeup()[160:280, 220:380].copy()] * 600)
    (tmp_path / "graph.yaml").write_text(
        "include: pupil\nnodes:\n"
        "  record: {type: record, params: {folder: out, video: true}, inputs: {frame: capture}}"
    )
    with running(tmp_path / "graph.yaml", "--source", clip) as run:
        yield run, run.node("record", lambda node: node["frames"] > 30)


def without(message, *names):
    return {name: value for name, value in message.items() if name not in ("arrived", *names)}


def test_every_message_the_graph_and_the_screen_are_kept_but_no_video(recorded):
    path, heard = recorded
    assert {"gaze", "head", "fixation", "status"} <= set(folder.topics(path)) == set(heard)
    for topic in set(heard) - {"status"}:
        assert list(folder.read_messages(path, topic)) == [without(m) for m in heard[topic]]
    manifest = folder.read_manifest(path)
    assert (manifest.subject, manifest.screen) == ("007", Screen())
    assert manifest.graph["nodes"]["ivt"]["inputs"] == {"gaze": "blink.gaze"}
    assert not (path / "video").exists()


def test_a_replay_says_the_same_on_the_present_clock(recorded):
    path, heard = recorded
    with running(path) as run:
        again = run.to_end()
    shift_s = again["gaze"][0]["t"] - heard["gaze"][0]["t"]
    for topic in set(heard) - {"status"}:
        for old, new in zip(heard[topic], again[topic], strict=True):
            assert without(new, *TIMES) == without(old, *TIMES)
            assert all(abs(new[k] - old[k] - shift_s) < 1e-6 for k in TIMES if old.get(k))
            assert heard["gaze"][-1]["arrived"] < new["t"] <= new["arrived"]
    assert again["status"][-1]["running"] is False
    assert set(again["status"][-1]["nodes"]["replay"]) == set(heard["status"][0]["nodes"]["gaze"])


def test_analyze_finds_the_events_that_were_published(recorded, tmp_path):
    path, heard = recorded
    gazeflow("analyze", path, "-o", tmp_path, "--show", 0)
    events = pl.read_csv(tmp_path / "events.csv", schema_overrides={"subject": pl.String})
    ends = [message["end"] for message in heard["fixation"] if message["phase"] == "end"]
    assert events.filter(kind="fixation")["end"].to_list() == pytest.approx(ends, abs=1e-6)
    assert set(events["subject"]) == {"007"}


def test_the_folder_above_a_recording_gets_a_hint(recorded):
    assert f"Did you mean {recorded[0]}?" in refusal("run", recorded[0].parent)


def check_film(path):
    """Return the frames' numbers, once the video is found to hold just those, at their times."""
    listed = pl.read_csv(path / folder.VIDEO_TIMES)
    video = Video(str(path / folder.VIDEO))
    assert video.size == "160x120"
    assert list(video) == pytest.approx(list(listed["t"] - listed["t"][0]), abs=0.001)
    return listed["frame"].to_list()


def test_a_killed_recorder_goes_on_in_the_same_recording(filming, tmp_path):
    run, node = filming
    [path] = (tmp_path / "out").iterdir()
    recording = psutil.Process(node["pid"])
    recording.suspend()
    for name in (folder.VIDEO, folder.VIDEO_TIMES, "pupil.csv"):
        with (path / name).open("ab") as file:
            file.write(b"torn by the kill")
    recording.kill()
    run.node("record", lambda n: n["restarts"] and n["frames"] > node["frames"] + 30)
    run.stop()
    heard = [message["frame"] for message in run.to_end()["pupil"]]
    assert list((tmp_path / "out").iterdir()) == [path]
    for frames in ([m["frame"] for m in folder.read_messages(path, "pupil")], check_film(path)):
        assert frames == sorted(set(frames))
        assert (frames[0], frames[-1]) == (heard[0], heard[-1])


def fill_disk(run, node, path):
    """Return a function that makes room again."""
    recording, limit = psutil.Process(node["pid"]), (path / "pupil.csv").stat().st_size + 2001
    before = recording.rlimit(psutil.RLIMIT_FSIZE)
    recording.rlimit(psutil.RLIMIT_FSIZE, (limit, before[1]))
    run.node("record", lambda node: "Make room" in (node["info"]["error"] or ""))
    for _ in range(60):
        assert run.next("pupil")["state"] == "ok"
    return lambda: recording.rlimit(psutil.RLIMIT_FSIZE, before)


@linux
def test_a_full_disk_tears_no_row_and_stops_no_tracking(filming, tmp_path):
    run, node = filming
    [path] = (tmp_path / "out").iterdir()
    fill_disk(run, node, path)
    run.stop()
    run.to_end(code=1)
    assert "The recording stopped early" in run.log
    assert (path / "pupil.csv").read_text().endswith(",\n")
    assert len(check_film(path)) >= node["frames"]


@linux
def test_no_row_is_lost_if_room_is_made_in_time(filming, tmp_path):
    run, node = filming
    [path] = (tmp_path / "out").iterdir()
    fill_disk(run, node, path)()
    run.node("record", lambda node: node["info"]["error"] is None)
    run.stop()
    heard = run.to_end(code=1)["pupil"]
    assert "frames could not be written to the video" in run.log
    assert list(folder.read_messages(path, "pupil")) == [without(m) for m in heard]
    assert check_film(path)[-1] == heard[-1]["frame"]


def test_a_cameras_password_is_not_recorded(tmp_path):
    source = NodeSpec("capture", "", {"source": "rtsp://me:secret@camera/eye?key=secret"}, {})
    path = recorder.create(tmp_path, Graph({"capture": source}, {}))
    params = folder.read_manifest(path).graph["nodes"]["capture"]["params"]
    assert params == {"source": "rtsp://camera/eye"}


def test_a_validation_during_the_run_is_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(recorder, "PROFILE_EVERY_S", 0.02)
    graph = Graph({"gaze": NodeSpec("gaze", "", {}, {}, ("profile",))}, {}, spare_port())
    profile = {"screen": Screen(800, 600), "validation": None}
    with closing(Control(graph.port, lambda *_: profile, print)) as control:
        control.open()
        path = recorder.create(tmp_path, graph)
        with closing(recorder.Recorder(path, graph, print)) as recording:
            wait_for(lambda: folder.read_manifest(recording.folder).screen == Screen(800, 600))
            profile["validation"] = {"targets": 9}
            assert wait_for(lambda: folder.read_manifest(recording.folder).validation) == {
                "targets": 9
            }
