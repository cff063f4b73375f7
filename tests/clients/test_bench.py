import json
import shutil

import pytest
import scripted
from running import gazeflow

from gazeflow.engine import checker, draft


def test_bench_reads_through_each_interface(tmp_path):
    shutil.copy(scripted.__file__, tmp_path)
    (tmp_path / "graph.yaml").write_text(scripted.GRAPH)
    done = gazeflow("bench", tmp_path / "graph.yaml", "--seconds=2", "--json")
    interfaces = json.loads(done.stdout)["interfaces"]
    assert set(interfaces) == {"client", "opengaze", "lsl", "websocket"}
    for figures in interfaces.values():
        assert figures["frames"]
        assert 0 < figures["latency_ms"]["median"] > figures["added_ms"]["median"]


@pytest.mark.parametrize("name", ["opengaze", "lsl", "websocket"])
def test_a_bridges_graph_is_webcam_and_one_node_off_the_path(name):
    plain, bridged = (checker.check(draft.read(graph)) for graph in ("webcam", name))
    assert set(bridged.nodes) - set(plain.nodes) == {name}
    assert (set(bridged.path), bridged.publish) == (set(plain.path), plain.publish)
