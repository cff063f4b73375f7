"""A camera's intrinsics: from a field of view, or from an OpenCV calibration file."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from gazeflow.errors import UserError

DEFAULT_FOV_DEG = 72.0  # across the diagonal; common webcams span 60° to 80°


class Lens(Protocol):
    def ray(self, x_px: float, y_px: float, image_px: tuple[int, int]) -> tuple[float, float]:
        """Return x/z and y/z of the ray through a pixel of an image of this size."""


@dataclass(frozen=True)
class Pinhole:
    fov_deg: float = DEFAULT_FOV_DEG

    def ray(self, x_px: float, y_px: float, image_px: tuple[int, int]) -> tuple[float, float]:
        focal_px = math.hypot(*image_px) / 2 / math.tan(math.radians(self.fov_deg) / 2)
        return (x_px - image_px[0] / 2) / focal_px, (y_px - image_px[1] / 2) / focal_px


@dataclass(frozen=True)
class MeasuredLens:
    path: Path
    matrix: NDArray[np.float64]
    distortion: NDArray[np.float64]
    image_px: tuple[int, int] | None

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read the YAML, XML or JSON that OpenCV's calibration samples write."""
        advice = "Give a file written by cv2.FileStorage, with a 3×3 `camera_matrix`."
        try:
            text = path.read_text("utf-8-sig")
            storage = cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
            nodes = {_plain(key): storage.getNode(key) for key in storage.root().keys()}  # noqa: SIM118
            matrix = _numbers(nodes["cameramatrix"]).reshape(3, 3)
            # Samples and tutorials spell this one in half a dozen ways.
            found = [node for key, node in nodes.items() if key.startswith("dist") and "co" in key]
            distortion = _numbers(found[0]) if found else np.zeros(5)
            sides = [int(_number(nodes[k])) for k in ("imagewidth", "imageheight") if k in nodes]
        except OSError as error:
            raise UserError(f"Cannot read the camera file {path}: {error.strerror}.") from error
        except (cv2.error, SystemError, KeyError, ValueError) as error:
            raise UserError(f"{path} is no OpenCV camera calibration. {advice}") from error
        if not (matrix[0, 0] > 0 and matrix[1, 1] > 0 and distortion.size in (4, 5, 8, 12, 14)):
            raise UserError(f"{path} has an impossible focal length or distortion. {advice}")
        size = (sides[0], sides[1]) if len(sides) == 2 and min(sides) > 0 else None
        return cls(path, matrix, distortion, size)

    def ray(self, x_px: float, y_px: float, image_px: tuple[int, int]) -> tuple[float, float]:
        width, height = self.image_px or image_px
        scale = width / image_px[0]
        if abs(image_px[1] * scale - height) > 0.01 * height:
            raise UserError(
                f"{self.path} was measured at {width}x{height}, and frames of"
                f" {image_px[0]}x{image_px[1]} have another shape. Capture at the measured size."
            )
        point = np.array([[[x_px * scale, y_px * scale]]])
        x, y = cv2.undistortPoints(point, self.matrix, self.distortion).ravel().tolist()
        return x, y


def _numbers(matrix: cv2.FileNode) -> NDArray[np.float64]:
    """OpenCV's own `mat` writes past its buffer if the file's `cols` is missing."""
    data = matrix.getNode("data")
    return np.array([_number(data.at(n)) for n in range(data.size())])


def _number(node: cv2.FileNode) -> float:
    if not abs(number := node.real()) < 1e9:  # which is also how text reads
        raise ValueError
    return number


def _plain(key: str) -> str:
    return key.lower().replace("_", "")
