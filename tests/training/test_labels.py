import json

import cv2
import labelled
import numpy as np
import pytest
from running import gazeflow

from gazeflow.errors import UserError
from gazeflow.messages import Screen
from gazeflow.training.labels import read_labels
from gazeflow.vision.lens import Pinhole
from gazeflow.vision.pose import head_pose

COUNT = 16
SCREEN = Screen()


def pictures(labels):
    return [pixels for _, pixels in labels.frames(labels.kept).frames]


@pytest.fixture(scope="module")
def originals():
    return labelled.faces(labelled.sample(n)[1] for n in range(COUNT))


def table(folder, text, files=("a.png", "b.png", "c.png"), name="labels.csv"):
    for level, file in enumerate(files):
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(folder / file), np.full((20, 20, 3), level, np.uint8))
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text(text)
    return folder / name


def test_rows_keep_their_notes_and_review_s_last_word(tmp_path):
    table(tmp_path, "File;X;Y;Subject\na.png;960;270;anna\n\nb.png;0;-108;\nc.png;1;1;bo\n")
    (tmp_path / "labels.decisions.csv").write_text(
        "file,frame,decision\na.png,,rejected\nc.png,,Rejected\na.png,,approved\n"
    )
    labels = read_labels(tmp_path, SCREEN)
    assert labels.targets[:2].tolist() == [[0.5, 0.25], [0, -0.1]]
    assert (labels.subjects, labels.sittings) == (["anna", "", "bo"], [""] * 3)
    assert [pixels.max() for pixels in pictures(labels)] == labels.kept.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,x,y\na.png,1,1\nd.png,1,1", "line 3: There is no file"),
        ("file,x,y\na.png,1,1\nb.png,,1", "line 3: x or y is empty"),
        ("file,x,y\na.png,1,1\nb.png,2500,1\nc.png,9,1400", "line 3: 2500, 1 lies off the screen"),
        ("file,x,y,screen\na.png,1,1,2560x1440", "line 2: .* 2560x1440 pixels, not 1920x1080"),
        ("file,x,y\na.png,1,1\nbroken.png,1,1", "line 3: .*broken.png is not an image"),
        ("File Path Face Image,x,y\nC:\\a.png,1,1\nC:\\d.png,1,1", "line 3: There is no file"),
        ("File Path Face Image,x,y\n/anna/a.png,1,1\n/bo/a.png,1,1", "line 3: There is no file"),
        (f"File Path Face Image,x,y\n{'x' * 300},1,1", "line 2: There is no file"),
        (f"{labelled.GAZEL_HEADER}\n7{',1' * 23}", "line 2: There is no file .*00007.jpg"),
    ],
)
def test_a_fault_names_its_row(tmp_path, text, message):
    (tmp_path / "broken.png").write_text("no picture")
    with pytest.raises(UserError, match=message):
        pictures(read_labels(table(tmp_path, text), SCREEN))


def test_looks_away_that_were_asked_for_may_be_the_most(tmp_path):
    rows = "a.png,1,1,dots,800x600\nb.png,-99,1,off_screen,\nc.png,999,1,off_screen,"
    labels = read_labels(table(tmp_path, f"file,x,y,task,screen\n{rows}"), None)
    assert (labels.screen.width_px, labels.aimed.tolist()) == (800, [0])


@pytest.mark.parametrize(
    ("written", "stored"),
    [
        ("C:\\Users\\anna\\eyes\\data\\saved\\f.png", "data/saved/f.png"),
        ("/home/anna/data/saved/f.png", "data/saved/f.png"),
        ("data/saved/f.png", "data/saved/f.png"),
        ("f.png", "data/eye_data/f.png"),
        ("D:\\old\\f.png", "data/renamed/f.png"),
    ],
)
def test_faces_are_found_after_a_move(tmp_path, written, stored):
    text = f"File Path Face Image,File Path Left Eye Image,x,y\n{written},gone.png,192,108\n"
    labels = read_labels(table(tmp_path, text, [stored], "data/eye_data.csv"), SCREEN)
    assert (labels.entries[0].path, *labels.targets[0]) == (tmp_path / stored, 0.1, 0.1)


def test_a_face_in_two_folders_is_not_guessed(tmp_path):
    path = table(tmp_path, "File Path Face Image,x,y\nf.png,1,1", ["one/f.png", "two/f.png"])
    with pytest.raises(UserError, match=r"line 2: 'f.png' may be .*one.* or .*two"):
        read_labels(path, SCREEN)


def test_gazel_s_faces_are_put_back_unmirrored(tmp_path, originals):
    labelled.write_gazel(tmp_path, [face.points_px for face in originals])
    labels = read_labels(tmp_path, SCREEN)
    assert labels.entries[0].name == "face/00037.jpg"
    assert labels.targets[3] * (1920, 1080) == pytest.approx(labelled.target_px(3))
    was, now = (
        [head_pose(face, Pinhole()) for face in found]
        for found in (originals, labelled.faces(pictures(labels)))
    )
    for name, limit in {"yaw_deg": 2, "roll_deg": 1, "x_mm": 6, "y_mm": 6, "z_mm": 20}.items():
        misses = [abs(getattr(a, name) - getattr(b, name)) for a, b in zip(was, now, strict=True)]
        assert np.mean(misses) < limit, name


def test_a_profile_from_tight_faces_fits_them(tmp_path, originals):
    rows = []
    for n, face in enumerate(originals):
        left, top, side = labelled.face_box(face.points_px)
        crop = labelled.sample(n)[1][top : top + side, left : left + side]
        cv2.imwrite(str(tmp_path / f"{n}.png"), crop)
        rows.append("C:\\eyes\\{}.png,{},{}".format(n, *labelled.target_px(n)))
    for name, part in {"fit.csv": rows[:12], "test.csv": rows[12:]}.items():
        (tmp_path / name).write_text("\n".join(["File Path Face Image,x,y", *part]))
    done = gazeflow("calibrate", "--from=fit.csv", "--screen=1920x1080", "-op", cwd=tmp_path)
    assert "from 12 frames" in done.stderr
    score = gazeflow("evaluate", "test.csv", "--profile=p", "--json", cwd=tmp_path).stdout
    assert json.loads(score)["share_of_diagonal"] < 0.12
