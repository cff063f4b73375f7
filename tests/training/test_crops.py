import os

import cv2
import footage
import numpy as np
import pytest

from gazeflow.cli._options import load_graph
from gazeflow.messages import Screen
from gazeflow.training.collection import HEADER
from gazeflow.training.crops import crops_path, open_crops
from gazeflow.training.labels import read_labels


@pytest.fixture
def folder(tmp_path):
    for n, frame in enumerate(footage.swaying(3)):
        cv2.imwrite(str(tmp_path / f"{n}.png"), frame)
    cv2.imwrite(str(tmp_path / "wall.png"), np.full((240, 320, 3), 90, np.uint8))
    return tmp_path


def track(folder, names, *settings):
    """Return how many frames were tracked, and each row's face crop."""
    (folder / "labels.csv").write_text("file,x,y\n" + "".join(f"{n}.png,9,9\n" for n in names))
    labels, counts = read_labels(folder / "labels.csv", Screen()), []
    graph = load_graph("webcam", settings, no_profile=True)
    with open_crops(graph, labels, lambda items, total: counts.append(total) or items) as crops:
        found = enumerate(crops.facts["found"])
        return sum(counts), [crops.sample(n).eyes.face_crop if ok else None for n, ok in found]


def test_only_new_frames_are_tracked(folder):
    count, (first, wall, second) = track(folder, [0, "wall", 1])
    assert (count, wall, first.shape) == (3, None, (64, 64, 3))
    assert not np.array_equal(first, second)
    count, faces = track(folder, [1, 2, 2, "wall", 0])
    assert count == 1
    np.testing.assert_equal([faces[0], faces[1], faces[4]], [second, faces[2], first])
    assert os.name == "nt" or crops_path(folder / "labels.csv").stat().st_mode & 0o077 == 0


def test_a_changed_image_or_setting_or_a_torn_record_is_tracked_anew(folder):
    _, faces = track(folder, [0, 1, 2])
    path = crops_path(folder / "labels.csv")
    os.truncate(path, path.stat().st_size - 100)
    np.testing.assert_equal(track(folder, [0, 1, 2]), (1, faces))
    (folder / "0.png").write_bytes((folder / "1.png").read_bytes())
    np.testing.assert_equal(track(folder, [0, 1, 2]), (1, [faces[1], *faces[1:]]))
    assert track(folder, [0, 1, 2], "capture.mirrored=true")[0] == 3


def test_collected_frames_are_not_mirrored_a_second_time(folder):
    _, [plain] = track(folder, [2])
    _, [flipped] = track(folder, [2], "capture.mirrored=true")
    (folder / "own.csv").write_text(f"{','.join(HEADER)}\n2.png,9,9,ann,1,dots,dots-1,1920x1080\n")
    graph = load_graph("webcam", ["capture.mirrored=true"], no_profile=True)
    with open_crops(graph, read_labels(folder / "own.csv", None), lambda items, _: items) as crops:
        np.testing.assert_equal(crops.sample(0).eyes.face_crop, plain)
    assert not np.array_equal(flipped, plain)
