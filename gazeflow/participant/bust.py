"""One person's head and shoulders as a mesh, with what its shading needs.

The head's frame has its origin between the eyeballs' centres, and the camera's axes when the head
faces the camera.
"""

from typing import NamedTuple

import cv2
import numpy as np

from gazeflow.participant import lids
from gazeflow.participant.assets import HeadModel, head_model
from gazeflow.participant.complexion import paint_face
from gazeflow.participant.person import Person
from gazeflow.participant.raster import View, rasterise
from gazeflow.participant.skin import RELIEF_CELLS, RELIEF_MM_PER_CELL, Surface
from gazeflow.participant.vectors import Floats, Indices, Vec, vec

SIDES = (-1.0, 1.0)
_NECK_MM = np.array([0.0, 90.0, 85.0])
_LID_VERTICES = 2 * lids.RINGS * lids.SPOKES


class Bust(NamedTuple):
    points_mm: Floats  # the lids come last, and are filled in for each frame
    triangles: Indices
    eye_centres_mm: tuple[Vec, Vec]
    spoke_ends_mm: tuple[Floats, Floats]
    torso: Floats  # each vertex's share in the body, which does not turn with the head
    surface: Surface

    def posed(self, head_rotation: Floats) -> Floats:
        """Return a copy of the points in which the shoulders stay square to the camera."""
        undo = head_rotation - np.eye(3)
        return np.asarray(self.points_mm + self.torso * ((self.points_mm - _NECK_MM) @ undo))


def lid_rings(per_vertex: Floats) -> Floats:
    """Return a view, (eye, ring, spoke, 3), of the lids' part of an array."""
    return per_vertex[-_LID_VERTICES:].reshape(2, lids.RINGS, lids.SPOKES, 3)


def build_bust(person: Person) -> Bust:
    rng = np.random.default_rng([person.face_seed, 2])
    model = head_model()
    shaped = model.points_mm + np.tensordot(_target_weights(rng, model), model.targets_mm, 1)
    # MakeHuman's eyeballs are too large, so ours sit further forward.
    eyes = shaped[-2:].astype(float) - (0, 0, rng.uniform(0.5, 4.0))
    zoom = person.eye_distance_mm / (eyes[1, 0] - eyes[0, 0])
    head = (shaped[:-2] - eyes.mean(axis=0)) * zoom
    half_mm = person.eye_distance_mm / 2
    centres = ((-half_mm, 0.0, 0.0), (half_mm, 0.0, 0.0))

    # Parts are found on the unshaped model, where they are always in the same place.
    x, y, z = (model.points_mm[:-2] - model.points_mm[-2:].mean(axis=0)).T
    mouth_y_mm = head[(np.abs(x) < 8) & (np.abs(y - 67) < 1.5) & (z < -24), 1].mean()
    scalp = np.clip((0.75 * z - y - 62) / 14, 0, 1) * (y < 60)
    head += scalp[:, None] * (head - (0, -20, 70)) * rng.uniform(0.02, 0.2)
    torso = np.clip((y + 0.45 * z - 135) / 60, 0, 1)
    clothed = np.clip((y + 0.5 * z + 0.5 * np.abs(x) - 205) / 16, 0, 1)

    points = np.vstack([head, np.zeros((_LID_VERTICES, 3))])
    triangles, ends = [model.triangles], []
    rest = lids.LidState(0.0, 0.0, 0.0, 0.0)
    tints = np.ones_like(points)
    for eye, (side, centre) in enumerate(zip(SIDES, centres, strict=True)):
        first = len(head) + eye * _LID_VERTICES // 2
        ends_mm, seam = lids.stitch(first, model.rims[eye], head, centre, side)
        ends.append(ends_mm)
        triangles.append(seam)
        shut = lids.margins(person.lids, rest._replace(closure=1.0))
        rings = lid_rings(points)[eye], lid_rings(tints)[eye]
        lids.shape_lids(person.lids, rest, shut, centre, side, ends_mm, *rings)

    cover = np.zeros((len(points), 4))
    cover[: len(head), :3] = np.where((y < 60)[:, None], person.hair_colour, rng.random(3) ** 2 / 3)
    cover[: len(head), 3] = np.maximum(scalp, clothed)
    mesh = np.vstack(triangles)
    relief = _relief(points, mesh)
    surface = Surface(
        paint=paint_face(rng, person.skin_colour, person.hair_colour, half_mm, mouth_y_mm),
        paint_at_mm=points.copy(),
        cover=cover,
        relief=relief,
        gloss=person.skin_gloss,
        skin_colour=person.skin_colour,
    )
    torso = np.pad(torso, (0, _LID_VERTICES))[:, None]
    return Bust(points, mesh, centres, (ends[0], ends[1]), torso, surface)


def _target_weights(rng: np.random.Generator, model: HeadModel) -> Floats:
    """Blend ancestry, sex and age, and add a few of the local shapes, the same on both sides."""
    shares = dict(zip(("african", "asian", "caucasian"), rng.dirichlet([0.5] * 3), strict=True))
    female, old = rng.random(), rng.random() ** 2
    shares |= {"female": female, "male": 1 - female, "old": old, "young": 1 - old}
    local: dict[str, float] = {}
    weights = []
    for name in model.target_names.tolist():
        if (words := name.split("-"))[0] in shares:
            weights.append(np.prod([shares[word] for word in words]))
        else:
            both_sides = name.removeprefix("l-").removeprefix("r-")
            weights.append(local.setdefault(both_sides, max(rng.uniform(-0.5, 0.35), 0.0)))
    return np.array(weights, np.float32)


def _relief(points_mm: Floats, triangles: Indices) -> Floats:
    """Return a map from straight ahead of the face's z, and of how open to the room it lies."""
    far_mm, middle = 1e4, RELIEF_CELLS / 2
    right, down, forward = map(vec, np.eye(3))
    view = View(
        (0.0, 0.0, -far_mm), right, down, forward, far_mm / RELIEF_MM_PER_CELL, middle, middle
    )
    z = rasterise(view, points_mm, triangles, RELIEF_CELLS, RELIEF_CELLS)[2] - np.float32(far_mm)
    face = np.minimum(z, 15)
    sunken = sum((face - cv2.GaussianBlur(face, (0, 0), cells)) / cells for cells in (2, 6))
    return np.dstack([z, np.clip(0.9 - 0.25 * sunken * (z < 5), 0.35, 1)]).astype(np.float32)
