"""Labelled sets of a rendered person, in each layout."""

from functools import cache

import cv2
import numpy as np

from gazeflow.messages import Head
from gazeflow.participant import Look, Person, Renderer, Scene
from gazeflow.vision.tracker import FaceTracker

GAZEL_HEADER = (
    "count,gazeX,gazeY,pitch,roll,gyroX,gyroY,gyroZ,accelX,accelY,accelZ,eulerX,eulerY,eulerZ,"
    "faceX,faceY,leftEyeleft,leftEyetop,leftEyeright,leftEyebottom,"
    "rightEyeleft,rightEyetop,rightEyeright,rightEyebottom"
)


@cache
def renderer():
    return Renderer(Person.random(3, glasses=False), Scene())


@cache
def sample(n):
    """Return a look, and its frame."""
    rng = np.random.default_rng(n)
    x_mm, y_mm, z_mm = rng.uniform((-60, 0, 480), (60, 50, 600))
    look = Look(Head(*rng.uniform(-6, 6, 3), x_mm, y_mm, z_mm), *rng.uniform(0.03, 0.97, 2))
    return look, renderer().render(look, n)


def target_px(n):
    return round(1920 * sample(n)[0].x), round(1080 * sample(n)[0].y)


def write_own(folder, frames, targets_px):
    for n, pixels in enumerate(frames):
        cv2.imwrite(str(folder / f"{n}.jpg"), pixels)
    rows = [f"{n}.jpg,{x},{y}\n" for n, (x, y) in enumerate(targets_px)]
    (folder / "labels.csv").write_text("".join(["file,x,y\n", *rows]))
    return folder / "labels.csv"


def faces(frames):
    tracker = FaceTracker()
    return [tracker.reset() or tracker(pixels, 0) for pixels in frames]


def face_box(points_px):
    """Return the left, top and side of a square that just holds a mesh."""
    low, high = points_px[:, :2].min(axis=0), points_px[:, :2].max(axis=0)
    side = round(1.05 * max(high - low))
    return *np.round((low + high - side) / 2).astype(int).tolist(), side


def write_gazel(folder, meshes, first=37, zoom=2.25, cropped=180):
    """As the app does, whose preview is larger than the frame, and narrower."""
    rows = [GAZEL_HEADER]
    for name in ("face", "facegrid"):
        (folder / name).mkdir()
    for n, mesh in enumerate(meshes):
        left, top, side = face_box(mesh)
        face = sample(n)[1][top : top + side, left : left + side][:, ::-1]
        cv2.imwrite(str(folder / f"face/{first + n:05d}.jpg"), cv2.resize(face, (224, 224)))
        x, y, w, h = np.round(25 * np.array([left, top, side, side]) / (640, 480, 640, 480))
        grid = np.zeros((25, 25), int)
        grid[int(y) : int(y + h) + 1, int(x) : int(x + w) + 1] = 1
        np.savetxt(folder / f"facegrid/{first + n:05d}.csv", grid[:, ::-1], "%d", ",")

        def shown(x_px):
            return (640 - x_px) * zoom - cropped

        cells = [first + n, *target_px(n), *[0.0] * 11, shown(left + side / 2)]
        cells.append(zoom * (top + side / 2))
        for (x0, y0, _), (x1, _, _) in (mesh[[33, 133]], mesh[[362, 263]]):
            cells += [shown(x0 - 5), y0 + 20, shown(x1 + 5), y0 - 20]
        rows.append(",".join(map(str, cells)))
    (folder / "log.csv").write_text("\n".join(rows) + "\n")
