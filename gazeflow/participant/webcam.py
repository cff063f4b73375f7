"""A webcam: its optics, and the damage that it does to a picture."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from gazeflow.jit import kernel
from gazeflow.participant.vectors import Floats, Image
from gazeflow.vision.lens import DEFAULT_FOV_DEG


@dataclass(frozen=True)
class Webcam:
    width_px: int = 640
    height_px: int = 480
    fov_deg: float = DEFAULT_FOV_DEG  # across the diagonal
    mirrored: bool = False
    exposure: float = 1.0
    haze: float = 0.003  # stray light, which lifts the blacks
    gamma: float = 2.2
    saturation: float = 1.0
    blur_px: float = 0.6
    resolution: float = 1.0  # the share of the pixels across that the sensor really has
    noise: float = 2.0  # in grey levels of 255
    sharpening: float = 0.3
    jpeg_quality: int | None = 85

    @property
    def focal_px(self) -> float:
        diagonal_px = math.hypot(self.width_px, self.height_px)
        return diagonal_px / 2 / math.tan(math.radians(self.fov_deg / 2))

    @staticmethod
    def random(rng: np.random.Generator) -> "Webcam":
        """Draw a 640×480 camera, from a good one to a very poor one."""
        uniform = rng.uniform
        return Webcam(
            exposure=math.exp(rng.normal(-0.1, 0.45)),
            haze=math.exp(uniform(-8, -2.8)),
            gamma=uniform(1.5, 2.5),
            saturation=uniform(0.6, 1.3),
            blur_px=0.35 + 1.3 * rng.random() ** 2,
            resolution=uniform(0.5, 1) if rng.random() < 0.25 else 1.0,
            noise=math.exp(uniform(-0.5, 1.7)),
            sharpening=max(uniform(-0.6, 1.3), 0),
            jpeg_quality=int(uniform(45, 98)),
        )

    def develop(self, radiance: Floats, rng: np.random.Generator) -> Image:
        """Turn linear light, in which 1 is white, into the BGR picture that this camera gives."""
        height, width = radiance.shape[:2]
        grey = np.tile([0.11, 0.59, 0.3], (3, 1))
        colour = self.exposure * (grey + self.saturation * (np.eye(3) - grey))
        image = cv2.transform(radiance, np.column_stack([colour, np.full(3, self.haze)]))
        image = cv2.GaussianBlur(image, (0, 0), self.blur_px)
        if self.resolution < 1:
            sensor = math.ceil(width * self.resolution), math.ceil(height * self.resolution)
            image = cv2.resize(image, sensor, interpolation=cv2.INTER_AREA)
        # The noise is in brightness alone, since cameras smooth the colour noise away.
        noise = self.noise * rng.standard_normal(image.shape[:2], np.float32)
        levels = _levels(np.asarray(image, np.float32), self.gamma, noise)
        soft = cv2.GaussianBlur(levels, (5, 5), 1.2)
        image = cv2.addWeighted(
            levels, 1 + self.sharpening, soft, -self.sharpening, 0, dtype=cv2.CV_8U
        )
        image = cv2.resize(image, (width, height), interpolation=cv2.INTER_CUBIC)
        if self.jpeg_quality is not None:
            packed = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, self.jpeg_quality])[1]
            return np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR), np.uint8)
        return np.asarray(image, np.uint8)


@kernel
def _levels(light: Floats, gamma: float, noise: Floats) -> Floats:
    """Apply the tone curve, from a table over the light's square root, and add the noise."""
    steps = (np.arange(2048) / 1024) ** 2
    curve = 255 * (steps / (0.75 + 0.25 * steps)) ** (1 / gamma)
    levels = np.empty_like(light)
    for y in range(light.shape[0]):
        for x in range(light.shape[1]):
            for channel in range(3):
                step = int(1024 * math.sqrt(min(max(light[y, x, channel], 0.0), 3.99)))
                levels[y, x, channel] = curve[step] + noise[y, x]
    return levels
