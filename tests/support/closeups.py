"""Drawn close-ups of an eye, as an infrared camera sees it."""

import cv2
import numpy as np


def closeup(x=300.0, y=220.0, radius=20.0, *, aspect=1.0, lid=0.0, seed=0):
    """`lid` is the share of the pupil's height that the upper lid covers."""
    rows, columns = np.mgrid[:480, :640]
    distance = np.hypot((columns - x) / aspect, rows - y) / radius
    grey = np.select([distance < 1, distance < 2.5], [25.0, 110.0], 190.0)
    grey[np.hypot(columns - x - 0.8 * radius * aspect, rows - y) < radius / 5] = 255  # a glint
    lid_y = y + radius * (2 * lid - 1 if lid else -2)
    grey[rows < lid_y] = 160
    if lid >= 1:
        grey[rows >= lid_y] = 160
        grey[abs(rows - lid_y) < 3] = 40  # lashes
    grey[440:, :70] = 5  # a shadow, darker than the pupil
    grey = cv2.GaussianBlur(grey, (3, 3), 0) + np.random.default_rng(seed).normal(0, 4, grey.shape)
    return cv2.cvtColor(grey.clip(0, 255).astype(np.uint8), cv2.COLOR_GRAY2BGR)
