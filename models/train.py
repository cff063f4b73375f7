"""Train on the differences within each person, since calibration removes a person's offset."""

import numpy as np
import torch
from torch import Tensor

from gazeflow.vision.network import MIRROR, standardise

from .architecture import EyeNet
from .augment import augment
from .loop import Progress, optimise
from .samples import Samples

BATCH_PEOPLE, BATCH_FRAMES = 16, 6
LEARNING_RATE = 3e-3
OFFSET_WEIGHT = 0.3  # enough to keep uncalibrated gaze on the screen
_USUAL_ERROR = 0.05  # as a tangent
_MIRROR = torch.from_numpy(MIRROR)


def train(samples: Samples, steps: int, progress: Progress = iter, seed: int = 0) -> EyeNet:
    torch.manual_seed(seed)
    net = EyeNet()

    def loss_at(rng: np.random.Generator) -> Tensor:
        patches, nose, truth = _batch(samples, rng)
        with torch.autocast("cpu", torch.bfloat16):
            gaze, _ = net(patches, nose)
        return loss(gaze.view(BATCH_PEOPLE, BATCH_FRAMES, 2, 4), truth)

    optimise(net, loss_at, steps, LEARNING_RATE, progress, seed=seed)
    return net


def loss(gaze: Tensor, truth: Tensor) -> Tensor:
    """`gaze` is the network's (people, frames, eyes, 4), and `truth` is (people, frames, 2)."""
    errors, log_sigma = gaze[..., :2] * _MIRROR - truth[:, :, None], gaze[..., 2:]
    sigma = log_sigma.detach().exp()
    fused = (errors * (-2 * log_sigma).softmax(dim=2)).sum(dim=2, keepdim=True)
    fused_sigma = (sigma**-2).sum(dim=2, keepdim=True) ** -0.5
    each, both = _less_offset(errors, sigma).abs(), _less_offset(fused, fused_sigma).abs()
    surprise = 2**0.5 * each.detach() / log_sigma.exp() + log_sigma  # under a Laplace distribution
    # An eye that can hardly be seen must not take up the network (Seitzer et al. 2022).
    weights = (_USUAL_ERROR / sigma).sqrt()
    total: Tensor = weights * (each + OFFSET_WEIGHT * errors.abs()) + 0.02 * surprise
    return total.mean() + (weights.mean(dim=2, keepdim=True) * both).mean()


def _less_offset(errors: Tensor, sigma: Tensor) -> Tensor:
    """Subtract from each frame the offset that the person's other frames show."""
    weights = sigma**-2
    others = (weights * errors).sum(dim=1, keepdim=True) - weights * errors
    return errors - others / (weights.sum(dim=1, keepdim=True) - weights)


def _batch(samples: Samples, rng: np.random.Generator) -> tuple[Tensor, Tensor, Tensor]:
    people = rng.integers(len(samples), size=(BATCH_PEOPLE, 1))
    frames = rng.random((BATCH_PEOPLE, samples.shape[1])).argsort()[:, :BATCH_FRAMES]
    batch = samples[people, frames]
    planes = torch.from_numpy(np.moveaxis(batch["patches"], -1, -3).copy())
    patches = augment(planes / 255).mul_(255).round_().byte().movedim(-3, -1).flatten(0, 2)
    # The mesh misjudges a real head's pose more than a rendered one's.
    nose = batch["nose"] + rng.normal(0, (0.02, 0.05), (BATCH_PEOPLE, 1, 2))
    nose += rng.normal(0, 0.02, nose.shape)
    return (
        torch.from_numpy(standardise(patches.contiguous().numpy())),
        torch.from_numpy(nose[:, :, None] * MIRROR).float().flatten(0, 2),
        torch.from_numpy(batch["gaze"].copy()),
    )
