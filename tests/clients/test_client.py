import asyncio
import csv
import subprocess
import sys
from contextlib import closing
from itertools import islice
from pathlib import Path

import pytest
import running
from running import free_port, wait_for
from scripted import LEFT, RIGHT

import gazeflow
from gazeflow import clock, messages
from gazeflow.client import types
from gazeflow.launch import Launch
from gazeflow.recording.folder import read_manifest, read_markers

from .conftest import AWKWARD, COUNTER


def test_connecting_loads_only_pyzmq_and_msgpack(run):
    script = f"""
import sys
before = set(sys.modules)
import gazeflow
assert set(sys.modules) - before == {{"gazeflow"}}
with gazeflow.connect(port={run.port}) as tracker:
    tracker.receive()
new = set(sys.modules) - before
print(*{{n.partition(".")[0] for n in new if "site-packages" in str(sys.modules[n])}})
"""
    loaded = subprocess.check_output([sys.executable, "-Pc", script], text=True).split()
    assert set(loaded) - {"gazeflow"} == {"zmq", "msgpack"}


@pytest.mark.parametrize("name", ["Gaze", "Fixation", "Saccade", "Blink", "Head", "Pupil"])
def test_a_type_has_the_fields_that_its_node_sends(name):
    sent = getattr(messages, name).__struct_fields__
    assert getattr(gazeflow, name)._fields == ("frame", "t", *sent)


def test_samples_and_events_come_typed_and_in_order(run):
    with gazeflow.connect("gaze", "fixation", port=run.port) as tracker:
        heard = []
        for message in tracker:
            if isinstance(message, gazeflow.Fixation):
                break
            heard.append(message)
        assert (message.x, message.y) in [pytest.approx(p, abs=0.02) for p in (LEFT, RIGHT)]
        assert heard == sorted(heard, key=lambda gaze: gaze.frame)
        assert wait_for(tracker.latest).t < tracker.now()
        with pytest.raises(gazeflow.UserError, match="Name 'head'"):
            tracker.latest("head")


def test_a_slow_reader_gets_the_newest_and_an_exact_count(run):
    with gazeflow.connect("marker", port=run.port, backlog=5) as tracker:
        for number in range(3000):
            tracker.mark(str(number))
        wait_for(lambda: (marker := tracker.latest()) and marker.text == "2999")
        assert [int(marker.text) for marker in tracker.pending()] == list(range(2995, 3000))
        assert tracker.missed == 2995


def test_waiting_times_out_or_is_cancelled_without_loss(run):
    async def wait(tracker):
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(tracker.receive_async(), 0.02)
        t = tracker.mark(AWKWARD)
        assert await anext(aiter(tracker)) == gazeflow.Marker(t, AWKWARD)

    with gazeflow.connect("marker", port=run.port) as tracker:
        with pytest.raises(TimeoutError):
            tracker.receive(0.05)
        asyncio.run(wait(tracker))


def test_the_clocks_offset_lies_within_its_doubt(run):
    with gazeflow.connect(port=run.port) as tracker:
        offset_s, doubt_s = tracker.sync()
        assert abs(offset_s) <= doubt_s
        offset_s, doubt_s = clock.offset_s(lambda: tracker.request("clock")["t"] + 1234, 3)
        assert abs(offset_s - 1234) <= doubt_s


def test_markers_are_recorded_split_trials_and_stay_text(run, tmp_path):
    with gazeflow.connect(port=run.port) as tracker:
        with pytest.raises(gazeflow.UserError, match="No recording"):
            tracker.stop_recording()
        folder = Path(tracker.start_recording(subject="s01"))
        wait_for(lambda: read_manifest(folder).screen)
        marks = []
        for text in (AWKWARD, "pause", "go easy", "go easy"):
            marks.append((tracker.mark(text), text))
            later = (gaze for gaze in tracker if gaze.t > marks[-1][0] and gaze.valid)
            assert len(list(islice(later, 12))) == 12
        marks.append((tracker.mark("pause"), "pause"))
        assert tracker.stop_recording() == str(folder)
    assert read_markers(folder) == marks

    with gazeflow.start(folder, "marker", port=free_port()) as replay:
        assert replay.mark("new") < replay.now()
        with pytest.raises(gazeflow.UserError, match="A replay takes"):
            replay.start_recording()

    how = "--trial-start", "(?s)(?P<condition>easy|=.*)", "--trial-end", "pause"
    running.gazeflow("analyze", folder, *how, "-o", tmp_path)
    with (tmp_path / "events.csv").open(newline="", encoding="utf-8") as file:
        events = list(csv.DictReader(file))
    trials = {
        (f"'{AWKWARD}", f"'{AWKWARD}"): 0,
        ("easy", "go easy"): 2,
        ("easy", "go easy (2)"): 3,
    }
    assert {(event["condition"], event["trial"]) for event in events} == set(trials)
    for event in events:
        number = trials[event["condition"], event["trial"]]
        assert marks[number][0] - 1e-3 < float(event["start"]) < marks[number + 1][0]
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<b>&amp;" not in report
    assert "&lt;b&gt;&amp;amp;" in report


def test_a_started_graph_ends_and_a_patient_reader_hears_the_next(toy_graph):
    graph, port = toy_graph(COUNTER), free_port()
    with gazeflow.start(graph, "out", port=port, settings={"source.fps": 50}) as first:
        patient = gazeflow.connect("out", port=port, reconnect=True)
        plain = gazeflow.connect("out", port=port)
        assert first.receive().fields["whole"]
        plain.receive()
        with pytest.raises(gazeflow.UserError, match="runs on port"):
            gazeflow.start(graph, port=port)
    with patient, plain:
        assert all(isinstance(message, types.Other) for message in plain)
        assert plain.latest() is None
        ended_t = patient.pending()[-1].fields["t"]
        with closing(Launch(str(graph), port)):
            assert next(m for m in patient if m.fields["t"] > ended_t + 0.1)
            assert patient.mark("again") > ended_t


def test_mistakes_are_named():
    port = free_port()
    for options, words in [
        ({"port": port, "timeout_s": 0.1}, f"No graph answers on port {port}"),
        ({"port": "5570"}, "whole number"),
        ({"port": port, "backlog": 0}, "above zero"),
        ({"port": port, "host": "127.0.0.2"}, "a host and a key"),
        ({"port": port, "host": "127.0.0.2", "key": __file__}, "not a key"),
    ]:
        with pytest.raises(gazeflow.UserError, match=words):
            gazeflow.connect(**options)
    with pytest.raises(gazeflow.UserError, match="Did you mean 'webcam'"):
        gazeflow.start("webcan", port=port)
