"""How doubtful each row of a labelled set is, and why.

Every score is 1 at the limit where its flag is raised. People and cameras differ, so most are
measured against the sitting's own median.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from gazeflow.calibration.features import FEATURES, features
from gazeflow.messages import Eyes, Floats, Pixels
from gazeflow.offline import Progress
from gazeflow.training.crops import Crops
from gazeflow.training.labels import Labels
from gazeflow.vision.eyes import INNER, OUTER
from gazeflow.vision.network import GazeNetwork

FLAGS = "no_face", "bad_crop", "blink", "blur", "look"
_NO_FACE, _BAD_CROP, _BLINK, _BLUR, _LOOK = range(len(FLAGS))
BLOCK_ROWS = 800  # a fit costs the cube of this, so time grows in step with the set
MIN_FIT_LOOKS = 8
_RIDGE, _SITTING_GAIN = 0.05, 0.3
_MISS_MEDIANS, _MISS_DIAGONALS = 4.0, (0.12, 0.3)  # a look's limit, and the bounds on that
_SAME_LOOK, _LOOK_ROWS = 0.05, 30

Doubles = NDArray[np.float64]
Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Doubts:
    scores: Doubles  # (n, FLAGS)
    looks: Doubles  # (n, 2): where the eyes seem to point, in fractions of the screen, or NaN
    rays: Doubles  # (n, 2): the same by the shipped network alone, in no particular unit

    @property
    def doubt(self) -> Doubles:
        return np.array(self.scores.max(axis=1))

    @property
    def flagged(self) -> NDArray[np.bool_]:
        return self.doubt >= 1

    @property
    def order(self) -> Indices:
        """The rows, most doubtful first."""
        return np.argsort(-self.doubt, kind="stable")

    def flags(self, row: int) -> list[str]:
        return [flag for flag, score in zip(FLAGS, self.scores[row], strict=True) if score >= 1]


def assess(labels: Labels, crops: Crops, progress: Progress = lambda items, total: items) -> Doubts:
    count, network, found = len(labels), GazeNetwork(), crops.facts["found"]
    doubts = Doubts(np.zeros((count, len(FLAGS))), *np.full((2, count, 2), np.nan))
    doubts.scores[~found, _NO_FACE] = 100
    sittings = _numbered(labels.sittings)
    blocks = list(_blocks(labels.subjects, np.flatnonzero(found)))
    for rows in progress(blocks, len(blocks)):
        inputs, measures = np.empty((len(rows), FEATURES), np.float32), np.empty((len(rows), 3))
        for n, row in enumerate(rows):
            _, head, eyes, _ = crops.sample(row)
            sight = network(eyes.patches, head)
            inputs[n] = features(eyes, head, sight)
            measures[n] = sight.doubt_deg, eyes.ear, _sharpness(eyes.patches)
            doubts.scores[row, _BAD_CROP] = _misplaced(eyes)
        for sitting in np.unique(sittings[rows]):
            here = sittings[rows] == sitting
            measures[here] /= np.maximum(np.median(measures[here], axis=0), 1e-6)
        unreadable, opening, sharpness = measures.T
        scores = doubts.scores[rows]
        # The iris model seldom draws lids quite shut. But the gaze network then loses the iris.
        scores[:, _BLINK] = _ramp(opening / np.clip(unreadable, 1, 4) ** 0.25, 0.75, 0.55)
        covered = _ramp(unreadable, 2.5, 4) * (scores[:, _BLINK] < 1)
        scores[:, _BAD_CROP] = np.maximum(scores[:, _BAD_CROP], covered)
        scores[:, _BLUR] = _ramp(sharpness, 0.75, 0.55)
        scores = np.minimum(scores, scores**4)  # short of its limit, such a frame is of use
        usable = (scores.max(axis=1) < 1) & ~labels.rejected[rows] & ~labels.away[rows]
        doubts.looks[rows], scores[:, _LOOK] = _looks(labels, rows, inputs, sittings[rows], usable)
        doubts.scores[rows], doubts.rays[rows] = scores, inputs[:, :2]
    return doubts


def remarks(labels: Labels, doubts: Doubts) -> Iterator[str]:
    """Yield what is amiss with the set as a whole, which no ranking of its rows can show."""
    if unchecked := (np.isnan(doubts.looks) & np.isfinite(doubts.rays))[:, 0].sum():
        yield (
            f"The looks of {unchecked} frames were not checked against their targets: that takes"
            f" {MIN_FIT_LOOKS} or more targets from the same subject."
        )
    if shift := _slip(labels, doubts):
        side = "below" if shift > 0 else "above"
        yield (
            f"The frames agree far better with the label of the row {side} than with their own."
            " The collector seems to have been one target out of step."
        )


def _slip(labels: Labels, doubts: Doubts) -> int:
    """Return 1 if frames agree far better with the next row's label, -1 the previous, or 0."""
    rows = np.flatnonzero(np.isfinite(doubts.rays[1:-1, 0])) + 1
    if len(rows) < 30:
        return 0
    with np.errstate(all="ignore"):
        agreements = {
            shift: np.corrcoef(doubts.rays[rows, 0], labels.targets[rows + shift, 0])[0, 1]
            for shift in (0, 1, -1)
        }
    best = max(agreements, key=agreements.__getitem__)
    return best if agreements[best] > max(agreements[0], 0) + 0.4 else 0


def _numbered(names: Sequence[str]) -> Indices:
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
    return np.array([numbers[name] for name in names])


def _blocks(subjects: Sequence[str], rows: Indices) -> Iterator[Indices]:
    """Yield one subject's rows at a time, in even blocks."""
    by_subject = defaultdict(list)
    for row in rows.tolist():
        by_subject[subjects[row]].append(row)
    for own in by_subject.values():
        yield from np.array_split(own, math.ceil(len(own) / BLOCK_ROWS))


def _ramp(values: Doubles, usual: float, limit: float) -> Doubles:
    return np.maximum((values - usual) / (limit - usual), 0)


def _sharpness(patches: Pixels) -> float:
    """Fine detail over coarse. The very finest is left out, as it is mostly the sensor's noise."""
    grey = cv2.cvtColor(np.concatenate(list(patches)), cv2.COLOR_BGR2GRAY).astype(np.float32)
    fine, middle, coarse = (cv2.GaussianBlur(grey, (0, 0), sigma) for sigma in (0.8, 1.4, 4))
    seamless = np.s_[:, 3:-3]
    detail, shape = (
        (a - b).reshape(2, -1, grey.shape[1]) for a, b in [(fine, middle), (middle, coarse)]
    )
    return float(detail[seamless].std() / (shape[seamless].std() + 0.1))


def _misplaced(eyes: Eyes) -> float:
    """Score an eye that the frame's edge cuts, that is too small to read, or unlike the other."""
    small, large = sorted(math.dist(lid[OUTER], lid[INNER]) for lid in eyes.lids_px)
    size_px = eyes.camera.width_px, eyes.camera.height_px
    room = min(eyes.lids_px.min(), (size_px - eyes.lids_px).min()) / max(large, 1)
    return float(max(0, (0.45 - room) / 0.2, (14 - small) / 4, (0.7 - small / max(large, 1)) / 0.2))


def _looks(
    labels: Labels, rows: Indices, inputs: Floats, sittings: Indices, usable: NDArray[np.bool_]
) -> tuple[Doubles, Doubles]:
    """Return where each row seems to look, and its score, by a fit that did not see its label.

    This is ridge regression in its dual form, where leaving rows out costs next to nothing. The
    frames of one look are near copies that would vouch for each other, so they leave together.
    Rows that are missed by far count for less in the next round.
    """
    targets, screen = labels.targets[rows], labels.screen
    looks = _runs(targets)
    if sum(usable[look].any() for look in looks) < MIN_FIT_LOOKS:
        return np.full_like(targets, np.nan), np.zeros(len(rows))
    shape = np.array([screen.width_px, screen.height_px])
    shape = shape / np.hypot(*shape)
    centred = inputs - inputs.mean(axis=0)
    kernel = 1 + centred @ centred.T + _SITTING_GAIN * (sittings[:, None] == sittings)
    errors, trust = np.empty_like(targets), np.ones(len(rows))
    for _ in range(3):
        inverse = np.linalg.inv(kernel + np.diag(_RIDGE / np.maximum(trust * usable, 1e-5)))
        duals = inverse @ (targets - 0.5)
        for look in looks:
            errors[look] = np.linalg.solve(inverse[look, look], duals[look])
        misses = np.linalg.norm(errors * shape, axis=1)
        usual = max(np.median(misses[usable]), 1e-3)
        trust = 1 / (1 + (misses / (2.5 * usual)) ** 4)
    # A look away has no exact target. It is missed by as far as it stays inside that edge.
    edges, seen = np.clip(targets, 0, 1), targets - errors
    inside = np.maximum(np.sign(targets - edges) * (edges - seen) * shape, 0).max(axis=1)
    misses = np.where(labels.away[rows], inside, misses)
    return seen, misses / np.clip(_MISS_MEDIANS * usual, *_MISS_DIAGONALS)


def _runs(targets: Doubles) -> list[slice]:
    """Split rows where the target has moved on."""
    points, starts = targets.tolist(), [0]
    for row, point in enumerate(points):
        if math.dist(point, points[starts[-1]]) > _SAME_LOOK or row - starts[-1] >= _LOOK_ROWS:
            starts.append(row)
    return list(map(slice, starts, [*starts[1:], len(points)]))
