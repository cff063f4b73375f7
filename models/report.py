"""The model card's table, from rendered people: `python -m gazeflow.models.report`."""

import click
import numpy as np
import rich
from rich.table import Table

from gazeflow.vision.network import GazeNetwork

from .samples import FIRST_UNSEEN_SEED, Samples, render_person


def errors_deg(samples: Samples) -> tuple[np.ndarray, np.ndarray]:
    """Return each frame's error as it is, and less the offset of the person's other frames."""
    network, frames = GazeNetwork(), samples.shape[1]
    seen = [network.read(sample["patches"], sample["nose"])[0] for sample in samples.ravel()]
    misses = np.degrees(np.arctan(np.reshape(seen, (-1, frames, 2))) - np.arctan(samples["gaze"]))
    others = ~np.eye(frames, dtype=bool)
    offsets = np.stack([np.median(misses[:, row], axis=1) for row in others], axis=1)
    return np.linalg.norm(misses, axis=2), np.linalg.norm(misses - offsets, axis=2)


@click.command()
@click.option("--people", type=click.IntRange(30), default=360, show_default=True)
def main(people: int) -> None:
    """Print the bundled network's median error on people whom it never saw."""
    samples = np.concatenate([render_person(FIRST_UNSEEN_SEED + n) for n in range(people)])
    errors, thirds = errors_deg(samples), (3 * samples["skin_tone"]).astype(int)
    table = Table("Skin", "Glasses", "People", "As it is", "Less the person's offset")
    for third, tone in enumerate(("light", "medium", "dark")):
        for glasses, word in ((False, "no"), (True, "yes")):
            group = (thirds == third) & (samples["glasses"] == glasses)
            medians = (f"{np.median(error[group]):.1f}°" for error in errors)
            table.add_row(tone, word, str(group[:, 0].sum()), *medians)
    rich.print(table)


if __name__ == "__main__":
    main()
