"""Train an architecture on a lab's own frames."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np
import torch
from msgspec.structs import astuple, replace
from torch import Tensor
from torch.nn.functional import binary_cross_entropy

from gazeflow.calibration.fitting import Sample
from gazeflow.messages import Head
from gazeflow.training.crops import Crops
from gazeflow.training.split import Rows, off_screen
from gazeflow.vision.inputs import INPUTS
from gazeflow.vision.trained import SCREEN_KEY

from .augment import jitter
from .branches import ScreenNet
from .export import check, export
from .loop import Checkpoint, Progress, optimise

BATCH = 32
LEARNING_RATE = 1e-3
RIDGE = 0.01
EYE_SHAKE_PX, FACE_SHAKE_PX = 0.7, 0.5
HEAD_NOISE = (1.5, 1.5, 1.0, 3.0, 3.0, 10.0)  # as the fields of Head: what landmarks get wrong
AWAY_WEIGHT = 0.25  # nobody knows just where a look away lands
IN_OUT_WEIGHT = 0.05
_START_ROWS, _CHECKED_ROWS = 1024, 16


def usual_steps(frames: int) -> int:
    return int(np.clip(frames // 2, 200, 20_000))


def fit(
    crops: Crops,
    rows: Rows,
    architecture: str,
    in_out: bool,
    steps: int,
    progress: Progress,
    checkpoint: Path,
) -> bytes:
    """Return the TFLite file. No other row is read, so none has a say in when training ends."""
    torch.manual_seed(0)
    net, screen, away = ScreenNet(architecture, in_out), crops.labels.screen, crops.labels.away
    diagonals = torch.nn.functional.normalize(
        torch.tensor([screen.width_px, screen.height_px]).float(), dim=0
    )

    def loss_at(rng: np.random.Generator) -> Tensor:
        batch = rng.choice(rows, BATCH)
        samples = _varied([crops.sample(row) for row in batch], net, rng)
        targets = np.array([sample.target for sample in samples], np.float32)
        point, _, *chance = net(*_inputs(samples, net))
        off = torch.from_numpy(off_screen(targets)).float()
        # Not squared, so that a wrong label pulls no harder than a right one.
        misses = ((point - torch.from_numpy(targets)) * diagonals).norm(dim=1)
        loss = (misses * torch.from_numpy(np.where(away[batch], AWAY_WEIGHT, 1))).mean()
        return loss + sum(IN_OUT_WEIGHT * binary_cross_entropy(c.flatten(), off) for c in chance)

    some = np.random.default_rng(0).permutation(rows[~away[rows]])[:_START_ROWS]
    _start_linear(net, [crops.sample(row) for row in some])
    data = crops.facts["key"][rows].tobytes() + crops.labels.targets[rows].tobytes()
    job = f"{net} {screen} {steps} {hashlib.sha256(data).hexdigest()}"
    optimise(net, loss_at, steps, LEARNING_RATE, progress, Checkpoint(checkpoint, job))

    first, *others = (_inputs([crops.sample(row)], net) for row in some[:_CHECKED_ROWS])
    example = dict(zip(net.inputs, first, strict=True))
    content = export(net, example, net.outputs, {SCREEN_KEY: msgspec.json.encode(screen)})
    for inputs in others:
        check(content, net, inputs)
    return content


def _inputs(samples: Sequence[Sample], net: ScreenNet) -> list[Tensor]:
    columns = ([INPUTS[name](s.eyes, s.head) for s in samples] for name in net.inputs)
    return [torch.from_numpy(np.concatenate(column)) for column in columns]


def _start_linear(net: ScreenNet, samples: Sequence[Sample]) -> None:
    """A random last layer would first wreck the features that it rests on (Kumar et al. 2022)."""
    batches = (samples[at : at + BATCH] for at in range(0, len(samples), BATCH))
    with torch.no_grad():
        features = torch.cat([net.features(*_inputs(batch, net)) for batch in batches])
    net.usual[:] = features.mean(dim=0)
    targets = torch.tensor([sample.target for sample in samples]).double()
    centred = (features - net.usual).double()
    penalty = RIDGE * (len(samples) + 100) * torch.eye(features.shape[1])
    weights = torch.linalg.solve(centred.T @ centred + penalty, centred.T @ targets)
    net.direct.load_state_dict({"weight": weights.T, "bias": targets.mean(dim=0)})


def _varied(samples: list[Sample], net: ScreenNet, rng: np.random.Generator) -> list[Sample]:
    """Vary what was stored, so that the inputs are still cut from it as they are live."""
    eyes = [sample.eyes for sample in samples]
    if net.inputs != ["face"]:
        patches = _jittered(np.array([each.patches for each in eyes]), EYE_SHAKE_PX)
        eyes = [replace(each, patches=new) for each, new in zip(eyes, patches, strict=True)]
    if "face" in net.inputs:
        faces = _jittered(np.array([[each.face_crop] for each in eyes]), FACE_SHAKE_PX)
        eyes = [replace(each, face_crop=new) for each, [new] in zip(eyes, faces, strict=True)]
    heads = rng.normal([astuple(sample.head) for sample in samples], HEAD_NOISE).tolist()
    return [
        sample._replace(eyes=each, head=Head(*head))
        for sample, each, head in zip(samples, eyes, heads, strict=True)
    ]


def _jittered(pixels: np.ndarray, shake_px: float) -> np.ndarray:
    """Of the shape (frames, pictures, height, width, 3)."""
    planes = torch.from_numpy(pixels).movedim(-1, -3).contiguous()[:, None] / 255
    varied = jitter(planes, shake_px)[:, 0].mul_(255).round_().byte()
    return np.ascontiguousarray(varied.movedim(-3, -1).numpy())
