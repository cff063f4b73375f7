import cv2
import polars as pl
import pytest
from closeups import closeup
from gazeflow.nodes.pupil import PupilFit
from running import gazeflow

from gazeflow.engine.node import Tick
from gazeflow.messages import Blink, Frame


def run(images):
    node = PupilFit()
    seen = [node.process(Tick(n, n / 8), Frame(image)) for n, image in enumerate(images)]
    return [s.pupil for s in seen], [b for s in seen for b in s.blink] + node.finish()["blink"]


def test_a_failed_fit_or_a_sudden_radius_is_a_blink():
    images = closeup(), closeup(lid=1), closeup(radius=10), closeup(303, 224), closeup(lid=1)
    pupils, blinks = run(images)
    assert [pupil.state for pupil in pupils] == ["ok", "blink", "blink", "ok", "blink"]
    assert pupils[3].moved_px == pytest.approx(5, abs=0.3)
    assert pupils[3].mean_radius_px == pytest.approx(20, abs=1)
    assert blinks[:2] == [Blink("start", 0.125), Blink("end", 0.125, 0.375, 0.25)]
    assert [blink.phase for blink in blinks[2:]] == ["start", "end"]


def test_a_radius_that_stays_is_taken_up():
    pupils, _ = run([closeup()] + [closeup(radius=30)] * 6)
    assert pupils[-1].state == "ok"
    assert pupils[-1].mean_radius_px == pytest.approx(30, abs=1)


def test_track_takes_stills_as_unrelated(tmp_path):
    for number, radius in enumerate([12, 40]):
        cv2.imwrite(str(tmp_path / f"{number}.png"), closeup(radius=radius))
    gazeflow("track", tmp_path, "--graph", "pupil", "-o", tmp_path / "pupil.csv")
    table = pl.read_csv(tmp_path / "pupil.csv")
    assert table["radius_px"].to_list() == pytest.approx([12, 40], abs=1)
    assert table["moved_px"].to_list() == [None, None]
