from types import SimpleNamespace

import pytest

from gazeflow.engine.board import Progress
from gazeflow.engine.graph import Graph, NodeSpec, Port
from gazeflow.engine.watchdog import LOOK_EVERY_S, Watchdog

FED = NodeSpec("", "", {}, {"frame": Port("source", "out")})
GRAPH = Graph(
    {"source": NodeSpec("", "", {}, {}), "path": FED, "side": FED}, {"out": Port("path", "out")}
)


@pytest.mark.parametrize(
    ("name", "state", "killed_after_s"),
    [
        ("path", {}, 2),
        ("path", {"slowest_s": 1}, 10),
        ("path", {"least_s": 50}, 50),
        ("path", {"frames": 0}, 20),
        ("path", {"commanded": 1}, 120),
        ("path", {"absent": 1}, None),
        ("path", {"absent": 1, "pulse": 0}, 20),
        ("path", {"done": 10, "feed": 0}, None),
        ("path", {"done": 10, "feed": 0, "pulse": 0}, 2),
        ("side", {}, 20),
        ("side", {"feed": 0}, None),
        ("side", {"resting": 1}, None),
        ("side", {"resting": 1, "frames": 0, "pulse": 0}, 2),
        ("source", {"feed": 0}, None),
    ],
)
def test_how_long_a_node_may_get_nothing_done(name, state, killed_after_s):
    rows = {name: Progress() for name in GRAPH.nodes}
    watchdog = Watchdog(GRAPH, SimpleNamespace(nodes=rows))
    rows["source"].done = 10
    row = rows[name]
    row.record(state.get("slowest_s", 0.002), 0.005)
    row.done, row.frames = state.get("done", 9), state.get("frames", 9)
    for flag in ("commanded", "absent", "resting"):
        setattr(row, flag, flag in state)

    def frozen():
        row.pulses += state.get("pulse", 1)
        rows["source"].done += state.get("feed", 1)
        return watchdog.look(name, state.get("least_s", 0))

    after_s = next((looks * LOOK_EVERY_S for looks in range(800) if frozen()), None)
    assert after_s == (killed_after_s and pytest.approx(killed_after_s, abs=LOOK_EVERY_S))
