"""The architectures that `gazeflow train` offers, and the branches that they share."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from gazeflow.vision.eyes import PATCH_HEIGHT, PATCH_WIDTH
from gazeflow.vision.face import FACE_SIDE
from gazeflow.vision.inputs import INPUTS
from gazeflow.vision.trained import OUTPUTS

from .architecture import CONVOLUTIONS, EMBEDDING, HIDDEN, shipped

DROPOUT = 0.1
_SHRINK = 8  # from a picture's side to that of its last feature map
_EYE_IN_FACE = (0.31, 0.37)  # the first eye's usual place, as shares of the face crop
_FACE_TO_PATCH = 2.6  # how much larger an eye is in a patch
_LOGITS_PER_SCREEN, _EVEN_ODDS_PAST = 20.0, 0.1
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


class EyesOfFace(Branch):
    """Enlarges the parts of a face where the eyes usually are, for layers that know eyes."""

    def __init__(self) -> None:
        super().__init__(2 * EMBEDDING, "face")
        self.eye = Picture("right_patch", eyes=1)
        across = self._enlarging(_EYE_IN_FACE[0], PATCH_WIDTH)
        self._across = torch.cat([across, across.flip(1)])  # the second eye is mirrored
        self._down = self._enlarging(_EYE_IN_FACE[1], PATCH_HEIGHT)

    def forward(self, faces: Tensor) -> Tensor:
        band = linear(faces.permute(0, 3, 2, 1), self._down, None).permute(0, 1, 3, 2)
        eyes = linear(band, self._across, None).reshape(-1, 3, PATCH_HEIGHT, 2, PATCH_WIDTH)
        pixels = eyes.permute(0, 3, 2, 4, 1).reshape(-1, PATCH_HEIGHT * PATCH_WIDTH, 3)
        levels = pixels - pixels.sum(dim=1, keepdim=True) / pixels.shape[1]
        return self.eye(levels).reshape(-1, self.width)

    @staticmethod
    def _enlarging(centre: float, length: int) -> Tensor:
        """Return the matrix that interpolates along one axis."""
        places_px = FACE_SIDE * centre + (torch.arange(length) - length / 2) / _FACE_TO_PATCH
        return (1 - (places_px[:, None] - torch.arange(FACE_SIDE)).abs()).relu()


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
    "face": lambda: [Picture("face"), EyesOfFace()],
    "triple": lambda: [Picture("face"), *_both_eyes()],
    "gazel": lambda: [*_both_eyes(), *map(Numbers, ("head_angles", "face_position", "eye_sizes"))],
}


class ScreenNet(nn.Module):
    """Branches, joined by dense layers. It takes `inputs`, and gives `outputs`."""

    def __init__(self, architecture: str, in_out: bool = False) -> None:
        super().__init__()
        self.branches = nn.ModuleList(ARCHITECTURES[architecture]())
        self.inputs = list(dict.fromkeys(name for branch in self.branches for name in branch.names))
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
        point = self.direct(features) + self.point(embedding)
        if self.off_screen is None:
            return [point, embedding]
        # How far the point lies past the edge is a good guess, which the layer need only mend.
        past = ((point.detach() - 1).relu() + (point.detach() * -1).relu()).sum(dim=1, keepdim=True)
        logit = self.off_screen(embedding) + _LOGITS_PER_SCREEN * (past - _EVEN_ODDS_PAST)
        return [point, embedding, logit.sigmoid()]
