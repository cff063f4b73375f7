import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from gazeflow.models.eye_movements import simulate
from scanpaths import SCREEN, events_of, scanpath

from gazeflow.events import cnn, records
from gazeflow.events.angles import to_fractions
from gazeflow.events.ivt import IvtDetector
from gazeflow.events.settings import IvtSettings


def detect(detector, chunks):
    return np.concatenate([*map(detector.push, chunks), detector.finish()])


def test_it_finds_simulated_saccades_better_than_thresholds_do():
    rng, misses = np.random.default_rng(12345), np.zeros(2)
    for _ in range(40):
        samples, labels = simulate(rng, 4)
        for n, kind in enumerate([cnn.CnnDetector, IvtDetector]):
            events = detect(kind(IvtSettings()), [samples])
            saccades, t = events[events["kind"] == records.SACCADE], samples["t"][:, None]
            found = ((t > saccades["start"]) & (t <= saccades["end"])).any(axis=1)
            misses[n] += np.mean(found != (labels == cnn.SACCADE))
    assert misses[0] < 0.7 * misses[1]


@pytest.mark.parametrize("seed", range(4))
def test_neither_chunks_nor_windows_change_the_events(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    samples, _ = simulate(rng, 40)
    whole = detect(cnn.CnnDetector(IvtSettings()), [samples])
    monkeypatch.setattr(cnn, "MARGIN", 3000)
    chunks = np.split(samples, np.sort(rng.integers(len(samples), size=50)))
    parts = detect(cnn.CnnDetector(IvtSettings()), chunks)
    assert len(whole) > 20
    assert whole["start"].tolist() == parts["start"].tolist()


def test_a_pause_of_years_and_a_long_stream_take_no_memory():
    detector, samples = cnn.CnnDetector(IvtSettings()), np.zeros(4000, records.SAMPLE)
    for year in range(20):
        samples["t"] = 3e7 * year + np.arange(len(samples)) / 250
        detector.push(samples)
        assert len(detector._steps) < 2 * len(samples)


def test_pursuit_is_no_fixation():
    t = np.arange(0, 3, 0.004)
    angles = np.interp(t, [1, 1.03, 2, 2.04], [-8, -5, 5, 0]), 0 * t
    x, y = to_fractions(SCREEN, *(angles + np.random.default_rng(0).normal(0, 0.02, (2, len(t)))))
    events = events_of(pl.DataFrame({"t": t, "x": x, "y": y}), "cnn")
    assert events["kind"].to_list() == ["fixation", "saccade", "saccade", "fixation"]
    np.testing.assert_allclose(events["start"], [0, 1, 2, 2.04], atol=0.03)


def test_a_slow_saccade_stays_whole():
    events = events_of(scanpath(move_s=0.1, noise_deg=0.01), "cnn").filter(kind="saccade")
    np.testing.assert_allclose(events["amplitude_deg"], [10, 13, 8, 13], atol=0.5)


def test_the_training_command_writes_a_network_that_runs(tmp_path):
    pytest.importorskip("torch")
    from gazeflow.models.saccades import main

    arguments = ["-o", str(tmp_path / "net"), "--trials", "10", "--steps", "20"]
    assert "saccade: 0." in CliRunner().invoke(main, arguments, catch_exceptions=False).stdout
    [scores] = cnn.Runner((tmp_path / "net").read_bytes()).run()
    assert scores.shape == (cnn.WINDOW * len(cnn.PACES),)
