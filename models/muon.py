"""Muon (Jordan et al. 2024): momentum, with each matrix's update made orthogonal.

PyTorch's own works in bfloat16, which takes 20 times as long on a processor that lacks it.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

MOMENTUM, WEIGHT_DECAY = 0.95, 0.05
_ADAM_RMS = 0.2  # so that one learning rate serves both
_QUINTIC, _ITERATIONS = (3.4445, -4.775, 2.0315), 5


class Muon(torch.optim.Optimizer):
    def __init__(self, weights: Iterable[Tensor]) -> None:
        super().__init__(weights, {"lr": 0.0})

    def step(self) -> None:
        [group] = self.param_groups
        for weights in group["params"]:
            momentum = self.state[weights].setdefault("momentum", torch.zeros_like(weights))
            momentum.lerp_(weights.grad, 1 - MOMENTUM)
            update = _orthogonal(weights.grad.lerp(momentum, MOMENTUM).flatten(1))
            rate = group["lr"] * _ADAM_RMS * max(update.shape) ** 0.5
            weights.data.mul_(1 - group["lr"] * WEIGHT_DECAY)
            weights.data.sub_(update.reshape(weights.shape), alpha=rate)


def _orthogonal(matrix: Tensor) -> Tensor:
    """Newton-Schulz, on the Gram matrix of the short side, so the long one is met only twice."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    matrix = matrix / matrix.norm().clamp(min=1e-7)
    gram, (a, b, c) = matrix @ matrix.T, _QUINTIC
    product = identity = torch.eye(len(matrix))
    for _ in range(_ITERATIONS):
        factor = a * identity + b * gram + c * gram @ gram
        product, gram = factor @ product, factor @ gram @ factor
    return product @ matrix
