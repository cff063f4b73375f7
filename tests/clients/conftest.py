import os
import shutil
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import scripted
from running import running

EXAMPLES = Path(__file__).parents[2] / "examples"
AWKWARD = '=1+1 "a" $\\x$ <b>&amp;\r\n\té/>'
PERSON = """
include: opengaze
nodes:
  capture: {type: participant, params: {glasses: false, fps: 15}}
  opengaze: {params: {port: 0, output: opengaze.profile}}
"""
COUNTER = """
nodes:
  source: {type: "toys.py:Counter"}
  reader: {type: "toys.py:Reader", inputs: {picture: source}}
publish: {out: reader}
"""


@pytest.fixture(scope="package")
def site():
    """The port that serves the examples."""
    handler = partial(SimpleHTTPRequestHandler, directory=EXAMPLES)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()


@pytest.fixture(scope="package")
def run(tmp_path_factory, site):
    """Scripted eyes, with every bridge. `addresses` says where each serves."""
    folder = tmp_path_factory.mktemp("graph")
    shutil.copy(scripted.__file__, folder)
    (folder / "graph.yaml").write_text(scripted.GRAPH)
    with running(folder / "graph.yaml", f"--set=websocket.origins=http://127.0.0.1:{site}/") as run:
        nodes = run.next("status")["nodes"]
        run.addresses = {name: node["info"].get("address") for name, node in nodes.items()}
        run.pids = {name: node["pid"] for name, node in nodes.items()}
        yield run
        run.stop()
        assert not any(node["restarts"] for node in run.to_end()["status"][-1]["nodes"].values())


@pytest.fixture(scope="module")
def person(tmp_path_factory):
    graph = tmp_path_factory.mktemp("person") / "graph.yaml"
    graph.write_text(PERSON)
    with running(graph, "--no-profile") as run:
        assert not run.next("gaze")["calibrated"]
        yield run


@pytest.fixture
def display():
    """The environment of a program on a virtual screen of 1000 by 800 pixels."""
    if not shutil.which("Xvfb"):
        pytest.skip("needs Xvfb")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1000x800x24", "-noreset"]
    with subprocess.Popen([*command, "-nolisten", "tcp"], stdout=-1, text=True) as server:
        yield os.environ | {"DISPLAY": f":{server.stdout.readline().strip()}"}
        server.terminate()
