import numpy as np
import polars as pl
import pytest
from scanpaths import SCREEN, TOUR_DEG, events_of, lose, scanpath

from gazeflow.events.angles import to_fractions
from gazeflow.events.settings import METHODS, PRESETS

TOUR_KINDS = ["fixation", "saccade"] * 4 + ["fixation"]


@pytest.mark.parametrize(
    ("rate_hz", "noise_deg"),
    [(15, 0.1), (30, 0), (30, 0.3), (60, 0.2), (250, 0.1), (1000, 0), (1000, 0.1), (2000, 0.02)],
)
@pytest.mark.parametrize("method", METHODS)
def test_the_defaults_suit_any_rate_and_noise(rate_hz, noise_deg, method):
    events = events_of(scanpath(rate_hz=rate_hz, noise_deg=noise_deg), method)
    assert events["kind"].to_list() == TOUR_KINDS
    fixations, saccades = events.filter(kind="fixation"), events.filter(kind="saccade")
    np.testing.assert_allclose(fixations["x_deg", "y_deg"], TOUR_DEG, atol=0.1 + noise_deg)
    np.testing.assert_allclose(fixations["duration_s"], 0.4, atol=0.04 + 2 / rate_hz)
    np.testing.assert_allclose(saccades["amplitude_deg"], [10, 13, 8, 13], atol=0.2 + 4 * noise_deg)


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("departure", [{}, {"two_tap": True}, {"low_pass_hz": 80}])
def test_every_filter_measures_the_peak_velocity(preset, departure):
    events = events_of(scanpath(), preset=preset, **departure)
    assert events["kind"].to_list() == TOUR_KINDS
    peaks = events.filter(kind="saccade")["peak_velocity_deg_s"]
    np.testing.assert_allclose(peaks, np.array([10, 13, 8, 13]) / 0.04, rtol=0.02)


def test_uneven_times_give_the_same_events():
    samples = scanpath(rate_hz=1000, noise_deg=0.02)
    uneven = samples.filter(np.random.default_rng(1).random(len(samples)) < 0.25)
    np.testing.assert_allclose(events_of(uneven)["end"], events_of(samples)["end"], atol=0.03)


def test_a_jump_within_one_sample_is_a_saccade():
    assert events_of(scanpath(rate_hz=1000, move_s=1e-6))["kind"].to_list() == TOUR_KINDS


@pytest.mark.parametrize("rate_hz", [30, 120, 1000])
def test_a_stray_sample_does_not_split_a_fixation(rate_hz):
    samples = scanpath([(0, 0)], rate_hz, dwell_s=2, noise_deg=0.02)
    samples[rate_hz, "x"] += 0.1
    assert events_of(samples)["kind"].to_list() == ["fixation"]


@pytest.mark.parametrize(("gap_s", "count"), [(0.05, 1), (0.2, 2)])
@pytest.mark.parametrize("method", METHODS)
def test_only_a_short_gap_is_bridged(gap_s, count, method):
    samples = lose(scanpath([(0, 0)], dwell_s=1), 0.4, 0.4 + gap_s)
    assert events_of(samples, method)["kind"].to_list() == ["fixation"] * count
    assert events_of(samples.drop_nans(), method)["kind"].to_list() == ["fixation"] * count


@pytest.mark.parametrize("method", METHODS)
def test_the_lids_drag_around_a_gap_is_no_saccade(method):
    t = np.arange(0, 1.2, 0.002)
    x, y = to_fractions(SCREEN, 0 * t, np.interp(t, [0.4, 0.45, 0.6, 0.68], [0, 6, 6, 0]))
    events = events_of(lose(pl.DataFrame({"t": t, "x": x, "y": y}), 0.45, 0.6), method)
    assert events["kind"].to_list() == ["fixation"] * 2
    assert events["dispersion_deg"].max() < 0.3


def test_short_fixations_are_dropped():
    assert events_of(scanpath(), min_fixation_s=0.5)["kind"].to_list() == ["saccade"] * 4


@pytest.mark.parametrize(("merge_deg", "count"), [(0.3, 2), (1.0, 1)])
def test_close_fixations_merge(merge_deg, count):
    events = events_of(scanpath([(0, 0), (0.8, 0)], move_s=0.012), merge_deg=merge_deg)
    assert len(events.filter(kind="fixation")) == count


def test_a_movement_between_the_bands_is_neither_kind():
    events = events_of(scanpath([(0, 0), (8, 0)], move_s=0.2), preset="bands")
    assert events["kind"].to_list() == ["fixation"] * 2
