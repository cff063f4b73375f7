import pytest

from gazeflow.engine import checker, draft
from gazeflow.engine.lanes import cores_of


@pytest.mark.parametrize(
    ("cores", "first", "second"),
    [([5], [5], [5]), ([2, 7], [2], [7]), ([0, 1, 2, 3], [0, 2], [1, 3]), (list(range(8)),) * 3],
)
def test_the_two_branches_are_kept_apart_only_where_cores_are_few(cores, first, second):
    graph = checker.check(draft.read("webcam"))
    lanes = {name: cores_of(graph, name, cores) for name in graph.nodes}
    assert lanes["landmarks"] == lanes["pose"] == first
    assert lanes["iris"] == lanes["gaze"] == lanes["blink"] == second
    assert lanes["page"] == cores
