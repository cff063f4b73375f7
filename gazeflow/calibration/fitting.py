"""From samples to a profile, or to a reason why they cannot make one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gazeflow.calibration.features import features
from gazeflow.calibration.mapping import Mapping
from gazeflow.errors import UserError
from gazeflow.messages import Eyes, Face, Floats, Head, Screen
from gazeflow.vision.network import GazeNetwork, Network
from gazeflow.vision.pose import posture

MAX_SAMPLES = 1500  # the cost of a fit grows with the cube
MIN_TARGETS = 4
MIN_SPREAD = 0.03  # of the screen: the targets' standard deviation in their narrowest direction
SHUT_SHARE = 0.6  # of the usual eye aspect ratio


class Sample(NamedTuple):
    """One frame of a person who looks at a known point."""

    face: Face
    head: Head
    eyes: Eyes
    target: tuple[float, float]  # fractions of the screen


class Profile(NamedTuple):
    screen: Screen
    mapping: Mapping
    postures: Floats  # (2, 6): the low and high end of what the calibration saw
    network_crc32: int  # the mapping is wrong for any other


def thinned(samples: Sequence[Sample]) -> list[Sample]:
    """Return at most MAX_SAMPLES, in order. Even steps could keep hitting the same target."""
    chosen = np.random.default_rng(0).permutation(len(samples))[:MAX_SAMPLES]
    return [samples[index] for index in np.sort(chosen)]


def with_open_eyes(samples: Sequence[Sample]) -> list[Sample]:
    if not samples:
        return []
    usual = np.median([sample.eyes.ear for sample in samples])
    return [sample for sample in samples if sample.eyes.ear >= SHUT_SHARE * usual]


def check_targets(targets: Sequence[tuple[float, float]], job: str = "Calibration") -> None:
    if (count := len(set(targets))) < MIN_TARGETS:
        raise UserError(
            f"{job} needs a face with open eyes at {MIN_TARGETS} or more different targets,"
            f" and has {count}. Use 9 or more, spread over the screen."
        )
    points = np.array(targets)
    if (np.abs(points - 0.5) > 0.6).any(axis=1).mean() > 0.8:
        raise UserError("Nearly all targets lie off the screen. Check its size in pixels.")
    if np.linalg.eigvalsh(np.cov(points.T))[0] < MIN_SPREAD**2:
        raise UserError(
            "The targets lie in one line or one spot. Spread them over the whole screen, and give"
            " x and y in its pixels."
        )


def fit(samples: Sequence[Sample], screen: Screen, network: Network | None = None) -> Profile:
    samples, network = thinned(samples), network or GazeNetwork()
    targets = [sample.target for sample in samples]
    check_targets(targets)
    postures = np.quantile([posture(sample.head) for sample in samples], (0.05, 0.95), axis=0)
    mapping = Mapping.fit(_rows(samples, network), np.array(targets))
    return Profile(screen, mapping, postures.astype(np.float32), network.crc32)


def left_out_gaze(samples: Sequence[Sample], network: Network | None = None) -> list[list[float]]:
    """Return each target's x and y, and those of the gaze at it by a fit to the other targets.

    A fit to all would hit each almost exactly, and so say nothing.
    """
    if len(places := dict.fromkeys(sample.target for sample in samples)) < MIN_TARGETS:
        return []
    rows = _rows(samples, network or GazeNetwork())
    targets, found = np.array([sample.target for sample in samples]), []
    for place in places:
        here = (targets == place).all(axis=1)
        mapping = Mapping.fit(rows[~here], targets[~here])
        found.append([*place, *mapping(rows[here].mean(0))[:2]])
    return found


def _rows(samples: Sequence[Sample], network: Network) -> Floats:
    return np.array([features(s.eyes, s.head, network.see(s.eyes, s.head)) for s in samples])
