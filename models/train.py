"""Train on the differences within each person, since calibration removes a person's offset."""

from collections.abc import Callable, Iterable

import numpy as np
import torch
from torch import Tensor

from gazeflow.vision.network import MIRROR, standardise

from .architecture import EyeNet
from .augment import augment
from .samples import Samples

BATCH_PEOPLE, BATCH_FRAMES = 16, 6
LEARNING_RATE, WEIGHT_DECAY = 3e-3, 0.05
OFFSET_WEIGHT = 0.3  # enough to keep uncalibrated gaze on the screen
_USUAL_ERROR = 0.05  # as a tangent
_MIRROR = torch.from_numpy(MIRROR)


def train(
    samples: Samples, steps: int, progress: Callable[[range], Iterable[int]] = iter, seed: int = 0
) -> EyeNet:
    torch.manual_seed(seed)
    rng, net = np.random.default_rng(seed), EyeNet()
    optimisers = _optimisers(net)
    for step in progress(range(steps)):
        patches, nose, truth = _batch(samples, rng)
        with torch.autocast("cpu", torch.bfloat16):
            gaze, _ = net(patches, nose)
        net.zero_grad(set_to_none=False)
        torch.autograd.backward(loss(gaze.view(BATCH_PEOPLE, BATCH_FRAMES, 2, 4), truth))
        for optimiser in optimisers:
            share = min((step + 1) / 100, 1.25 * (1 - step / steps), 1)
            optimiser.param_groups[0]["lr"] = LEARNING_RATE * share
            optimiser.step()
    net.eval()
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


def _optimisers(net: EyeNet) -> list[torch.optim.Optimizer]:
    """Muon takes the inner layers. It wants matrices, so it gets flat views of the filters."""
    matrices, others = [], []
    for weights in net.parameters():
        weights.grad = torch.zeros_like(weights)
        if weights.ndim > 1 and min(weights.flatten(1).shape) >= 16:
            matrices.append(weights.detach().flatten(1))
            matrices[-1].grad = weights.grad.flatten(1)
        else:
            others.append(weights)
    return [
        torch.optim.Muon(matrices, weight_decay=WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, weight_decay=0, fused=True),
    ]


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
