import math
import sys

import pytest
from running import refusal

from gazeflow.errors import UserError
from gazeflow.training.collection import Collection
from gazeflow.training.labels import read_labels
from gazeflow.training.plan import USUAL, plan

TASKS, SCREEN_PX = [("grid", 4), ("click", 2)], (800, 600)


def sit(table, steps, subject="anna", sitting=None, screen_px=SCREEN_PX):
    collection = Collection(table, subject, sitting, TASKS, screen_px)
    offered = list(collection.left.values())
    for step in offered[:steps]:
        collection.add(step, [(b"picture", step.points[0])] * 2)
    return collection.sitting, offered


def test_a_sitting_resumes_until_it_is_finished(tmp_path):
    table = tmp_path / "=new" / "-lab.csv"
    sitting, steps = sit(table, 2)
    assert sit(table, 1, "bo")[0] == sitting == "1"
    table.write_text(table.read_text().rstrip())  # as an editor may
    assert sit(table, 4) == ("1", steps[2:])
    assert sit(table, 1)[0] == "2"
    assert sit(table, 9, sitting="1") == ("1", [])
    labels = read_labels(table, None)
    assert labels.subjects == ["anna"] * 4 + ["bo"] * 2 + ["anna"] * 10
    assert labels.sittings == ["1"] * 14 + ["2"] * 2
    assert labels.targets[0] == pytest.approx(steps[0].points[0], abs=1e-3)
    assert len({entry.path for entry in labels.entries}) == 16
    assert sys.platform == "win32" or not labels.entries[0].path.stat().st_mode & 0o077


def test_another_screen_is_not_mixed_in(tmp_path):
    sit(tmp_path / "a.csv", 1)
    with pytest.raises(UserError, match="800x600 pixels, and this one has 1920x1080"):
        sit(tmp_path / "a.csv", 1, screen_px=(1920, 1080))


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--subject=../anna", "cannot name a subject"),
        ("--tasks=grid,persuit", "Did you mean 'pursuit'"),
        ("--tasks=dots=0", "from 1 to 2000 targets"),
        ("-oold.csv", "nothing can be added"),
        ("-oold.csv/new.csv", "Cannot write"),
    ],
)
def test_a_mistake_is_refused_before_anyone_sits(tmp_path, option, message):
    (tmp_path / "old.csv").write_text("file,x,y\n")
    assert message in refusal("collect", "-onew.csv", "--subject=anna", option, cwd=tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["file,x,y\n"]


@pytest.mark.parametrize("seed", "abcde")
def test_dots_cover_the_screen_and_looks_away_surround_it(seed):
    steps = plan(list(USUAL.items()), seed)
    dots = [step.points[0] for step in steps if step.task == "dots"]
    assert len({(int(3 * x), int(3 * y)) for x, y in dots}) == 9
    for step in steps:
        inside = all(0 < value < 1 for point in step.points for value in point)
        assert inside == (step.task != "off_screen")
    away = [step.points[0] for step in steps if step.task == "off_screen"]
    assert len({tuple(map(math.floor, point)) for point in away}) == 4
