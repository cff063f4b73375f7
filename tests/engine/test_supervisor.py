import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from running import ended, free_port, refusal, running, wait_for

from gazeflow import wire
from gazeflow.errors import UserError
from gazeflow.launch import COMMAND

DIAMOND = """
nodes:
  source:  {type: "toys.py:Counter"}
  one:     {type: "toys.py:Reader", inputs: {picture: source}, params: {label: first}}
  other:   {type: "toys.py:Reader", inputs: {picture: source}}
  compare: {type: "toys.py:Compare", inputs: {one: one, other: other}}
publish: {same: compare.same, evens: compare.evens}
"""
FAULTY = """
nodes:
  source: {type: "toys.py:Counter"}
  reader: {type: "toys.py:Reader", inputs: {picture: source}}
  faulty: {type: "toys.py:Faulty", inputs: {reading: reader}}
publish: {out: faulty}
"""
NAMES = ["source", "one", "other", "compare"]
posix = pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")


def test_each_frame_is_joined_or_counted_as_dropped(toy_graph):
    with running(toy_graph(DIAMOND), "--set", "source.count=60", "--set", "source.fps=50") as run:
        heard = run.to_end()
    nodes, frames = heard["status"][-1]["nodes"], [message["frame"] for message in heard["same"]]
    assert frames[0] == 0
    assert frames == sorted(set(frames))
    assert len(frames) + nodes["source"]["drops"] == 60
    assert all(message["value"] and message["arrived"] > message["t"] for message in heard["same"])
    assert [m["value"] for m in heard["evens"]] == [n for n in frames if n % 2 == 0] + [-2]
    assert len({node["pid"] for node in nodes.values()} - {run.process.pid}) == 4
    assert nodes["one"]["info"] == {"label": "first"}


def test_a_slow_node_drops_frames_at_the_entrance_and_reads_whole_ones(toy_graph):
    with running(toy_graph(DIAMOND), "--set=source.count=150", "--set=one.delay_s=0.05") as run:
        heard = run.to_end()
    nodes = heard["status"][-1]["nodes"]
    assert nodes["source"]["drops"] > 75
    assert [nodes[name]["drops"] for name in NAMES[1:]] == [0, 0, 0]
    assert all(message["value"] for message in heard["same"])


def test_a_slow_node_that_feeds_no_topic_holds_up_nothing(toy_graph, tmp_path):
    side = '  side: {type: "toys.py:Reader", inputs: {picture: source}, params: {log: side.txt}}\n'
    graph = toy_graph(DIAMOND.replace("publish", side + "publish"))
    with running(graph, "--set=source.count=200", "--set=side.delay_s=0.2") as run:
        heard = run.to_end()
    lines = (tmp_path / "side.txt").read_text().splitlines()
    assert 0 < 2 * len(lines) < len(heard["same"])
    assert all(line.endswith("True") for line in lines)


def test_each_node_is_restarted_under_a_limit_of_its_own(toy_graph):
    with running(toy_graph(DIAMOND), "--set=source.fps=30") as run:
        for restarts in (1, 2):  # eight in all, which is over one node's limit
            for name in NAMES:
                psutil.Process(run.node(name)["pid"]).kill()
                run.node(name, lambda node: node["restarts"] == restarts)  # noqa: B023
                killed_s = time.perf_counter()
                run.next("same", lambda message: message["t"] > killed_s)  # noqa: B023
    frames = [message["frame"] for message in run.heard["same"]]
    assert frames == sorted(set(frames))
    assert all(message["value"] for message in run.heard["same"])


def pester(run):
    """Send a command that a frozen node cannot get to, as the recorder does."""
    with suppress(UserError):
        wire.request(run.port, "ponder", 0.05, for_s=0)


@posix
def test_a_frozen_node_is_restarted_and_no_other(toy_graph):
    side = '  side: {type: "toys.py:Tally", inputs: {picture: source, reading: one}}\n'
    with running(toy_graph(DIAMOND.replace("publish", side + "publish"))) as run:
        run.next("same")
        run.ask("ponder", for_s=3)  # holds up the frames, and is no freeze
        for name in ("source", "side"):
            psutil.Process(run.node(name)["pid"]).suspend()
        run.ask("hang")
        for name in ("source", "side", "one", "other"):
            run.node(name, lambda node: node["restarts"] or pester(run))
        back_s = time.perf_counter()
        assert run.next("same", lambda message: message["t"] > back_s)["value"]
        restarts = {name: node["restarts"] for name, node in run.next("status")["nodes"].items()}
        assert restarts == {"source": 1, "one": 1, "other": 1, "compare": 0, "side": 1}
        assert "Restarting node 'one': it froze, on one frame" in run.log
        assert "Restarting node 'source': it froze, with no sign of life" in run.log


def test_frames_pass_a_last_node_by_while_it_is_away(toy_graph):
    last = '  last: {type: "toys.py:Tardy", inputs: {reading: one}}\n'
    with running(toy_graph(DIAMOND.replace("publish: {", last + "publish: {last: last, "))) as run:
        run.next("last")
        psutil.Process(run.node("last")["pid"]).kill()
        killed_s = time.perf_counter()
        for _ in range(20):
            run.next("same", lambda message: message["t"] > killed_s)
        assert run.heard["last"][-1]["frame"] < run.heard["same"][-15]["frame"]


def test_the_last_status_says_why_the_run_ended(toy_graph):
    with running(toy_graph(FAULTY), "--set=faulty.fault=refuse") as run:
        last = run.to_end(code=1)["status"][-1]
    assert (last["running"], last["error"]) == (False, "Turn it off and on.")


@pytest.mark.skipif(sys.platform != "linux", reason="writes to /dev/full")
def test_a_log_on_a_full_disk_stops_nothing(toy_graph):
    port = free_port()
    command = [*COMMAND, "run", toy_graph(DIAMOND), f"--port={port}", "--set=source.count=150"]
    with wire.subscribe(port, ["status"]) as socket, Path("/dev/full").open("w") as full:
        subprocess.run(command, stderr=full)
        socket.rcvtimeo = 5000
        while (status := wire.receive(socket)[1])["running"]:
            pass
    source = status["nodes"]["source"]
    assert (source["frames"] + source["drops"], status["error"]) == (150, None)


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("start", ["'faulty' could not start", "KeyError", "toys.py, line"]),
        ("divide", ["'faulty' keeps failing", "ZeroDivisionError", "toys.py, line"]),
        ("exit", ["'faulty' keeps failing", "code 3"]),
        ("refuse", ["Turn it off and on."]),
    ],
)
def test_a_node_that_cannot_work_ends_the_run_with_its_own_error(toy_graph, fault, words):
    message = refusal(
        "run", toy_graph(FAULTY), "--port", free_port(), f"--set=faulty.fault={fault}"
    )
    assert all(word in message for word in words)


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
@pytest.mark.parametrize("children", [1, 4, "running"])
def test_nothing_is_left_however_the_run_ends(toy_graph, tmp_path_factory, name, children):
    temporary = tmp_path_factory.mktemp("t")
    with running(toy_graph(DIAMOND), env=os.environ | {"TMPDIR": str(temporary)}) as run:
        supervisor = psutil.Process(run.process.pid)
        if children == "running":
            run.next("same")
        else:
            wait_for(lambda: len(supervisor.children()) >= children)
        nodes = supervisor.children()
        run.process.send_signal(getattr(signal, name))
        run.to_end(code=-signal.SIGKILL if name == "SIGKILL" else 0)
    wait_for(lambda: all(map(ended, nodes)) and not any(temporary.iterdir()))


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_a_node_that_is_slow_to_start_is_not_left_either(toy_graph, name):
    with running(toy_graph(FAULTY), "--set=faulty.fault=dawdle") as run:
        supervisor = psutil.Process(run.process.pid)
        wait_for(lambda: len(supervisor.children(recursive=True)) == 4)
        family = supervisor.children(recursive=True)
        run.process.send_signal(getattr(signal, name))
        run.to_end(code=-signal.SIGKILL if name == "SIGKILL" else 0)
    wait_for(lambda: all(map(ended, family)))
    with running(toy_graph(DIAMOND), port=run.port) as again:
        assert again.next("same")["value"]


def test_nodes_also_work_over_tcp_as_on_windows(toy_graph, tmp_path):
    (too_long := tmp_path / ("x" * 100)).mkdir()
    with running(toy_graph(DIAMOND), env=os.environ | {"TMPDIR": str(too_long)}) as run:
        node = psutil.Process(run.node("one")["pid"])
        assert {socket.laddr.ip for socket in node.net_connections("tcp")} == {"127.0.0.1"}
        node.kill()
        killed_s = time.perf_counter()
        assert run.next("same", lambda message: message["t"] > killed_s)["value"]


def test_a_busy_port_is_named_and_another_works(toy_graph):
    graph = toy_graph(DIAMOND)
    with running(graph) as first, running(graph) as second:
        assert first.next("same")["value"]
        assert second.next("same")["value"]
        assert f"Port {first.port} is in use" in refusal("run", graph, "--port", first.port)


def test_it_listens_on_loopback_alone(toy_graph):
    with running(toy_graph(DIAMOND)) as run:
        run.next("same")
        supervisor = psutil.Process(run.process.pid)
        sockets = [s for p in [supervisor, *supervisor.children()] for s in p.net_connections()]
    assert {socket.laddr.ip for socket in sockets} == {"127.0.0.1"}


def test_a_subscriber_that_never_reads_costs_the_others_nothing(toy_graph):
    port = free_port()
    settings = "--set=source.count=4000", "--set=source.fps=2000"
    with wire.subscribe(port), running(toy_graph(DIAMOND), *settings, port=port) as run:
        heard = run.to_end()
    assert len(heard["same"]) == heard["status"][-1]["nodes"]["compare"]["frames"]
