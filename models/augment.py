"""Make rendered eyes as varied, and as bad, as real ones.

Patches are (people, frames, eyes, 3, height, width), from 0 to 1. What belongs to a person or to
their camera is drawn once for all their frames, as calibration would see it.
"""

import torch
from torch import Tensor
from torch.nn.functional import grid_sample

_BLUE = torch.tensor([1.0, -0.3, -0.7]).view(3, 1, 1)  # what lens coatings mostly reflect


def augment(patches: Tensor) -> Tensor:
    people, _, eyes, _, *size = patches.shape
    person, frame, eye = _shapes(patches)
    patches = _warp(patches)
    shading = 0.25 * _uniform(0, 1, person) * _smooth(eye, (3, 4), size)
    markings = 0.12 * _uniform(0, 1, person) * _smooth((people, 1, eyes), (10, 12), size)
    light = patches.mul_((shading + markings - _socket(person, size)).exp()).square_()
    glare = _uniform(0, 1.5, eye) ** 2 * _sometimes(0.35, person) * _sometimes(0.7, frame)
    tint = (_uniform(-0.3, 1.2, person) * _BLUE + 0.3 * torch.randn(people, 1, 1, 3, 1, 1)).exp()
    level = light.mean(dim=(-3, -2, -1), keepdim=True)
    light.addcmul_(level * glare * tint, _reflection(eye, size))
    patches = light.clamp_(1e-5, 1).log_().mul_(0.5 * _uniform(-0.4, 0.5, person).exp()).exp_()
    patches = _blur(patches, 0.2 + 1.6 * _uniform(0, 1, person) ** 3 * _uniform(0.7, 1.3, frame))
    patches = (_colour_cast(people) @ patches.flatten(-2)).view_as(patches)
    noise = 0.012 * _uniform(0, 1, person) ** 3 * _smooth(eye, (20, 30), size)
    return patches.add_(noise).clamp_(0, 1)


def jitter(pictures: Tensor, shake_px: float) -> Tensor:
    """Vary real pictures as another sitting would: a little, and never in where they look."""
    size = list(pictures.shape[-2:])
    _, frame, eye = _shapes(pictures)
    x, y = _pixels(size)
    zoom, turn = 1 + 0.04 * shake_px * torch.randn(eye), 0.025 * shake_px * torch.randn(eye)
    from_x = zoom * (x - turn * y) + shake_px * torch.randn(eye)
    from_y = zoom * (y + turn * x) + shake_px * torch.randn(eye)
    pictures = _resample(pictures, from_x, from_y)
    shading = 0.2 * _uniform(0, 1, frame) * _smooth(eye, (3, 4), size)
    pictures = (
        pictures.clamp_(min=0.004).log_().add_(shading).mul_(_uniform(0.75, 1.3, frame)).exp_()
    )
    pictures = _blur(pictures, 0.2 + shake_px * _uniform(0, 1, frame) ** 3)
    tint = (0.08 * torch.randn(*frame[:3], 3, 1, 1)).exp()
    return pictures.mul_(tint).clamp_(0, 1)


def _shapes(patches: Tensor) -> list[tuple[int, ...]]:
    """Return the shapes of a value that is drawn for each person, each frame and each eye."""
    return [(*patches.shape[:axes], *[1] * (patches.ndim - axes)) for axes in (1, 2, 3)]


def _socket(person: tuple[int, ...], size: list[int]) -> Tensor:
    """Return the shadow in which a deep-set eye lies."""
    x, y = _pixels(size)
    across = (x - _uniform(-4, 12, person)) / _uniform(14, 30, person)
    down = (y - _uniform(-7, 1, person)) / _uniform(6, 12, person)
    return _uniform(-1, 1, person).relu() * (-(across**2) - down**2).exp()


def _colour_cast(people: int) -> Tensor:
    """Return a camera's exposure, white balance and saturation, as a matrix. Some are grey."""
    shape = people, 1, 1, 1, 1
    saturation = _uniform(0.3, 1.4, shape) * _sometimes(0.9, shape)
    grey = (0.5 * torch.randn(people, 1, 1, 1, 3)).softmax(dim=-1)
    gains = (_uniform(-1.0, 0.1, shape) + 0.1 * torch.randn(people, 1, 1, 3, 1)).exp()
    return gains * (grey + saturation * (torch.eye(3) - grey))


def _warp(patches: Tensor) -> Tensor:
    """Reshape each person's eyes a little, and shake the crop as the landmarks do."""
    height, width = patches.shape[-2:]
    person, _, eye = _shapes(patches)
    x, y = _pixels([height, width])
    zoom = _uniform(0.82, 1.06, person) + 0.025 * torch.randn(eye)
    turn = 0.04 * torch.randn(person) + 0.02 * torch.randn(eye)
    shake_px = _uniform(0.2, 1.0, person) + 2 * _sometimes(0.06, eye)  # glare misleads them
    shift_x, shift_y = (
        0.7 * torch.randn(person)
        + shake_px * torch.randn(eye)
        + 0.6 * _smooth(person, (4, 5), [height, width])
        for _ in "xy"
    )
    from_x = zoom * (x - turn * y) + shift_x
    from_y = zoom * _uniform(0.92, 1.08, person) * (y + turn * x) + shift_y
    return _resample(patches, from_x, from_y)


def _resample(patches: Tensor, from_x: Tensor, from_y: Tensor) -> Tensor:
    height, width = patches.shape[-2:]
    grid = torch.stack([from_x * (2 / width), from_y * (2 / height)], dim=-1).flatten(0, 3)
    flat = patches.flatten(0, 2)
    return grid_sample(flat, grid, padding_mode="border", align_corners=False).view_as(patches)


def _reflection(shape: tuple[int, ...], size: list[int]) -> Tensor:
    """Return a window or a screen as a lens reflects it: an uneven, slanted rectangle."""
    x, y = _pixels(size)
    x, y = x - _uniform(-24, 24, shape), y - _uniform(-16, 16, shape)
    slant, sharpness = 0.15 * torch.randn(shape), _uniform(0.3, 1.5, shape)
    across = _uniform(2, 20, shape) - (x + slant * y).abs()
    down = _uniform(2, 14, shape) - (y - slant * x).abs()
    inside = (sharpness * torch.minimum(across, down)).clamp(0, 1)
    return inside * (1 + 0.3 * _smooth(shape, (6, 8), size)).relu()


def _blur(patches: Tensor, sigma_px: Tensor) -> Tensor:
    def matrix(side: int) -> Tensor:
        distances = torch.arange(side)[:, None] - torch.arange(side)
        spread = distances / sigma_px.view(-1, 1, 1)
        return (-0.5 * spread**2).clamp(min=-20).softmax(dim=-1)

    height, width = patches.shape[-2:]
    across = patches.view(sigma_px.numel(), -1, width) @ matrix(width).mT
    return (matrix(height)[:, None] @ across.view(len(across), -1, height, width)).view_as(patches)


def _smooth(shape: tuple[int, ...], cells: tuple[int, int], size: list[int]) -> Tensor:
    """Return noise that is drawn on a coarse grid, and interpolated up to `size`."""
    down, across = (
        (1 - (torch.linspace(0, count - 1, side)[:, None] - torch.arange(count)).abs()).relu()
        for count, side in zip(cells, size, strict=True)
    )
    return down @ torch.randn(*shape[:3], 1, *cells) @ across.T


def _pixels(size: list[int]) -> tuple[Tensor, Tensor]:
    y, x = (torch.arange(side) - (side - 1) / 2 for side in size)
    return x, y[:, None]


def _uniform(low: float, high: float, shape: tuple[int, ...]) -> Tensor:
    return low + (high - low) * torch.rand(shape)


def _sometimes(chance: float, shape: tuple[int, ...]) -> Tensor:
    return torch.rand(shape) < chance
