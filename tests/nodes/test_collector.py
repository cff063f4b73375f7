import cv2
import numpy as np
import pytest
from gazeflow.nodes.collector import Collector

from gazeflow.engine.node import Tick
from gazeflow.errors import UserError
from gazeflow.messages import Frame, Gaze
from gazeflow.training.labels import read_labels


@pytest.mark.parametrize(
    ("start", "end", "tenths"),
    [
        (0.55, 0.85, [6, 7, 8]),
        (1.02, 1.02, [10]),
        (1.02, 1.55, [11, 12, 15]),  # around the blink
        (2.5, 3.0, []),
    ],
)
def test_a_window_keeps_its_own_frames(tmp_path, monkeypatch, start, end, tenths):
    monkeypatch.setattr("os.nice", lambda by: 0, raising=False)
    node, table = Collector(), tmp_path / "lab.csv"
    [step] = node.on_collect_start(table, "anna", (800, 600), tasks=[("click", 1)])["steps"]
    for n in range(1, 20):
        gaze = Gaze(state="ok", calibrated=False, valid=n not in (13, 14))
        frame = Frame(np.full((8, 8, 3), 10 * n, np.uint8))
        node.process(Tick(n, n / 10), frame, None, None, None, gaze)
    assert node.on_collect_window(step["step"], start, end) == {"frames": len(tenths)}
    if not tenths:
        assert not list(tmp_path.iterdir())
        return
    labels = read_labels(table, None)
    assert [round(cv2.imread(str(e.path)).mean() / 10) for e in labels.entries] == tenths
    assert labels.targets[-1] == pytest.approx(step["points"][0], abs=1e-3)
    with pytest.raises(UserError, match="no step that this sitting still needs"):
        node.on_collect_window(step["step"], start, end)
