"""Train on the differences within each person, since calibration removes a person's offset."""

from collections.abc import Callable, Iterable

import numpy as np
import torch
from gazeflow.models.architecture import EyeNet
from gazeflow.models.augment import augment
from gazeflow.models.samples import Samples
from torch import Tensor

from gazeflow.vision.network import MIRROR, standardise

BATCH_PEOPLE, BATCH_FRAMES = 16, 6
LEARNING_RATE, WEIGHT_DECAY = 3e-3, 0.1
OFFSET_WEIGHT = 0.15  # enough to keep uncalibrated gaze on the screen
_MIRROR = torch.from_numpy(MIRROR)


def train(
    samples: Samples, steps: int, progress: Callable[[range], Iterable[int]] = iter, seed: int = 0
) -> EyeNet:
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    net = EyeNet()
    net.to(memory_format=torch.channels_last).train()
    optimiser = torch.optim.AdamW(net.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    for step in progress(range(steps)):
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * min(
            (step + 1) / 100, 1.5 * (1 - step / steps), 1
        )
        patches, nose, truth = _batch(samples, rng)
        with torch.autocast("cpu", torch.bfloat16):
            gaze, _ = net(patches, nose)
        optimiser.zero_grad()
        loss(gaze.view(BATCH_PEOPLE, BATCH_FRAMES, 2, 4), truth).backward()
        optimiser.step()
    return net.eval()


def loss(gaze: Tensor, truth: Tensor) -> Tensor:
    """`gaze` is the network's (people, frames, eyes, 4), and `truth` is (people, frames, 2)."""
    errors, log_sigma = gaze[..., :2] * _MIRROR - truth[:, :, None], gaze[..., 2:]
    fused = (errors * (-2 * log_sigma).softmax(dim=2)).sum(dim=2, keepdim=True)
    each, both = (_less_offset(error, log_sigma).abs() for error in (errors, fused))
    surprise = 2**0.5 * each.detach() / log_sigma.exp() + log_sigma  # under a Laplace distribution
    return (
        each.mean() + both.mean() + 2 * OFFSET_WEIGHT * errors.abs().mean() + 0.02 * surprise.mean()
    )


def _less_offset(errors: Tensor, log_sigma: Tensor) -> Tensor:
    """Subtract from each frame the offset that the person's other frames show."""
    weights = (-2 * log_sigma.detach()).exp()
    if errors.shape[2] == 1:
        weights = weights.sum(dim=2, keepdim=True)
    others = (weights * errors).sum(dim=1, keepdim=True) - weights * errors
    return errors - others / (weights.sum(dim=1, keepdim=True) - weights)


def _batch(samples: Samples, rng: np.random.Generator) -> tuple[Tensor, Tensor, Tensor]:
    people = rng.integers(len(samples), size=(BATCH_PEOPLE, 1))
    frames = rng.random((BATCH_PEOPLE, samples.shape[1])).argsort()[:, :BATCH_FRAMES]
    batch = samples[people, frames]
    planes = torch.from_numpy(batch["patches"].copy()).movedim(-1, -3).contiguous()
    patches = augment(planes / 255).mul_(255).round_().byte().movedim(-3, -1).flatten(0, 2)
    # The mesh misjudges a real head's pose more than a rendered one's.
    nose = batch["nose"] + rng.normal(0, (0.02, 0.05), (BATCH_PEOPLE, 1, 2))
    nose += rng.normal(0, 0.02, nose.shape)
    return (
        torch.from_numpy(standardise(patches.contiguous().numpy())),
        torch.from_numpy(nose[:, :, None] * MIRROR).float().flatten(0, 2),
        torch.from_numpy(batch["gaze"].copy()),
    )
