from types import SimpleNamespace

import numpy as np
import pytest

from gazeflow.training.split import off_screen, split


def labelled(subjects, sittings, run=7):
    """Each dot is watched for `run` frames."""
    dots = np.random.default_rng(0).random((len(subjects), 2))
    targets = np.repeat(dots, run, axis=0)[: len(subjects)]
    return SimpleNamespace(subjects=subjects, sittings=sittings, targets=targets)


def left_out(labels):
    parts = split(labels, np.arange(len(labels.targets)))
    assert sorted([*parts.training, *parts.left_out]) == list(range(len(labels.targets)))
    return parts.what, parts.left_out.tolist()


@pytest.mark.parametrize(
    ("subjects", "sittings", "what", "rows"),
    [
        ("ab" * 50, "1" * 50 + "2" * 50, "subject 'b'", range(1, 100, 2)),
        ("abcdefghij" * 10, "1" * 100, "subjects 'i', 'j'", [n for n in range(100) if n % 10 > 7]),
        ("a" * 30 + "b" * 70, "1" * 100, "subject 'a'", range(30)),
        ("a" * 100, "1" * 70 + "2" * 30, "sitting '2'", range(70, 100)),
        ("a" * 98 + "bb", "1" * 70 + "2" * 30, "sitting '2'", range(70, 100)),
        ("a" * 100, "1" * 100, "the last block", range(77, 100)),
    ],
)
def test_whole_groups_are_left_out_or_else_whole_dots(subjects, sittings, what, rows):
    assert left_out(labelled(subjects, sittings)) == (what, list(rows))


def test_looks_off_the_screen_fall_on_both_sides():
    labels = labelled([""] * 100, [""] * 100, run=5)
    labels.targets[75:, 0] += 1
    _, rows = left_out(labels)
    assert rows == [*range(60, 75), *range(95, 100)]
    assert off_screen(labels.targets[rows]).sum() == 5
