"""The one training loop."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np
import torch
from torch import Tensor, nn

from gazeflow.storage import replacing

from .muon import Muon

WARM_UP_STEPS = 100  # fewer in a short run
SAVE_EVERY_S = 5.0

Progress = Callable[[range], Iterable[int]]


class Checkpoint(NamedTuple):
    """A NumPy archive of the weights and the optimisers' state."""

    path: Path
    job: str  # tells this data and these settings from others

    def save(self, step: int, net: nn.Module, optimisers: list[Any]) -> None:
        arrays = {f"net/{name}": values for name, values in net.state_dict().items()}
        for n, optimiser in enumerate(optimisers):
            for index, state in optimiser.state_dict()["state"].items():
                arrays |= {f"{n}/{index}/{name}": values for name, values in state.items()}
        with replacing(self.path, private=True) as file:
            np.savez(file, job=self.job, step=step, **arrays)

    def restore(self, net: nn.Module, optimisers: list[Any]) -> int:
        """Return the number of steps that are done."""
        if not (arrays := self._read()):
            return 0
        net.load_state_dict(
            {name: torch.tensor(arrays[f"net/{name}"]) for name in net.state_dict()}
        )
        for n, optimiser in enumerate(optimisers):
            whole = optimiser.state_dict()
            for key in (key for key in arrays if key.startswith(f"{n}/")):
                _, index, name = key.split("/")
                whole["state"].setdefault(int(index), {})[name] = torch.tensor(arrays[key])
            optimiser.load_state_dict(whole)
        return int(arrays["step"])

    def _read(self) -> dict[str, np.ndarray]:
        """Another job's is of no use, and nor is a damaged one."""
        unusable = suppress(OSError, BadZipFile, KeyError, ValueError)
        with unusable, self.path.open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
            if arrays["job"] == self.job:
                return dict(arrays)
        return {}


def optimise(
    net: nn.Module,
    loss_at: Callable[[np.random.Generator], Tensor],
    steps: int,
    learning_rate: float,
    progress: Progress = iter,
    checkpoint: Checkpoint | None = None,
    seed: int = 0,
) -> None:
    """`loss_at` draws a batch. Each step has its own seed, so a resumed run is like a whole one."""
    optimisers, saved_s = _optimisers(net.train()), time.monotonic()
    done = checkpoint.restore(net, optimisers) if checkpoint else 0
    for step in progress(range(done, steps)):
        rng = np.random.default_rng([seed, step])
        torch.default_generator.manual_seed(int(rng.integers(2**32)))
        net.zero_grad(set_to_none=False)
        torch.autograd.backward(loss_at(rng))
        share = min((step + 1) / min(WARM_UP_STEPS, 10 + steps / 10), 1.25 * (1 - step / steps), 1)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = learning_rate * share
            optimiser.step()
        if checkpoint and time.monotonic() - saved_s >= SAVE_EVERY_S:
            checkpoint.save(step + 1, net, optimisers)
            saved_s = time.monotonic()
    net.eval()


def _optimisers(net: nn.Module) -> list[torch.optim.Optimizer]:
    """Muon takes the inner layers."""
    inner, others = [], []
    for weights in net.parameters():
        weights.grad = torch.zeros_like(weights)
        if weights.ndim > 1 and min(weights.flatten(1).shape) >= 16:
            inner.append(weights)
        else:
            others.append(weights)
    return [Muon(inner), torch.optim.AdamW(others, weight_decay=0, fused=True)]
