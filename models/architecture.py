"""The network. It reads one eye; the two eyes of a frame are a batch of two."""

import torch
from torch import Tensor, nn

from gazeflow.vision.eyes import PATCH_HEIGHT, PATCH_WIDTH
from gazeflow.vision.network import bundled

from .export import export
from .tflite import layers

CONVOLUTIONS = ((16, 4, 2), (48, 3, 2), (48, 3, 1), (80, 3, 2), (80, 3, 1))  # width, side, stride
HIDDEN, EMBEDDING = 128, 64


class EyeNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.blocks = nn.ModuleList()
        channels, cells = 3, PATCH_HEIGHT * PATCH_WIDTH
        for width, side, stride in CONVOLUTIONS:
            convolution = nn.Conv2d(channels, width, side, stride, padding=1, bias=False)
            self.blocks.append(nn.Sequential(convolution, nn.BatchNorm2d(width)))
            channels, cells = width, cells // stride**2
        self.from_eye = nn.Linear(channels * cells, HIDDEN)
        self.from_nose = nn.Linear(2, HIDDEN)
        self.embed = nn.Linear(HIDDEN, EMBEDDING)
        self.gaze = nn.Linear(EMBEDDING, 4)
        with torch.no_grad():
            self.gaze.bias[2:] = -2.5

    def forward(self, patches: Tensor, nose: Tensor) -> tuple[Tensor, Tensor]:
        """Map (n, height, width, 3) and (n, 2) to x, y and their log errors, and an embedding."""
        maps = patches.permute(0, 3, 1, 2)
        for block in self.blocks:
            maps = block(maps).relu_()
        hidden = self.from_eye(maps.permute(0, 2, 3, 1).flatten(1)) + self.from_nose(nose)
        with torch.autocast("cpu", enabled=False):  # half precision is too coarse for the answer
            embedding = self.embed(hidden.float().relu()).relu()
            return self.gaze(embedding), embedding


def shipped() -> EyeNet:
    """Return the bundled network, whose batch norms have become part of its convolutions."""
    net = EyeNet()
    for block in net.blocks:
        del block[1]
    dense = net.from_eye, net.from_nose, net.embed, net.gaze
    for layer, stored in zip((*(b[0] for b in net.blocks), *dense), layers(bundled()), strict=True):
        weight, bias = map(torch.from_numpy, stored)
        weight = weight.movedim(-1, 1).contiguous()
        layer.weight, layer.bias = nn.Parameter(weight), nn.Parameter(bias)
    return net


def as_tflite(net: EyeNet) -> bytes:
    example = {"patches": torch.randn(2, PATCH_HEIGHT, PATCH_WIDTH, 3), "nose": torch.randn(2, 2)}
    return export(net, example, ["gaze", "embedding"])
