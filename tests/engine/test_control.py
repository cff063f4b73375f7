import socket
import time
from contextlib import suppress

import msgpack
import psutil
import pytest
import zmq
from running import running, wait_for

from gazeflow import wire
from gazeflow.errors import UserError

GRAPH = """
nodes:
  source: {type: "toys.py:Counter", params: {fps: 30}}
  reader: {type: "toys.py:Reader", inputs: {picture: source}}
  tally:  {type: "toys.py:Tally", inputs: {picture: source, reading: reader}, on_demand: true}
publish: {out: reader}
"""


@pytest.fixture
def run(toy_graph):
    with running(toy_graph(GRAPH)) as run:
        run.next("out")
        yield run


def test_a_command_reaches_its_node_and_outlasts_a_restart(run):
    assert time.perf_counter() < run.ask("clock")["t"] < time.perf_counter()
    assert run.ask("relabel", label="new") == {"label": "new"}
    psutil.Process(run.node("reader")["pid"]).kill()
    run.node("reader", lambda node: node["restarts"])
    restarted_s = time.perf_counter()
    run.next("out", lambda message: message["t"] > restarted_s)
    assert run.node("reader")["info"] == {"label": "new"}


def test_a_node_on_demand_starts_rests_and_may_crash(run):
    assert "tally" not in run.next("status")["nodes"]
    wait_for(lambda: run.ask("count")["value"] > 3)
    run.ask("count", rest=True)
    run.node("tally", lambda node: node["frames"] and not node["rate_hz"])
    rested = run.ask("count")["value"]
    wait_for(lambda: run.ask("count")["value"] > rested)
    with pytest.raises(UserError, match="'tally' has ended"):
        run.ask("crash")
    wait_for(lambda: run.ask("count")["value"] > 0)
    assert run.process.poll() is None


def test_a_wrong_request_gets_an_error_and_the_graph_goes_on(run):
    for command, arguments, words in [
        ("relable", {}, "Did you mean 'relabel'"),
        ("relabel", {}, "needs label"),
        ("relabel", {"lable": "x"}, "Did you mean 'label'"),
        ("relabel", {"label": [1]}, "Expected `str`"),
    ]:
        with pytest.raises(UserError, match=words):
            run.ask(command, **arguments)
    with zmq.Context() as context, context.socket(zmq.REQ) as client:
        client.connect(wire.address(wire.control_port(run.port)))
        for body in [b"", b"\xc1", b"\x81\xa1\xff\x01", b"\x81\xa1a" + b"\x91" * 100_000, b"\x90"]:
            client.send(body)
            assert "msgpack map" in msgpack.unpackb(client.recv())["error"]
    with pytest.raises(UserError, match="No graph answers"):
        wire.request(run.port, "relabel", 0.5, label="x" * 2_000_000)
    assert run.ask("relabel", label="x")


def test_a_web_pages_post_runs_no_command(run):
    # To ZeroMQ's oldest protocol, "P" is the length of a first frame. The body holds a second.
    body = msgpack.packb({"command": "relabel", "label": "foreign"})
    post = b"POST / HTTP/1.1\r\n\r\n".ljust(ord("P") + 1) + bytes([len(body) + 1, 0]) + body
    with socket.create_connection(("127.0.0.1", wire.control_port(run.port)), 2) as page:
        page.sendall(post)
        with suppress(OSError):
            while page.recv(1000):
                pass
    posted_s = time.perf_counter()
    status = run.next("status", lambda status: status["t"] > posted_s)
    assert status["nodes"]["reader"]["info"] == {"label": ""}


def test_a_marker_is_published_with_its_senders_time(run):
    text, sent_s = '="a" <b>\r\n', time.perf_counter() - 2
    assert run.ask("marker", text=text, t=sent_s) == {"t": sent_s}
    assert run.next("marker").items() >= {"t": sent_s, "text": text}.items()
    assert time.perf_counter() < run.ask("marker", text="now")["t"] == run.next("marker")["t"]
    for wrong in [{}, {"text": 1}, {"text": "x" * 1001}, {"text": "x", "time": 1}]:
        with pytest.raises(UserError, match="takes `text`"):
            run.ask("marker", **wrong)
    for t in (sent_s + 1e9, float("nan")):
        with pytest.raises(UserError, match="graph's clock"):
            run.ask("marker", text="x", t=t)
