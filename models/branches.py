"""The architectures that `gazeflow train` offers, and the branches that they share."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from gazeflow.vision.eyes import PATCH_HEIGHT, PATCH_WIDTH
from gazeflow.vision.inputs import INPUTS
from gazeflow.vision.trained import OUTPUTS

from .architecture import CONVOLUTIONS, EMBEDDING, HIDDEN, shipped

DROPOUT = 0.1
_SHRINK = 8  # from a picture's side to that of its last feature map
_RAY_GAIN = 20.0  # for metres. The ray is most of the answer, so the last layer may lean on it.


class Branch(nn.Module):
    """Turns the inputs of these names into rows of `width` features."""

    def __init__(self, width: int, *names: str) -> None:
        super().__init__()
        self.width, self.names = width, names


class Numbers(Branch):
    def __init__(self, name: str) -> None:
        super().__init__(INPUTS[name].shape[-1], name)

    def forward(self, values: Tensor) -> Tensor:
        return values.flatten(1)


class Picture(Branch):
    """It starts from the shipped network's layers, which is what lets a few frames suffice."""

    def __init__(self, name: str, eyes: int = 0) -> None:
        """`eyes` is the number of eye patches that are stacked in the picture."""
        self._parts = max(eyes, 1)
        super().__init__(self._parts * EMBEDDING, name)
        _, height, width, channels = INPUTS[name].shape
        self._shape = height // self._parts, width, channels
        net, rows, columns = shipped(), self._shape[0] // _SHRINK, width // _SHRINK
        if channels == 1:
            first = net.blocks[0][0]
            first.weight = nn.Parameter(first.weight.detach().sum(dim=1, keepdim=True))
        dense = nn.Linear(rows * columns * CONVOLUTIONS[-1][0], HIDDEN)
        if eyes:  # the middle of a patch takes the middle of the weights
            cells = net.from_eye.weight.view(
                HIDDEN, PATCH_HEIGHT // _SHRINK, PATCH_WIDTH // _SHRINK, -1
            )
            middle = cells.narrow(2, (cells.shape[2] - columns) // 2, columns)
            bias = net.from_eye.bias + net.from_nose.bias
            dense.load_state_dict({"weight": middle.flatten(1), "bias": bias})
        self.blocks, self.dense = net.blocks, nn.Sequential(dense, nn.ReLU(), net.embed, nn.ReLU())

    def forward(self, pictures: Tensor) -> Tensor:
        maps = pictures.reshape(-1, *self._shape).permute(0, 3, 1, 2)
        for block in self.blocks:
            maps = block(maps).relu_()
        return self.dense(maps.permute(0, 2, 3, 1).flatten(1)).reshape(-1, self.width)


class Shipped(Branch):
    """The shipped network, and the geometry by which `GazeNetwork` makes a point of its answer."""

    def __init__(self) -> None:
        super().__init__(2 + 2 * EMBEDDING, "right_patch", "left_patch", "nose", "projection")
        self.net, self._mirror = shipped(), torch.tensor([(1.0, 1.0), (-1.0, 1.0)])

    def forward(self, right: Tensor, left: Tensor, nose: Tensor, projection: Tensor) -> Tensor:
        patches = torch.cat([right, left], dim=1).reshape(-1, *right.shape[1:])
        nose = nose.reshape(-1, 1, 2)
        noses = torch.cat([nose, nose * self._mirror[1]], dim=1).reshape(-1, 2)
        gaze, embedding = self.net(patches, noses)
        gaze = gaze.reshape(-1, 2, 4)
        shares = (-2 * gaze.narrow(2, 2, 2)).softmax(dim=1)
        tangents = (gaze.narrow(2, 0, 2) * self._mirror * shares).sum(dim=1, keepdim=True)
        matrix = projection.reshape(-1, 3, 3)
        hit = (matrix.narrow(2, 0, 2) * tangents).sum(dim=2) + matrix.narrow(2, 2, 1).flatten(1)
        nearness = (hit.narrow(1, 2, 1) - 0.3).relu() + 0.3  # as in `on_plane_mm`
        point = _RAY_GAIN * hit.narrow(1, 0, 2) / nearness
        return torch.cat([point, embedding.reshape(-1, 2 * EMBEDDING)], dim=1)


def _both_eyes() -> list[Branch]:
    return [Picture("left_eye", eyes=1), Picture("right_eye", eyes=1)]


ARCHITECTURES: dict[str, Callable[[], Sequence[Branch]]] = {
    "shipped": lambda: [Shipped(), Numbers("head_angles"), Numbers("face_position")],
    "owleye": lambda: [Picture("stacked_eyes", eyes=2), Numbers("pose")],
    "face": lambda: [Picture("face")],
    "triple": lambda: [Picture("face"), *_both_eyes()],
    "gazel": lambda: [*_both_eyes(), *map(Numbers, ("head_angles", "face_position", "eye_sizes"))],
}


class ScreenNet(nn.Module):
    """Branches, joined by dense layers. It takes `inputs`, and gives `outputs`."""

    def __init__(self, architecture: str, in_out: bool = False) -> None:
        super().__init__()
        self.branches = nn.ModuleList(ARCHITECTURES[architecture]())
        self.inputs = [name for branch in self.branches for name in branch.names]
        self.outputs = list(OUTPUTS)[: 3 if in_out else 2]
        width, joined = sum(branch.width for branch in self.branches), OUTPUTS["embedding"][1]
        self.join = nn.Sequential(nn.Dropout(DROPOUT), nn.Linear(width, joined), nn.ReLU())
        self.direct, self.point = nn.Linear(width, 2), nn.Linear(joined, 2)
        self.off_screen = nn.Linear(joined, 1) if in_out else None
        self.register_buffer("usual", torch.zeros(width))  # the features' mean
        nn.init.zeros_(self.point.weight)
        nn.init.zeros_(self.point.bias)

    def features(self, *inputs: Tensor) -> Tensor:
        given = dict(zip(self.inputs, inputs, strict=True))
        return torch.cat([branch(*map(given.get, branch.names)) for branch in self.branches], dim=1)

    def forward(self, *inputs: Tensor) -> list[Tensor]:
        embedding = self.join(features := self.features(*inputs) - self.usual)
        results = [self.direct(features) + self.point(embedding), embedding]
        return [*results, self.off_screen(embedding).sigmoid()] if self.off_screen else results
