"""Simulated eye movements, as trackers from webcams to 2000 Hz would report them, with labels.

Each call draws another person, task and tracker. The ranges are wider than the published ones.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from gazeflow.events.cnn import FIXATION, OTHER, PURSUIT, SACCADE
from gazeflow.events.records import SAMPLE, Records

RATE_HZ = 2000  # of the true movement
RATES_HZ = 15, 24, 30, 30, 30, 60, 60, 90, 120, 150, 200, 250, 300, 500, 500, 500, 1000, 1000, 2000
Points = NDArray[np.complex128]  # x + iy, in degrees or degrees a second
Labels = NDArray[np.int64]


class Movement(NamedTuple):
    velocity: Points
    labels: Labels
    covered: NDArray[np.bool_]  # by the lid


def simulate(rng: Generator, duration_s: float) -> tuple[Records, Labels]:
    """Return SAMPLE records, and the label of the step that ends at each."""
    velocity, labels, covered = _behave(rng, int(duration_s * RATE_HZ))
    rate_hz = rng.choice(RATES_HZ) if rng.random() < 0.8 else _spread(rng, 8, 2000)
    t = np.arange(rng.random() / rate_hz, duration_s - 1.5 / rate_hz, 1 / rate_hz)
    t += rng.uniform(0, rng.choice([0, 0.02, 0.4]) / rate_hz, len(t))
    t = t[rng.random(len(t)) >= rng.choice([0, 0, 0, 0.02, 0.2])]  # dropped frames
    ticks = t * RATE_HZ
    points = _measure(rng, np.interp(ticks, np.arange(len(labels)), velocity.cumsum() / RATE_HZ), t)
    lost = covered[ticks.astype(int)]
    for start_s in rng.uniform(0, duration_s, rng.poisson(rng.choice([0, 0, 1, 6]))):
        lost |= (t >= start_s) & (t < start_s + _spread(rng, 0.002, 0.3))
    samples = np.zeros(len(t), SAMPLE)
    samples["t"], samples["x_deg"], samples["y_deg"] = t, points.real, points.imag
    samples["x_deg"][lost] = np.nan
    return samples, _label_steps(ticks, np.abs(velocity) * (labels == SACCADE), labels)


def _label_steps(ticks: NDArray[np.float64], speed: NDArray[np.float64], labels: Labels) -> Labels:
    """A step is what its middle is; or a saccade, if it holds a fair share of one."""
    ends = ticks.astype(int)
    starts = np.r_[ends[0], ends[:-1]]
    way_deg = speed.cumsum() / RATE_HZ
    step_deg = way_deg[ends] - way_deg[starts]
    neighbours_deg = np.maximum(np.roll(step_deg, 1), np.roll(step_deg, -1))
    holds = (step_deg > 0.1) & (step_deg > 0.25 * neighbours_deg)
    return np.where(holds, SACCADE, labels[(starts + ends) // 2])


def _behave(rng: Generator, ticks: int) -> Movement:
    room = ticks + 5 * RATE_HZ
    whole = Movement(np.zeros(room, complex), np.zeros(room, int), np.zeros(room, bool))
    usual_deg, usual_s = _spread(rng, 1.5, 10), _spread(rng, 0.17, 0.5)
    slowness, wobble = _spread(rng, 0.75, 1.5), _spread(rng, 0.1, 2)
    slowness *= rng.choice([1, 1, 1, 1, 1, 1.8])  # drowsy, ill, or smoothed by the tracker
    pursuing, blinking = rng.choice([0, 0, 0, 0.3, 0.8]), rng.choice([0, 0.05, 0.2])
    now = 0
    while now < ticks:
        rest = int(np.clip(usual_s * rng.lognormal(0, 0.55), 0.04, 2) * RATE_HZ)
        amplitude_deg = usual_deg * rng.lognormal(0, 0.8)
        if rng.random() < pursuing:
            rest, amplitude_deg = min(2 * rest, 2 * RATE_HZ), amplitude_deg / 2
            whole.velocity[now : now + rest] += _pursuit(rng, rest)
            whole.labels[now : now + rest][whole.labels[now : now + rest] == FIXATION] = PURSUIT
        now += rest
        if rng.random() < blinking:
            part = _blink(rng)
        else:
            small = rng.random() < 0.1
            amplitude_deg = _spread(rng, 0.3, 1) if small else np.clip(amplitude_deg, 0.3, 40)
            part = _saccade(rng, amplitude_deg, slowness, wobble)
        span = slice(now, now + len(part.labels))
        whole.velocity[span] += part.velocity
        whole.labels[span], whole.covered[span] = part.labels, part.covered
        now += int(np.count_nonzero(part.labels))
    drift = _coloured(rng, ticks, 2, flat_below=_spread(rng, 2, 40) / RATE_HZ)
    velocity = whole.velocity[:ticks] + drift * _spread(rng, 0.2, 3)
    return Movement(velocity, whole.labels[:ticks], whole.covered[:ticks])


def _saccade(rng: Generator, amplitude_deg: float, slowness: float, wobble: float) -> Movement:
    """A skewed, curved pulse on the main sequence, and then a damped oscillation."""
    duration_s = (0.012 + 0.011 * amplitude_deg**0.62) * slowness * rng.lognormal(0, 0.15)
    t = np.arange(int((duration_s + 0.1) * RATE_HZ)) / RATE_HZ
    phase, rise = np.minimum(t / duration_s, 1), rng.uniform(0.3 if slowness > 1.5 else 1, 2.2)
    pulse = phase**rise * (1 - phase) ** (rise * rng.uniform(0.8, 1.5 + amplitude_deg / 25))
    bend = rng.normal(0, 0.35) * (phase - 0.5) + rng.normal(0, 0.5) * (phase - 0.5) ** 2
    velocity = pulse * np.exp(1j * bend) * amplitude_deg * RATE_HZ / pulse.sum()
    since_s = np.maximum(t - duration_s * rng.uniform(0.55, 0.9), 0)
    turn = 2 * np.pi * since_s / rng.uniform(0.014, 0.045)
    envelope = np.exp(-since_s / rng.uniform(0.005, 0.018)) * -np.expm1(-since_s / 0.003)
    envelope *= min(wobble * rng.lognormal(0, 0.5) * 0.45 * amplitude_deg**0.4, amplitude_deg, 3)
    swing = np.sin(turn) + 1j * rng.normal(0, 0.4) * np.sin(turn + rng.uniform(-2, 2))
    velocity += np.gradient(envelope * swing) * RATE_HZ
    peak = int(pulse.argmax())
    least_deg_s = min(15, 0.3 * velocity.real[peak])
    start = int((np.abs(velocity) > least_deg_s).argmax())
    end = peak + int((velocity.real[peak:] < least_deg_s).argmax())  # it stops gaining ground
    labels = np.full(len(t), FIXATION)
    labels[end : np.flatnonzero(np.abs(velocity) > min(12, least_deg_s))[-1]] = OTHER
    labels[start:end] = SACCADE
    return Movement(velocity * _direction(rng), labels, np.zeros(len(t), bool))


def _pursuit(rng: Generator, ticks: int) -> Points:
    time = np.linspace(-0.5, 0.5, ticks)
    change = np.exp(complex(*rng.normal(0, 0.5, 2)) * time)  # of speed and of direction
    return np.asarray(_spread(rng, 2.5, 35) * _direction(rng) * change, complex)


def _blink(rng: Generator) -> Movement:
    """The lid drags the point, mostly up or down, then hides it from most trackers."""
    closing, shut, opening = (
        int(_spread(rng, *range_s) * RATE_HZ)
        for range_s in ((0.01, 0.08), (0.03, 0.3), (0.02, 0.15))
    )
    ticks = closing + shut + opening
    depth = np.r_[
        np.linspace(0, 1, closing) ** rng.uniform(1, 3),
        np.ones(shut),
        np.linspace(1, 0, opening) ** rng.uniform(1.5, 4) * rng.lognormal(0, 0.5),
    ]
    drag = 1j * rng.choice([1, 1, -1]) * np.exp(1j * rng.normal(0, 0.35)) * _spread(rng, 0.5, 25)
    path = depth * drag * (1 + _coloured(rng, ticks, 2) * _spread(rng, 0.01, 0.3))
    covered = np.zeros(ticks, bool)
    if rng.random() < 0.9:
        covered[closing : closing + shut] = True
        path[closing + shut // 2 :] += rng.choice([0, 0.5, 3]) * rng.random() * _direction(rng)
    return Movement(np.diff(path, prepend=0) * RATE_HZ, np.full(ticks, OTHER), covered)


def _measure(rng: Generator, points: Points, t: NDArray[np.float64]) -> Points:
    """Add a tracker's faults: noise of any colour, stray samples, its own filter, rounding."""
    count, fast = len(t), np.median(np.diff(t)) < 1 / 100
    size_deg = _spread(rng, 0.004, 0.4) if fast else _spread(rng, 0.02, 1.2)
    noise = _coloured(rng, count, rng.uniform(0, 2) * rng.integers(2), _spread(rng, 0.01, 0.2))
    noise *= np.exp(_coloured(rng, count, 3, 2 / count).real * rng.uniform(0, 0.5))
    noise.imag[:] *= rng.lognormal(0.1, 0.3)
    stray = rng.random(count) < rng.choice([0, 0, 0.002, 0.01])
    noise[stray] *= rng.uniform(3, 15, np.count_nonzero(stray))
    points = points + size_deg * noise
    if rng.random() < 0.25:
        side = rng.uniform(0, 0.3 if fast else 0.15)
        points[1:-1] += side * np.diff(points, 2)
    grain_deg = _spread(rng, 0.005, 0.05) if rng.random() < 0.2 else 1e-6
    return np.round(points / grain_deg) * grain_deg


def _coloured(rng: Generator, count: int, slope: float, flat_below: float = 0.01) -> Points:
    """Noise with an SD of 1 on each axis, whose power falls as frequency to the `slope`."""
    size = 1 << count.bit_length()
    gain = np.maximum(np.abs(np.fft.fftfreq(size)), flat_below) ** (-slope / 2)
    white = rng.standard_normal(2 * size).view(complex)
    noise: Points = np.fft.ifft(white * gain)[:count] * size / np.linalg.norm(gain)
    return noise


def _direction(rng: Generator) -> complex:
    return complex(np.exp(2j * np.pi * rng.random()))


def _spread(rng: Generator, low: float, high: float) -> float:
    """Draw evenly on a logarithmic scale."""
    return float(low * (high / low) ** rng.random())
