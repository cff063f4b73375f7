"""Score and time the pupil finder: python benchmarks/pupil.py LABELS_CSV

The table has `file,x_px,y_px,radius_px`; docs/pupil.md names the public set.
"""

import sys
import time
from pathlib import Path

import cv2
import numpy as np

from gazeflow.capture.stored import read_image, read_list
from gazeflow.pupil.detection import PupilSettings, find_pupil

NUMBERS = ["x_px", "y_px", "radius_px"]
# Each gives an image, its scale, and where its corner lay. Errors are in the original pixels.
CHANGES = {
    "as recorded": lambda pixels, x, y: (pixels, 1, (0, 0)),
    "half size": lambda pixels, x, y: (cv2.resize(pixels, None, fx=0.5, fy=0.5), 0.5, (0, 0)),
    "4x closer": lambda pixels, x, y: (
        cv2.resize(pixels[y - 50 : y + 70, x - 90 : x + 70], None, fx=4, fy=4),
        4,
        (x - 90, y - 50),
    ),
    "dim and noisy": lambda pixels, x, y: (
        np.random.default_rng(0).normal(20 + 0.4 * pixels, 6).clip(0, 255).astype(np.uint8),
        1,
        (0, 0),
    ),
}


def main(labels):
    cv2.setNumThreads(1)
    entries, table = read_list(labels, NUMBERS)
    truth = np.transpose([table.numbers[name] for name in NUMBERS])
    for name, change in CHANGES.items():
        found, times_s = np.full(truth.shape, np.inf), []
        for row, entry in enumerate(entries):
            pixels, scale, shift = change(read_image(entry.path), *truth[row, :2].astype(int))
            began_s = time.perf_counter()
            circle = find_pupil(pixels, PupilSettings())
            times_s.append(time.perf_counter() - began_s)
            if circle:
                centre = (np.array(circle[:2]) + 0.5) / scale - 0.5 + shift
                found[row] = *centre, circle.radius / scale
        errors_px = np.hypot(*(found - truth)[:, :2].T)
        print(
            f"{name:14} within 3 px {np.mean(errors_px <= 3):.1%},"
            f" not found {np.isinf(errors_px).sum()}, median error {np.median(errors_px):.2f} px,"
            f" of the radius {np.median(np.abs(found - truth)[:, 2]):.2f} px,"
            f" {1e3 * np.median(times_s):.2f} ms"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
