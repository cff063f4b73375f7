import pytest
import sitting

from gazeflow.calibration.fitting import MAX_SAMPLES, check_targets, fit, thinned, with_open_eyes
from gazeflow.errors import UserError
from gazeflow.messages import Screen


@pytest.mark.parametrize(
    ("targets", "message"),
    [
        ([(0.1, 0.1), (0.9, 0.1), (0.5, 0.9)] * 9, "has 3"),
        ([(n / 9, n / 9) for n in range(9)], "one line"),
        ([(x, y) for x in (2, 3, 4) for y in (2, 3)], "off the screen"),
    ],
)
def test_targets_that_cannot_calibrate_are_refused(targets, message):
    with pytest.raises(UserError, match=message):
        check_targets(targets)


def test_no_samples_are_refused():
    with pytest.raises(UserError, match="has 0"):
        fit(with_open_eyes([]), Screen())


def test_blinks_are_left_out():
    samples = sitting.calibration()
    kept = with_open_eyes([sitting.sample(closure=1.0), *samples])
    assert list(map(id, kept)) == list(map(id, samples))


def test_thinning_keeps_the_order_and_every_target_of_a_cycle():
    kept = thinned(range(4 * MAX_SAMPLES))
    assert len(kept) == MAX_SAMPLES
    assert kept == sorted(set(kept))
    assert {number % 4 for number in kept} == {0, 1, 2, 3}
