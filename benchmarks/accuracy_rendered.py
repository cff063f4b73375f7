"""Accuracy in degrees, on rendered people whom the network never saw.

python benchmarks/accuracy_rendered.py
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import click
import numpy as np
import rich
from gazeflow.models.samples import FIRST_UNSEEN_SEED
from gazeflow.nodes.blink import BlinkGate
from msgspec.structs import astuple
from rich.table import Table

from gazeflow.calibration.estimator import Estimator
from gazeflow.calibration.fitting import fit, with_open_eyes
from gazeflow.calibration.profile import Sample
from gazeflow.engine.node import Tick
from gazeflow.messages import Head, Screen
from gazeflow.participant import SEATED, Look, Monitor, Person, Renderer, Scene, Webcam
from gazeflow.vision.eyes import EyeReader
from gazeflow.vision.lens import Pinhole
from gazeflow.vision.pose import head_pose, position_mm
from gazeflow.vision.tracker import FaceTracker

RATE_HZ = 10  # of the frames kept; a camera gives more, which can only help
WEBCAMS = {"fair, 1280×720": Webcam(1280, 720), "fair to very poor, 640×480": None}
MOVE_MM, TURN_DEG, BEYOND_DEG = 100, 15, 10
_SWAY = np.array([0.7, 0.7, 0.5, 2, 1.5, 2])  # of a head that its owner holds still


class Seen(NamedTuple):
    look: Look
    sample: Sample | None


def calibration(rng: np.random.Generator) -> Iterator[Look]:
    """Yield 30 s of looks: 13 dots, a pursuit path, and head movements on a held dot."""
    dots = [*product((0.05, 0.5, 0.95), repeat=2), *product((0.275, 0.725), repeat=2)]
    for dot in dots:
        yield from [Look(_swayed(rng), *dot)] * (7 * RATE_HZ // 10)  # the rest is the flight
    for turn in np.linspace(0, 2 * np.pi, 9 * RATE_HZ):
        yield Look(_swayed(rng), 0.5 + 0.45 * math.sin(turn), 0.5 + 0.45 * math.sin(2 * turn))
    for turn in np.linspace(0, 2 * np.pi, 6 * RATE_HZ):
        yield Look(_moved(np.sin(turn * np.array([2, 3, 1, 1, 4, 5])) * (12, 8, 3, 50, 15, 30)))


def still(rng: np.random.Generator) -> Iterator[Look]:
    for _ in range(20):
        yield Look(_swayed(rng), *rng.uniform(0.03, 0.97, 2))


def moved(rng: np.random.Generator) -> Iterator[Look]:
    for _ in range(30):
        turn, shift = rng.normal(size=2), rng.normal(size=3) * (1, 0.5, 1)
        turn, shift = TURN_DEG * turn / math.hypot(*turn), MOVE_MM * shift / math.hypot(*shift)
        yield Look(_moved(np.array([*turn, 0, *shift])), *rng.uniform(0.03, 0.97, 2))


def beyond(rng: np.random.Generator) -> Iterator[Look]:
    """Yield looks past each edge in turn."""
    for axis, end, _ in product((0, 1), (0.0, 1.0), range(5)):
        edge = rng.random(2)
        edge[axis] = end
        outward = np.eye(2)[axis] * (2 * end - 1)
        points = (edge + outward * step for step in np.arange(0, 2, 0.005))
        point = next(p for p in points if angle_deg(SEATED, edge, p) >= BEYOND_DEG)
        yield Look(_swayed(rng), *point)


def record(number: int, webcam: Webcam | None) -> dict[str, list[Seen]]:
    """Put one person through the vision pipeline, at every task."""
    seed = FIRST_UNSEEN_SEED + number
    rng, scene = np.random.default_rng(seed), Scene.random(seed)
    person = Person.random(seed, glasses=bool(number % 2))
    renderer = Renderer(person, replace(scene, webcam=webcam or scene.webcam))
    tracker, reader = FaceTracker(), EyeReader()

    def see(look: Look, jumped: bool) -> Seen:
        frame = renderer.render(look, int(rng.integers(2**31)))
        if jumped:
            tracker.reset()
        if (face := tracker(frame, 0.0)) is None:
            return Seen(look, None)
        eyes = reader(frame, face.points_px)
        return Seen(look, Sample(face, head_pose(face, Pinhole()), eyes, (look.x, look.y)))

    return {
        task.__name__: [see(look, task is not calibration) for look in task(rng)]
        for task in (calibration, still, moved, beyond)
    }


def measure(seen: dict[str, list[Seen]]) -> tuple[float, float, float]:
    """Return the error with the head still and moved, and the share of right in/out calls."""
    samples = with_open_eyes([sample for _, sample in seen["calibration"] if sample])
    estimator, gate = Estimator(fit(samples, Screen())), BlinkGate()
    errors_deg: dict[str, list[float]] = {"still": [], "moved": [], "beyond": []}
    right = []
    for task, errors in errors_deg.items():
        for look, sample in seen[task]:
            gate.reset()  # the looks are unrelated, so nothing is smoothed
            estimate = estimator(sample and sample.eyes, sample and sample.head)
            gaze = gate.process(Tick(0, 0.0), estimate).gaze
            point = (gaze.x, gaze.y) if gaze.valid else (0.5, 0.5)
            errors.append(angle_deg(look.head, (look.x, look.y), point))
            if task != "moved":
                right.append(gaze.state == ("off_screen" if task == "beyond" else "ok"))
    return np.mean(errors_deg["still"]), np.mean(errors_deg["moved"]), np.mean(right)


@click.command()
@click.option("--people", type=click.IntRange(2), default=12, show_default=True)
def main(people: int) -> None:
    """Print the mean error of single frames. Every second person wears glasses."""
    table = Table("Rendered faces", "Glasses", "Head still", "Head moved", "In/out right")
    for name, webcam in WEBCAMS.items():
        results = np.array([measure(record(number, webcam)) for number in range(people)])
        for glasses, rows in (("no", results[::2]), ("yes", results[1::2]), ("all", results)):
            still_deg, moved_deg, right = rows.mean(axis=0)
            table.add_row(name, glasses, f"{still_deg:.2f}°", f"{moved_deg:.2f}°", f"{right:.1%}")
    rich.print(table)


def angle_deg(head: Head, one: Sequence[float], other: Sequence[float]) -> float:
    a, b = (Monitor().point_mm(*point) - position_mm(head) for point in (one, other))
    return math.degrees(math.atan2(math.hypot(*np.cross(a, b)), a @ b))


def _swayed(rng: np.random.Generator) -> Head:
    return _moved(rng.normal(0, _SWAY))


def _moved(change: np.ndarray) -> Head:
    return Head(*(astuple(SEATED) + change).tolist())


if __name__ == "__main__":
    main()
