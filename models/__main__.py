"""Render people, train the gaze network on them, and export it: `python -m gazeflow.models`."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import click
import numpy as np
from rich.progress import track

from gazeflow.storage import replacing

from .samples import FIRST_UNSEEN_SEED, Samples, render_person

PEOPLE, STEPS = 3600, 22_000


@click.command()
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), required=True)
@click.option(
    "--people", type=click.IntRange(1, FIRST_UNSEEN_SEED), default=PEOPLE, show_default=True
)
@click.option("--steps", type=click.IntRange(1), default=STEPS, show_default=True)
@click.option("--jobs", type=click.IntRange(1), help="Rendering processes. [default: one a core]")
def main(output: Path, people: int, steps: int, jobs: int | None) -> None:
    """Render people, train the gaze network on them, and write it as a TFLite file."""
    try:
        from .architecture import as_tflite
        from .train import train
    except ModuleNotFoundError as error:
        raise click.ClickException("Training needs PyTorch: pip install '.[train]'") from error

    with replacing(output) as file:  # first, so that a bad path shows before an hour's work
        samples = _render(people, jobs)
        file.write(as_tflite(train(samples, steps, lambda steps: track(steps, "Training"))))


def _render(people: int, jobs: int | None) -> Samples:
    first = render_person(0)  # fetches the assets and compiles the kernels, once
    with ProcessPoolExecutor(jobs, get_context("spawn")) as pool:
        rest = track(pool.map(render_person, range(1, people)), "Rendering", people - 1)
        return np.concatenate([first, *rest])


if __name__ == "__main__":
    main()
