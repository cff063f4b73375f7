"""Train the saccade network on simulated eye movements: `python -m gazeflow.models.saccades`."""

from pathlib import Path

import click
import numpy as np
import torch
from rich.progress import track
from torch import Tensor, nn

from gazeflow.events import cnn
from gazeflow.events.motion import FIRST, GAP, MotionFilter
from gazeflow.events.settings import IvtSettings
from gazeflow.storage import replacing

from .export import export
from .eye_movements import simulate
from .loop import optimise

FOLD = 4  # cells that the network takes as one, which makes it four times as fast
WIDTH, DILATIONS = 32, (1, 2, 4, 1, 8, 16, 32, 2, 1)
TRIAL_CELLS, BATCH, LEARNING_RATE = 2048, 12, 5e-3
KINDS = "fixation", "saccade", "pursuit", "other"
UNSEEN = -100  # the label that PyTorch's loss skips


class SaccadeNet(nn.Module):
    """Residual dilated convolutions in time: they see as far as U'n'Eye's pooling would."""

    def __init__(self) -> None:
        super().__init__()
        self.first = _layer(FOLD * cnn.CHANNELS, 1)
        self.blocks = nn.ModuleList(_layer(WIDTH, dilation) for dilation in DILATIONS)
        self.last = nn.Conv2d(WIDTH, FOLD * len(KINDS), 1)

    def forward(self, velocity: Tensor) -> Tensor:
        """Map (n, 1, time, FOLD × CHANNELS) to the scores (n, 1, time, FOLD × KINDS)."""
        maps = self.first(velocity.permute(0, 3, 1, 2))
        for block in self.blocks:
            maps = maps + block(maps)
        return self.last(maps).permute(0, 2, 3, 1)


def _layer(channels: int, dilation: int) -> nn.Module:
    convolution = nn.Conv2d(channels, WIDTH, (1, 3), 1, (0, dilation), (1, dilation), bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(WIDTH), nn.ReLU())


def trials(count: int, seed: int) -> tuple[Tensor, Tensor]:
    """Return the network's inputs, made by the detector's own code, and each cell's label."""
    rng = np.random.default_rng(seed)
    inputs = np.empty((count, TRIAL_CELLS, cnn.CHANNELS), np.float16)
    targets = np.empty((count, TRIAL_CELLS), np.int8)
    for trial in range(count):
        samples, labels = simulate(rng, TRIAL_CELLS * cnn.CELL_S)
        steps = MotionFilter(IvtSettings()).push(samples)
        places = cnn.places_of(steps["t"], rng.uniform(0, 100))
        inputs[trial] = cnn.features(steps, places, 0, TRIAL_CELLS)
        labels = labels[np.searchsorted(samples["t"], steps["t"])]
        labels[np.isin(steps["pace"], (FIRST, GAP))] = UNSEEN
        step_of_cell = np.searchsorted(places, np.arange(TRIAL_CELLS) + 0.5)
        targets[trial] = np.r_[labels, UNSEEN][step_of_cell]
    folded = inputs.reshape(count, 1, -1, FOLD * cnn.CHANNELS)
    return torch.from_numpy(folded), torch.from_numpy(targets)


def train(inputs: Tensor, targets: Tensor, steps: int) -> SaccadeNet:
    torch.manual_seed(0)
    net = SaccadeNet()

    def loss_at(rng: np.random.Generator) -> Tensor:
        batch = rng.integers(len(inputs), size=BATCH)
        scores = net(inputs[batch].float()).reshape(BATCH, -1, len(KINDS)).mT
        return nn.functional.cross_entropy(scores, targets[batch].long())

    optimise(net, loss_at, steps, LEARNING_RATE, lambda steps: track(steps, "Training"))
    return net


def kappas(net: SaccadeNet, inputs: Tensor, targets: Tensor) -> dict[str, float]:
    """Return Cohen's kappa for each kind against the rest, over all cells."""
    with torch.no_grad():
        found = net(inputs.float()).reshape(*targets.shape, -1).argmax(-1)
    one, other = (
        nn.functional.one_hot(kinds[targets != UNSEEN].long(), len(KINDS)).float()
        for kinds in (found, targets)
    )
    by_chance = one.mean(0) + other.mean(0) - 2 * one.mean(0) * other.mean(0)
    return dict(zip(KINDS, (1 - (one - other).abs().mean(0) / by_chance).tolist(), strict=True))


@click.command()
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), required=True)
@click.option("--trials", "count", type=click.IntRange(10), default=12_000, show_default=True)
@click.option("--steps", type=click.IntRange(20), default=12_000, show_default=True)
def main(output: Path, count: int, steps: int) -> None:
    """Simulate eye movements, train the saccade network, and write it as a TFLite file."""
    with replacing(output) as file:
        net = train(*trials(count, seed=0), steps)
        example = trials(cnn.WINDOW // TRIAL_CELLS, seed=2)[0].float().flatten(0, 2)[None, None]
        file.write(export(net, {"velocity": example}, ["scores"]))
    for kind, kappa in kappas(net, *trials(min(count, 500), seed=1)).items():
        click.echo(f"Kappa on other simulated trials, {kind}: {kappa:.3f}")


if __name__ == "__main__":
    main()
