import numpy as np
import pytest

from gazeflow.events.blinks import BlinkDetector
from gazeflow.events.settings import BlinkSettings


def detect(knots_s, shares, rate_hz=30, open_ear=0.3):
    t = np.arange(0, 8, 1 / rate_hz)
    openness = np.interp(t, knots_s, shares) + np.random.default_rng(0).normal(0, 0.015, len(t))
    detector = BlinkDetector(BlinkSettings())
    gated, blinks = detector.push(t, open_ear * openness)
    blinks = np.concatenate([blinks, detector.finish()])
    return t[gated], blinks[np.isfinite(blinks["end"])].tolist()


@pytest.mark.parametrize("rate_hz", [15, 30, 250])
@pytest.mark.parametrize("open_ear", [0.16, 0.4])
def test_a_blink_is_timed_for_narrow_and_wide_eyes(rate_hz, open_ear):
    gated_t, blinks = detect([3, 3.07, 3.14, 3.3], [1, 0.3, 0.3, 1], rate_hz, open_ear)
    np.testing.assert_allclose(blinks, [(3, 3.28)], atol=0.09)
    assert 3 < gated_t.min() < 3.08
    assert gated_t.max() < 3.36


@pytest.mark.parametrize(
    ("knots_s", "shares"),
    [([3, 3.06, 5, 5.06], [1, 0.55, 0.55, 1]), ([3, 3.6, 4, 4.6], [1, 0.6, 0.6, 1])],
    ids=["looking down", "a smile"],
)
def test_a_lowered_lid_is_no_blink(knots_s, shares):
    gated_t, blinks = detect(knots_s, shares)
    assert blinks == []
    assert len(gated_t) <= 16


def test_a_blink_while_looking_down_is_found():
    _, blinks = detect([2, 2.1, 5, 5.07, 5.14, 5.3], [1, 0.6, 0.6, 0.2, 0.2, 0.6])
    np.testing.assert_allclose(blinks, [(5, 5.28)], atol=0.09)


def test_eyes_that_stay_shut_are_gated_to_the_end():
    gated_t, blinks = detect([3, 3.1], [1, 0.15])
    np.testing.assert_allclose(blinks, [(3, 8)], atol=0.05)
    assert len(gated_t) > 145


def test_a_blink_spans_only_gated_samples_so_overlaps_no_fixation():
    gated_t, [(start, end)] = detect([3, 3.1, 3.6, 3.7], [1, 0.5, 0.5, 1], rate_hz=100)
    assert (start, end) == pytest.approx((gated_t.min(), gated_t.max()), abs=0.011)
