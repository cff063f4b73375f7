"""Another address on loopback stands in for the network."""

import json
import sys

import pytest
import running
import zmq
from running import refusal

import gazeflow
from gazeflow import wire
from gazeflow.keys import Keys

from .conftest import COUNTER

HOST = "127.0.0.2"
pytestmark = pytest.mark.skipif(sys.platform == "darwin", reason="it has one such address")


def test_only_the_holder_of_the_key_hears_and_commands(toy_graph, tmp_path):
    graph = toy_graph(COUNTER)
    running.gazeflow("keys", "-o", tmp_path)
    assert "holds keys already" in refusal("keys", "-o", tmp_path)
    own, key = f"--key={tmp_path / 'graph.key'}", tmp_path / "client.key"
    assert "go together" in refusal("run", graph, f"--share={HOST}")
    assert "IPv4 address" in refusal("run", graph, "--share=0.0.0.0", own)
    # A stranger may well know the graph's public key.
    stranger = Keys(*zmq.curve_keypair(), Keys.read(key).peer)
    with running.running(graph, f"--share={HOST}", own) as run, zmq.Context() as context:
        run.next("out")
        outsiders = [wire.Place(run.port, HOST, keys) for keys in (None, stranger)]
        with (
            outsiders[0].subscribe(context, [""]) as plain,
            outsiders[1].subscribe(context, [""]) as wrong,
        ):
            for place in outsiders:
                commands = wire.Commands(context, place)
                with pytest.raises(gazeflow.UserError, match="answers to this key"):
                    commands.ask("marker", {"text": "outsider"}, 0.3)
                commands.close()
            with gazeflow.connect("out", host=HOST, port=run.port, key=key) as tracker:
                assert tracker.receive().fields["whole"]
                assert tracker.request("relabel", label="far") == {"label": "far"}
                tracker.mark("holder")
                assert run.next("marker")["text"] == "holder"
                far = f"--host={HOST}", f"--port={run.port}", f"--key={key}"
                assert json.loads(running.gazeflow("listen", "out", "-n1", *far).stdout)["whole"]
                run.stop()
                assert list(tracker)
            assert not plain.poll(0)
            assert not wrong.poll(0)
        run.to_end()
