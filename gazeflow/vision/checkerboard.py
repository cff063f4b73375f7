"""Measure a camera's intrinsics from views of a checkerboard (Zhang 2000)."""

import math

import cv2
import numpy as np

from gazeflow.errors import UserError
from gazeflow.messages import Pixels

MIN_VIEWS, ENOUGH_VIEWS = 6, 25
_MIN_CHANGE = 0.04  # of the image's width, for a view to be new
_MAX_FOCAL_DOUBT = 0.03


class Views:
    def __init__(self, inner_corners: tuple[int, int]) -> None:
        self._pattern, self._size_px = inner_corners, (0, 0)
        self.corners_px: list[np.ndarray] = []

    def offer(self, image: Pixels) -> bool:
        """Keep the image if it shows the whole board, and in a new place."""
        found, corners = cv2.findChessboardCornersSB(image, self._pattern)
        if not found:
            return False
        if self.corners_px and self._size_px != image.shape[1::-1]:
            raise UserError("The pictures differ in size. Take them all with one camera setting.")
        self._size_px = image.shape[1], image.shape[0]
        changes_px = (np.abs(corners - other).max() for other in self.corners_px)
        if new := min(changes_px, default=math.inf) > _MIN_CHANGE * image.shape[1]:
            self.corners_px.append(corners)
        return bool(new)

    def solve(self) -> tuple[str, str]:
        """Return the text of an OpenCV calibration file, and a summary."""
        across, down = self._pattern
        if (count := len(self.corners_px)) < MIN_VIEWS:
            raise UserError(
                f"A board with {across}x{down} inner corners shows in {count} different places, and"
                f" {MIN_VIEWS} are needed. Check --corners, and move and tilt the board."
            )
        board = np.array([(x, y, 0) for y in range(down) for x in range(across)], np.float32)
        error_px, matrix, distortion, _, _, doubts, *_ = cv2.calibrateCameraExtended(
            [board] * count,
            self.corners_px,
            self._size_px,
            np.eye(3),
            np.zeros(5),
            flags=cv2.CALIB_FIX_K3,
        )
        tilts_deg = [self._tilt_deg(board, corners, matrix) for corners in self.corners_px]
        if not doubts.flat[0] < _MAX_FOCAL_DOUBT * matrix[0, 0] or max(tilts_deg) < 10:
            raise UserError(
                "These views leave the focal length open. Tilt the board more, each way."
            )
        file = cv2.FileStorage(".yml", cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
        file.write("image_width", self._size_px[0])
        file.write("image_height", self._size_px[1])
        file.write("camera_matrix", matrix)
        file.write("distortion_coefficients", distortion)
        fov_deg = 2 * math.degrees(math.atan2(math.hypot(*self._size_px) / 2, matrix[0, 0]))
        summary = (
            f"{count} views, {error_px:.2f} px of error, {fov_deg:.1f} deg across the diagonal"
        )
        return file.releaseAndGetString(), summary

    @staticmethod
    def _tilt_deg(board: np.ndarray, corners_px: np.ndarray, matrix: np.ndarray) -> float:
        turn = cv2.Rodrigues(cv2.solvePnP(board, corners_px, matrix, np.zeros(5))[1])[0]
        return math.degrees(math.acos(min(abs(turn[2, 2]), 1)))
