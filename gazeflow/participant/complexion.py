"""Paint a person's skin, brows, lips, beard and hair as seen from straight ahead."""

import cv2
import numpy as np

from gazeflow.jit import kernel
from gazeflow.participant.vectors import Floats, Vec, mix, put, vec

MM_PER_TEXEL = 0.8
LEFT_MM, TOP_MM = -96.0, -128.0
_SHAPE = (340, 240)
_X = (LEFT_MM + MM_PER_TEXEL * np.arange(_SHAPE[1], dtype=np.float32))[None, :]
_Y = (TOP_MM + MM_PER_TEXEL * np.arange(_SHAPE[0], dtype=np.float32))[:, None]
_SKINS = np.array(  # reflectance, from the palest skin to the darkest
    [
        (0.42, 0.47, 0.64),
        (0.27, 0.35, 0.54),
        (0.15, 0.23, 0.41),
        (0.07, 0.12, 0.25),
        (0.04, 0.065, 0.135),
        (0.026, 0.035, 0.06),
    ]
)


def skin_colour(rng: np.random.Generator, tone: float) -> Vec:
    colour = [np.interp(tone, np.linspace(0, 1, len(_SKINS)), channel) for channel in _SKINS.T]
    return vec(np.exp(rng.normal(0, 0.04, 3)) * colour)


def hair_colour(rng: np.random.Generator, tone: float) -> Vec:
    if rng.random() < 0.08:
        return vec(np.full(3, rng.uniform(0.1, 0.4)))
    fair = rng.random() ** 2 * max(1 - 1.8 * tone, 0.03)
    return vec(0.008 + fair * np.array([0.09, rng.uniform(0.13, 0.22), 0.33]))


def paint_face(
    rng: np.random.Generator, skin: Vec, hair: Vec, eye_x_mm: float, mouth_y_mm: float
) -> Floats:
    """Return reflectance, (rows, columns, 3), from LEFT_MM and TOP_MM."""
    uniform = rng.uniform
    mottle = uniform(0.02, 0.08) * _noise(rng, 9, 9) + uniform(0.01, 0.06) * _noise(rng, 2, 2)
    mottle *= np.clip((130 - _Y) / 20, 0, 1)  # the last row is stretched down the neck
    face: Floats = (1 + mottle[..., None]) * np.array(skin, np.float32)

    def coat(cover: Floats, colour: Floats | Vec) -> None:
        _coat(face, np.asarray(cover, np.float32), vec(np.array(colour)))

    u = np.abs(_X) - eye_x_mm
    coat(uniform(0, 0.5) * _blob(u - 8, _Y - 32, 20, 16), np.multiply(skin, (0.8, 0.75, 1.05)))
    socket = _blob(u + uniform(0, 6), _Y - uniform(-3, 5), uniform(15, 22), uniform(10, 16))
    coat(uniform(0, 0.9) * socket, np.multiply(skin, (0.5, 0.44, 0.5)))
    strands = _noise(rng, 1, 7)
    if rng.random() < 0.25:
        jaw = np.clip((_Y - mouth_y_mm + 16 + np.abs(_X) ** 2 / 250) / 8, 0, 1)
        coat(uniform(0.2, 1) * jaw * np.clip((mouth_y_mm + 55 - _Y) / 10, 0, 1), hair)
    lips = 3 * _blob(_X, _Y - mouth_y_mm, 21, 7) - 0.7
    coat(lips, np.multiply(skin, (0.65, 0.5, 0.85)) * uniform(0.7, 1))
    coat(1.2 * _blob(_X, _Y - mouth_y_mm, 23, 1.1), np.multiply(skin, (0.15, 0.12, 0.25)))

    start, end = uniform(-21, -14), uniform(20, 27)
    t = (u - start) / (end - start)
    line = -uniform(11, 20) - uniform(1, 5) * (1 - ((t - 0.58) / 0.55) ** 2) - uniform(-2, 3) * t
    half = uniform(2.5, 7) * (1 - 0.6 * np.clip(t, 0, 1) ** 2)
    brow = np.clip(1.7 - 1.4 * np.abs(_Y - line) / half, 0, 1) * np.clip(7 * t * (1 - t), 0, 1)
    coat(uniform(0.55, 1.15) * brow * (1 + 0.15 * _noise(rng, 1.5, 1)), np.multiply(hair, 0.8))

    fringe = rng.random() < 0.25
    forehead_mm = uniform(12, 40) if fringe else uniform(52, 80)
    hairline = -forehead_mm + (np.abs(_X) / uniform(60, 70)) ** 6 * 45 + uniform(-0.2, 0.2) * _X
    locks = _noise(rng, 4, 40) * (7 if fringe else 1.5) + 2 * strands
    coat(np.clip((np.minimum(hairline, 5) + locks - _Y) / 6, 0, 1), hair)
    return face


@kernel
def _coat(face: Floats, cover: Floats, colour: Vec) -> None:
    for y in range(face.shape[0]):
        for x in range(face.shape[1]):
            if cover[y, x] > 0.005:
                put(face[y, x], mix(vec(face[y, x]), colour, min(cover[y, x], 1.0)))


def _blob(x: Floats, y: Floats, half_width: float, half_height: float) -> Floats:
    return np.exp(-((x / half_width) ** 2)) * np.exp(-((y / half_height) ** 2))


def _noise(rng: np.random.Generator, width_mm: float, height_mm: float) -> Floats:
    """Return smooth noise whose grains have the given size."""
    cells = np.ceil(np.array(_SHAPE) * MM_PER_TEXEL / (height_mm, width_mm)).astype(int)
    grains = rng.standard_normal(tuple(cells), np.float32)
    return np.asarray(cv2.resize(grains, _SHAPE[::-1], interpolation=cv2.INTER_CUBIC), np.float32)
