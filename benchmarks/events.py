"""Score and time gazeflow's event detection beside pymovements and REMoDNaV.

    python benchmarks/events.py DATA [--peers PYTHON] [--only accuracy|speed]

DATA holds the folders `lund` and `eyeblink`, which docs/events.md describes. PYTHON belongs to an
environment with `pymovements`, `remodnav` and `scipy<1.16`, as REMoDNaV fails on later ones.
"""

import os
import subprocess
import tempfile
from contextlib import chdir
from pathlib import Path

import click
import numpy as np
import polars as pl
from commands import GEOMETRY, hour_of_samples, measure, run
from gazeflow.nodes.blink import BlinkGate

from gazeflow.engine.node import Tick
from gazeflow.events.angles import to_degrees, to_fractions
from gazeflow.events.ivt import IvtDetector
from gazeflow.events.offline import find_events
from gazeflow.events.records import FIXATION_START, SAMPLE
from gazeflow.events.samples import read_samples
from gazeflow.events.settings import METHODS, PRESETS, BlinkSettings, IvtSettings, Layout
from gazeflow.messages import Estimate, Screen

SCREEN = Screen(1024, 768, 380, 300, 670)
CODERS = "MN", "RA"
CODES = {"fixation": 1, "saccade": 2}
PEERS = "pymovements:ivt", "pymovements:microsaccades", "remodnav"
PEER_SCRIPT = Path(__file__).with_name("events_peers.py")
# A set, its rate (None: as recorded) and added noise. No default was chosen on the videos.
CASES = [
    ("img", None, 0.0),
    ("img", None, 0.1),
    ("img", None, 0.3),
    ("img", 120, 0.2),
    ("img", 30, 0.5),
    ("img", 15, 0.5),
    ("video", None, 0.0),
]


def runs(t, mask):
    edges = np.diff(np.r_[0, mask, 0])
    return list(zip(t[np.flatnonzero(edges > 0)], t[np.flatnonzero(edges < 0) - 1], strict=True))


def spans(events, kind):
    return events.filter(kind=kind).select("start", "end").rows()


def event_f1(pairs):
    """Match found and true spans one to one by overlap, over all recordings together."""
    hits = total = 0
    for found, true in pairs:
        total += len(found) + len(true)
        i = j = 0
        while i < len(found) and j < len(true):
            early, late = found[i][1] < true[j][0], true[j][1] < found[i][0]
            hits += not (early or late)
            i, j = i + (not late), j + (not early)
    return 2 * hits / total


def kappa(one, other):
    chance = one.mean() * other.mean() + (1 - one.mean()) * (1 - other.mean())
    return ((one == other).mean() - chance) / (1 - chance)


def sample_codes(t, events):
    codes = np.zeros(len(t), int)
    for kind, code in CODES.items():
        for start, end in spans(events, kind):
            codes[np.searchsorted(t, start - 1e-6) : np.searchsorted(t, end + 1e-6)] = code
    return codes


def load_lund(folder, kind):
    trials = []
    for path in sorted(folder.glob(f"*_{kind}_*_MN.csv")):
        samples = pl.concat(read_samples(path, SCREEN, Layout()))
        paths = {coder: path.with_stem(path.stem[:-2] + coder) for coder in CODERS}
        labels = {coder: pl.read_csv(paths[coder])["label"] for coder in CODERS}
        count = min(map(len, labels.values()))
        trials.append(samples[:count].with_columns(**{c: labels[c][:count] for c in CODERS}))
    return trials


def degrade(trial, rate_hz, noise_deg, rng):
    if rate_hz:
        t = trial["t"].to_numpy()
        trial = trial[np.searchsorted(t, np.arange(0, t[-1], 1 / rate_hz))]
    angles = to_degrees(SCREEN, trial["x"].to_numpy(), trial["y"].to_numpy())
    x, y = to_fractions(SCREEN, *(angles + rng.normal(0, noise_deg, (2, len(trial)))))
    return trial.with_columns(x=x, y=y)


def as_pixels(samples):
    pixels = pl.col("x") * SCREEN.width_px, pl.col("y") * SCREEN.height_px
    return samples.select("t", x_px=pixels[0], y_px=pixels[1]).fill_nan(None)


def peer_events(python, peer, trials):
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.csv") for number in range(len(trials))]
        for trial, path in zip(trials, paths, strict=True):
            as_pixels(trial).write_csv(path)
        done = subprocess.run([python, PEER_SCRIPT, peer, *paths], capture_output=True, text=True)
        if done.returncode:
            print(f"  {peer:26} failed: {done.stderr.splitlines()[-1][:70]}")
            return None
        schema = {"kind": pl.String, "start": pl.Float64, "end": pl.Float64}
        return [pl.read_csv(path.with_suffix(".events"), schema=schema) for path in paths]


def announcement_delays_s(trial):
    detector = IvtDetector(IvtSettings())
    for t, x, y in trial.select("t", "x", "y").rows():
        events = detector.push(np.array([(t, x, y, *to_degrees(SCREEN, x, y), 0)], SAMPLE))
        yield from t - events["start"][events["kind"] == FIXATION_START]


def score(name, found, trials, originals):
    pairs = zip(trials, found, strict=True)
    codes = np.concatenate([sample_codes(trial["t"].to_numpy(), events) for trial, events in pairs])
    kappas = [
        kappa(codes == code, pl.concat(trials)[coder].to_numpy() == code)
        for code in CODES.values()
        for coder in CODERS
    ]
    f1s = [
        event_f1(
            (spans(events, "fixation"), runs(true["t"].to_numpy(), true[coder].to_numpy() == 1))
            for events, true in zip(found, originals, strict=True)
        )
        for coder in CODERS
    ]
    print(f"  {name:26}", *(f"{value:.3f}" for value in kappas + f1s))


def smoothing(originals):
    """Compare the raw and the smoothed point at a webcam's rate and noise, by MN's labels."""
    rng, jitters, misses = np.random.default_rng(0), [], []
    for original in originals:
        trial = degrade(original, 30, 0, rng).drop_nans("x")
        true = np.transpose(to_degrees(SCREEN, trial["x"].to_numpy(), trial["y"].to_numpy()))
        raw, gate = true + rng.normal(0, 0.5, true.shape), BlinkGate()
        estimates = (Estimate(SCREEN, True, *map(float, to_fractions(SCREEN, *p))) for p in raw)
        ticks = (Tick(frame, t) for frame, t in enumerate(trial["t"]))
        gazes = [gated.gaze for gated in map(gate.process, ticks, estimates)]
        both = np.array([raw, [to_degrees(SCREEN, gaze.x, gaze.y) for gaze in gazes]])
        fixed, step_deg = trial["MN"].to_numpy() == 1, np.hypot(*np.diff(true, axis=0).T)
        jitters.append(np.hypot(*np.diff(both, axis=1).T)[fixed[1:] & fixed[:-1] & (step_deg < 1)])
        misses.append(np.hypot(*(both - true).T)[1:][step_deg > 3])
    for name, values in ("step within fixations", jitters), ("error after a 3 deg leap", misses):
        raw_deg, smooth_deg = np.sqrt(np.mean(np.concatenate(values) ** 2, axis=0))
        print(f"smoothing, RMS {name}: {raw_deg:.2f} deg raw, {smooth_deg:.2f} deg smoothed")


def accuracy(data, python):
    print("Against MN and RA: fixation kappa, saccade kappa, fixation event F1")
    for kind, rate_hz, noise_deg in CASES:
        print(f"lund {kind}, {rate_hz or 'as recorded'} Hz, {noise_deg} deg of noise")
        rng, originals = np.random.default_rng(0), load_lund(data / "lund", kind)
        trials = [degrade(trial, rate_hz, noise_deg, rng) for trial in originals]
        for preset in PRESETS:
            settings = IvtSettings(preset=preset), BlinkSettings()
            found = [find_events([trial], SCREEN, *settings) for trial in trials]
            score(f"gazeflow {preset}", found, trials, originals)
        found = [find_events([t], SCREEN, IvtSettings(), BlinkSettings(), "cnn") for t in trials]
        score("gazeflow cnn", found, trials, originals)
        for peer in PEERS if python else ():
            if found := peer_events(python, peer, trials):
                score(peer, found, trials, originals)
        delays_ms = 1e3 * np.array([s for trial in trials for s in announcement_delays_s(trial)])
        print(f"  announced after {np.median(delays_ms):.0f} ms, at most {delays_ms.max():.0f} ms")
    smoothing(load_lund(data / "lund", "img"))
    pairs = []
    for path in sorted((data / "eyeblink").glob("*.csv")):
        table = pl.read_csv(path).with_columns(t=pl.col("frame") / 30, x=0.5, y=0.5)
        events = find_events([table], SCREEN, IvtSettings(), BlinkSettings())
        pairs.append((spans(events, "blink"), runs(table["t"].to_numpy(), table["blink"] == 1)))
    print(f"eyeblink: event F1 {event_f1(pairs):.3f}")


def write_hours(path, hours):
    rng = np.random.default_rng(0)
    with path.open("wb") as file:
        for hour in range(hours):
            hour_of_samples(rng, hour).write_csv(file, include_header=not hour, float_precision=3)


def speed(python):
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for hours, repeats in (1, 3), (10, 1):
            write_hours(Path("gaze.csv"), hours)
            for method in METHODS:
                command = f"events gaze.csv {GEOMETRY} --method {method} -o out"
                time_s, peak_mb = min(run(command) for _ in range(repeats))
                print(f"{hours} h at 1000 Hz, {method}: {time_s:.2f} s, {peak_mb:.0f} MB")
            if python and hours == 1:
                theirs = [python, PEER_SCRIPT, PEERS[0], "gaze.csv"]
                time_s = min(measure(theirs)[0] for _ in range(2))
                print(f"1 h at 1000 Hz, pymovements: {time_s:.2f} s")


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--peers", type=os.path.abspath)
@click.option("--only", type=click.Choice(["accuracy", "speed"]))
def main(data, peers, only):
    if only != "speed":
        accuracy(data, peers)
    if only != "accuracy":
        speed(peers)


if __name__ == "__main__":
    main()
