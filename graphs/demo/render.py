"""Render the demo's files anew: `python graphs/demo/render.py`. It needs the `test` extra."""

from collections.abc import Iterable
from itertools import product
from pathlib import Path

import av
import numpy as np

from gazeflow.messages import Head, Screen
from gazeflow.participant import Look, Participant, Person, Renderer
from gazeflow.storage import write_csv

FOLDER, FPS, SECONDS = Path(__file__).parent, 30, 15
SEED = 2_000_003  # the network was trained on nobody from a million up
TARGETS = [
    *[(0.2, 0.2), (0.75, 0.25), (0.55, 0.55), (0.85, 0.8), (0.3, 0.75), (0.1, 0.45)],
    *[(0.45, 0.15), (0.9, 0.4), (0.6, 0.85), (0.35, 0.4), (0.7, 0.6)],
]
BLINKS_S = (4.4, 9.4, 13.0)


def write_video(name: str, frames: Iterable[np.ndarray]) -> None:
    with av.open(FOLDER / name, "w") as container:
        stream = container.add_stream("libx264", FPS, {"crf": "21", "preset": "veryslow"})
        for pixels in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "bgr24")))
        container.mux(stream.encode())


def near_seated(rng: np.random.Generator) -> Head:
    return Head(*rng.normal((0, 0, 0, 0, 30, 600), (3, 2, 1.5, 10, 5, 8)).tolist())


def render_calibration(renderer: Renderer, rng: np.random.Generator) -> None:
    dots = list(product(np.linspace(0.05, 0.95, 5), np.linspace(0.05, 0.95, 4)))
    heads = [near_seated(rng) for _ in range(3)]
    looks = [Look(head, x, y) for head in heads for x, y in dots]
    write_video("calibration.mp4", (renderer.render(look, n) for n, look in enumerate(looks)))
    rows = [
        (
            "calibration.mp4",
            n,
            round(look.x * Screen().width_px),
            round(look.y * Screen().height_px),
        )
        for n, look in enumerate(looks)
    ]
    write_csv(FOLDER / "calibration.csv", [("file", "frame", "x", "y"), *rows])


def render_clip(renderer: Renderer, rng: np.random.Generator) -> None:
    person = Participant(renderer)
    for number, target in enumerate(TARGETS, 1):
        person.look_at(*target, number * SECONDS / (len(TARGETS) + 1))
    for t_s in BLINKS_S:
        person.blink(t_s)
    for t_s in range(1, SECONDS, 3):
        person.move_head(near_seated(rng), t_s, 2.5)
    times_s = (np.arange(FPS * SECONDS) / FPS).tolist()
    write_video("clip.mp4", map(person.frame, times_s))
    truths = enumerate(map(person.truth, times_s))
    rows = [(n, truth.look.x, truth.look.y, truth.event) for n, truth in truths]
    write_csv(FOLDER / "truth.csv", [("frame", "x", "y", "event"), *rows])


if __name__ == "__main__":
    drawn, chance = Renderer(Person.random(SEED, glasses=False)), np.random.default_rng(0)
    render_calibration(drawn, chance)
    render_clip(drawn, chance)
