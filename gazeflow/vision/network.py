"""Our own gaze network, trained on rendered people. models/README.md is its model card."""

import math
import zlib
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from gazeflow.jit import lean_kernel
from gazeflow.messages import Eyes, Floats, Head, Pixels, Screen
from gazeflow.vision.litert import Runner
from gazeflow.vision.pose import axes_of
from gazeflow.vision.space import Vector, blend, cross, dot, unit

MODEL_FILE = "gaze.tflite"
MIRROR = np.array([(1, 1), (-1, 1)], np.float32)  # on an (x, y), as the second patch is flipped
CONTRAST_FLOOR = 2.0  # grey levels, so that a blank patch's noise is not blown up
_APART_SHARE = 0.3

Pair = tuple[float, float]


class Sight(NamedTuple):
    direction: Vector  # in the camera's frame; z < 0 is towards the screen
    doubt_deg: float  # grows with the error: blur, glare, shut lids, or eyes that disagree
    embedding: Floats  # (2, n), a row an eye
    off_screen: bool = False  # by a network that was trained to tell


class Network(Protocol):
    name: str
    crc32: int  # of its file
    screen: Screen  # that its uncalibrated points lie on
    reads_face: bool

    def see(self, eyes: Eyes, head: Head) -> Sight: ...


def open_network(path: Path | None) -> Network:
    """Return a lab's own network, or else the bundled one."""
    if path is None:
        return GazeNetwork()
    from gazeflow.vision.trained import read_network  # TFLite's schema is slow to import

    return read_network(path)


def bundled() -> bytes:
    return (files("gazeflow.models") / MODEL_FILE).read_bytes()


class GazeNetwork:
    def __init__(self, content: bytes | None = None, name: str = "the shipped network") -> None:
        """Run the bundled model, or the TFLite file in `content`."""
        content = content or bundled()
        self._model, self.name, self.crc32 = Runner(content), name, zlib.crc32(content)
        self.screen, self.reads_face = Screen(), False

    def see(self, eyes: Eyes, head: Head) -> Sight:
        return self(eyes.patches, head)

    def __call__(self, patches: Pixels, head: Head) -> Sight:
        (right, down, away), nose = view_of(head)
        (x, y), doubt, embedding = self.read(patches, nose)
        return Sight(unit(blend((x, right), (y, down), (-1, away))), math.degrees(doubt), embedding)

    def read(self, patches: Pixels, nose: Pair) -> tuple[Pair, float, Floats]:
        """Return the gaze and its doubt as tangents in the axes of `view_of`, and the embedding."""
        if patches.shape != self._model.inputs[0]().shape:  # the kernel checks no bounds
            raise ValueError(f"The network cannot take patches of the shape {patches.shape}")
        _standardise(patches, self._model.inputs[0]())
        self._model.inputs[1]()[:] = nose, (-nose[0], nose[1])
        gaze, embedding = self._model.run()
        # Each eye gives x, y and the log of their errors. The surer eye counts for more.
        first, (flipped_x, *rest) = gaze.reshape(2, -1).tolist()
        second = [-flipped_x, *rest]
        (x, doubt_x), (y, doubt_y) = (_fuse(*first[n::2], *second[n::2]) for n in (0, 1))
        apart = math.dist(first[:2], second[:2])
        doubt = math.hypot((doubt_x + doubt_y) / 2, _APART_SHARE * apart)
        return (x, y), doubt, embedding.reshape(2, -1)


def _fuse(one: float, one_log_error: float, other: float, other_log_error: float) -> Pair:
    a, b = math.exp(-2 * one_log_error), math.exp(-2 * other_log_error)
    return (a * one + b * other) / (a + b), (a + b) ** -0.5


def view_of(head: Head) -> tuple[tuple[Vector, Vector, Vector], Pair]:
    """Return the axes in which the patches show the eyes, and the nose's x and y in them.

    They are those of a camera that is aimed at the eyes and rolled with the head (Zhang et al.
    2018), so that the network need not know where in the image the face is.
    """
    across, _, back = axes_of(head)
    away = unit((head.x_mm, head.y_mm, head.z_mm))
    down = unit(cross(away, across))
    right = cross(down, away)
    return (right, down, away), (-dot(right, back), -dot(down, back))


def standardise(patches: Pixels) -> Floats:
    """Give each of (n, height, width, 3) patches the same brightness, tint and contrast."""
    levels = np.empty(patches.shape, np.float32)
    _standardise(patches, levels)
    return levels


@lean_kernel
def _standardise(patches: Pixels, levels: Floats) -> None:
    count, height, width, _ = patches.shape
    for n in range(count):
        blue = green = red = squares = np.int64(0)
        for row in range(height):
            for column in range(width):
                pixel = patches[n, row, column]
                b, g, r = np.int64(pixel[0]), np.int64(pixel[1]), np.int64(pixel[2])
                blue, green, red = blue + b, green + g, red + r
                squares += b * b + g * g + r * r
        area = height * width
        means = blue / area, green / area, red / area
        variance = squares / area - means[0] ** 2 - means[1] ** 2 - means[2] ** 2
        gain = 1 / (math.sqrt(max(variance, 0) / 3) + CONTRAST_FLOOR)
        for row in range(height):
            for column in range(width):
                for c in range(3):
                    levels[n, row, column, c] = gain * (patches[n, row, column, c] - means[c])
