from itertools import product

import numpy as np
import pytest

from gazeflow.calibration.quality import Watch, assess
from gazeflow.calibration.session import Seen, Session
from gazeflow.messages import Gaze, Screen

BLINK = Gaze(state="blink", calibrated=False)


def gaze(x, y):
    return Gaze(x=x, y=y, raw_x=x, raw_y=y, valid=True, state="ok", calibrated=False)


def seen(t_s, point, rng):
    """The time stands in for the face, and the rough estimate is scaled and shifted."""
    rough = point and np.array(point) * (0.8, 0.6) + (0.2, -0.1) + rng.normal(0, 0.01, 2)
    return Seen(t_s, (t_s,), "head", "eyes", gaze(*rough) if point else BLINK)


def test_the_flight_and_a_blink_are_left_out():
    rng, session, dot = np.random.default_rng(0), Session(), (0.9, 0.9)
    points = [(0.1, 0.1)] * 13 + [dot] * 12 + [None] * 3 + [dot] * 12
    session.add_dot(dot, 0, [seen(n / 30, point, rng) for n, point in enumerate(points)])
    used = [round(30 * sample.face[0]) for sample in session.samples()]
    assert used == [*range(13, 23), *range(32, 40)]
    assert session.add_dot((0.5, 0.5), 0, [seen(n / 30, None, rng) for n in range(30)]) == 0


@pytest.mark.parametrize("seed", range(5))
def test_a_dot_that_was_not_watched_is_found_until_it_is_repeated(seed):
    rng, session = np.random.default_rng(seed), Session()
    dots = list(product((0.05, 0.5, 0.95), repeat=2))
    missed, instead = (dots[n] for n in rng.choice(9, 2, replace=False))

    def show(dot, watched):
        session.add_dot(dot, 0, [seen(n / 30, watched, rng) for n in range(30)])

    for dot in dots:
        show(dot, instead if dot == missed else dot)
    assert session.bad_dots() == [missed]
    assert missed not in {sample.target for sample in session.samples()}
    show(missed, missed)
    assert session.bad_dots() == []


@pytest.mark.parametrize("lag_s", [0.0, 0.12, 0.3])
def test_a_paths_frames_are_labelled_with_where_the_eye_was(lag_s):
    def place(t_s):
        return 0.5 + 0.45 * np.sin(0.7 * t_s), 0.5 + 0.45 * np.sin(1.4 * t_s)

    rng, session = np.random.default_rng(1), Session()
    path = np.array([(t_s, *place(t_s)) for t_s in np.arange(0, 9, 1 / 60)])
    session.add_path(path, [seen(t, place(t - lag_s), rng) for t in np.arange(0, 9, 1 / 30)])
    assert session.lag_s() == pytest.approx(lag_s, abs=0.015)
    for sample in session.samples():
        assert sample.target == pytest.approx(place(sample.face[0] - lag_s), abs=0.01)


def test_quality_on_samples_with_known_answers():
    screen = Screen(1000, 500, 400, 200, 573)  # at the centre, 25 px are 10 mm, or a degree
    samples = [gaze(0.525, 0.5), gaze(0.575, 0.5), BLINK, gaze(0.525, 0.5), gaze(0.575, 0.5)]
    quality = assess([Watch((0.5, 0.5), samples)], screen)
    figures = quality.accuracy, quality.precision_rms, quality.precision_sd
    assert [figure.px for figure in figures] == pytest.approx([50, 50, 25])
    assert [figure.deg for figure in figures] == pytest.approx([2, 2, 1], abs=0.01)
    assert quality.data_loss == pytest.approx(0.2)
