"""A rendered person whom the network never saw, through the vision pipeline."""

from functools import cache
from itertools import product

import numpy as np
from gazeflow.models.samples import FIRST_UNSEEN_SEED
from msgspec.structs import replace

from gazeflow.calibration.fitting import fit
from gazeflow.calibration.profile import Sample
from gazeflow.messages import Screen
from gazeflow.participant import SEATED, Look, Person, Renderer
from gazeflow.vision.eyes import EyeReader
from gazeflow.vision.lens import Pinhole
from gazeflow.vision.pose import head_pose
from gazeflow.vision.tracker import FaceTracker

FRESH = [(0.2, 0.3), (0.8, 0.2), (0.65, 0.8), (0.15, 0.85), (0.45, 0.6), (0.85, 0.55)]


@cache
def renderer():
    return Renderer(Person.random(FIRST_UNSEEN_SEED + 4, skin_tone=0.4, glasses=False))


@cache
def _vision():
    return FaceTracker(), EyeReader()


def see(frame, target=(0.5, 0.5)):
    tracker, reader = _vision()
    tracker.reset()
    face = tracker(frame, 0.0)
    return Sample(face, head_pose(face, Pinhole()), reader(frame, face.points_px), target)


@cache
def sample(x=0.5, y=0.5, closure=0.0, **pose):
    return see(renderer().render(Look(replace(SEATED, **pose), x, y, closure)), (x, y))


def calibration():
    grid = [sample(x, y) for x, y in product(np.linspace(0.05, 0.95, 5).tolist(), repeat=2)]
    moves = [{"yaw_deg": 10}, {"pitch_deg": 8}, {"x_mm": 50}]
    return grid + [
        sample(**{name: sign * value for name, value in move.items()})
        for move, sign in product(moves, (1, -1))
    ]


@cache
def profile():
    return fit(calibration(), Screen())
