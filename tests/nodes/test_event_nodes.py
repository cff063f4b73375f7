import subprocess
import sys
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from gazeflow.nodes.blink import BlinkGate
from gazeflow.nodes.ivt import Ivt
from msgspec import to_builtins
from scanpaths import SCREEN, lose, scanpath, with_blink

from gazeflow.engine.node import Tick
from gazeflow.events.offline import find_events
from gazeflow.events.settings import PRESETS, BlinkSettings, IvtSettings
from gazeflow.messages import Estimate


def run_live(samples, **settings):
    """Return every message, with its topic as `kind` and the time it was sent."""
    gate, ivt, messages = BlinkGate(), Ivt(**settings), []

    def send(t, outputs):
        for kind, values in outputs.items():
            messages.extend({"kind": kind, "t": t, **to_builtins(value)} for value in values)

    for frame, row in enumerate(samples.fill_nan(None).iter_rows(named=True)):
        tick = Tick(frame, row["t"])
        gaze, blinks = gate.process(
            tick, Estimate(SCREEN, True, row["x"], row["y"], row.get("ear"))
        )
        send(tick.t, {"gaze": [gaze], "blink": blinks} | ivt.process(tick, gaze)._asdict())
    send(None, gate.finish() | ivt.finish())
    return pl.DataFrame(messages, infer_schema_length=None)


@pytest.mark.parametrize("seed", range(24))
def test_live_and_offline_events_are_identical_however_chunked(seed):
    rng = np.random.default_rng(seed)
    rate_hz, preset = rng.choice([15, 30, 60, 250, 1000, 2000]), list(PRESETS)[seed % 3]
    samples = scanpath(rng.uniform(-9, 9, (7, 2)), rate_hz, noise_deg=rng.uniform(0, 0.3) ** 2)
    samples = samples.filter(rng.random(len(samples)) < 0.9)
    for start_s in rng.uniform(1.5, 3, 2):
        samples = lose(samples, start_s, start_s + rng.uniform(0, 0.2))
    samples = with_blink(samples, 1)
    cuts = [0, *sorted(rng.integers(0, len(samples), 20)), len(samples)]
    chunks = [samples[a:b] for a, b in pairwise(cuts)]
    offline = find_events(chunks, SCREEN, IvtSettings(preset=preset), BlinkSettings())
    live = run_live(samples, preset=preset).filter(phase="end")
    assert set(offline["kind"]) == {"fixation", "saccade", "blink"}
    assert sorted(live[offline.columns].rows()) == sorted(offline.rows())


def test_a_fixation_is_announced_within_150_ms():
    messages = run_live(scanpath(rate_hz=30, noise_deg=0.3))
    announced_t = messages.filter(kind="fixation", phase="start")["t"].to_numpy()
    np.testing.assert_array_less(announced_t - 0.44 * np.arange(5), 0.15)


def test_smoothing_cuts_jitter_and_does_not_delay_a_saccade():
    samples = scanpath([(0, 0), (6, 0)], 30, dwell_s=3.01, move_s=0.01, noise_deg=0.5)
    gaze = run_live(samples).filter(kind="gaze")
    assert gaze["x"][20:90].diff().std() < gaze["raw_x"][20:90].diff().std() / 3
    assert gaze["x"][91] == gaze["raw_x"][91] > 0.6


def test_gaze_has_no_point_in_a_blink_and_keeps_it_off_screen():
    gaze = run_live(with_blink(scanpath([(0, 0), (40, 0)], 30, dwell_s=1), 0.5)).filter(kind="gaze")
    assert gaze["state"].unique(maintain_order=True).to_list() == ["ok", "blink", "off_screen"]
    assert gaze["x"].is_null().equals(gaze["state"] == "blink")


def test_the_nodes_start_with_their_kernels_and_without_tables():
    code = """
import sys
from gazeflow import jit
from gazeflow.engine.node import Tick
from gazeflow.events import blinks, ivt, motion, smoothing
from gazeflow.messages import Estimate, Screen
from gazeflow.nodes.blink import BlinkGate
from gazeflow.nodes.ivt import Ivt

gate, node = BlinkGate(), Ivt()
for kernel in blinks._push, ivt._classify, motion._push, smoothing._smooth:
    jit._lean(kernel.__wrapped__).disable_compile()
for n in range(50):
    estimate = Estimate(Screen(), True, *([n // 10, 0.5, 1] if n % 20 else []))
    node.process(Tick(n, n / 30), gate.process(Tick(n, n / 30), estimate).gaze)
assert "polars" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)
