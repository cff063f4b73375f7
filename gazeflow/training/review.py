"""A labelled set under review: its ranking, its pictures, and the decisions about it."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, cast

import cv2
import numpy as np

from gazeflow.messages import Pixels
from gazeflow.training import decisions
from gazeflow.training.crops import Crops
from gazeflow.training.doubts import FLAGS, Doubts
from gazeflow.training.labels import Labels

_MAP_CELLS = 60  # about; fewer for a small set, whose map would be all gaps
_STRIP_PX = 112, 64  # a face, and its two eyes one above the other


class Review:
    """A rank is a place in the order of doubt, from 0."""

    def __init__(self, labels: Labels, crops: Crops, doubts: Doubts) -> None:
        self._labels, self._crops, self._doubts = labels, crops, doubts
        self._order, self._doubt, self._flagged = doubts.order, doubts.doubt, doubts.flagged
        self._size_px = np.array([labels.screen.width_px, labels.screen.height_px])
        cells = min(_MAP_CELLS, len(labels) / 4)
        self._grid = np.maximum(np.round(self._size_px * (cells / self._size_px.prod()) ** 0.5), 2)
        # The map has a rim of cells for targets that lie off the screen.
        inner = np.minimum(np.floor(labels.targets * self._grid), self._grid - 1)
        x, y = np.where(labels.targets > 1, self._grid, np.maximum(inner, -1)).T + 1
        self._cells = (y * (self._grid[0] + 2) + x).astype(int)
        self._twins = defaultdict(list)  # a decision is about a frame, however often it is listed
        for row, entry in enumerate(labels.entries):
            self._twins[entry.name, entry.frame].append(row)

    def ranking(self) -> Iterator[Sequence[object]]:
        yield "file", "frame", "x", "y", "look_x", "look_y", "doubt", "flags", "line"
        points_px = np.hstack([self._labels.targets, self._doubts.looks]) * np.tile(
            self._size_px, 2
        )
        for row in self._order.tolist():
            name, _, frame = self._labels.entries[row]
            points = (None if math.isnan(value) else value for value in points_px[row].tolist())
            flags = " ".join(self._doubts.flags(row))
            yield name, frame, *points, float(self._doubt[row]), flags, self._labels.lines[row]

    def summary(self) -> dict[str, Any]:
        verdicts, (columns, rows) = self._labels.verdicts, (self._grid + 2).astype(int)
        waiting = verdicts == decisions.UNDECIDED
        kept = np.bincount(self._cells[~self._labels.rejected], minlength=rows * columns)
        return {
            "name": self._labels.path.name,
            "screen": self._labels.screen,
            "total": len(verdicts),
            "approved": int((verdicts == decisions.APPROVED).sum()),
            "rejected": int(self._labels.rejected.sum()),
            "flagged": int(self._flagged.sum()),
            "flags": dict(zip(FLAGS, (self._doubts.scores >= 1).sum(0).tolist(), strict=True)),
            "flagged_waiting": int((self._flagged & waiting).sum()),
            "first_waiting": int(waiting[self._order].argmax()),
            "coverage": kept.reshape(rows, columns).tolist(),
        }

    def cards(self, start: int, count: int) -> list[dict[str, Any]]:
        labels, rows = self._labels, self._order[start : start + count].tolist()
        faceless = [row for row in rows if not self._crops.facts["found"][row]]
        wholes = {faceless[tick.frame]: _fitted(p) for tick, p in labels.frames(faceless).frames}
        return [
            {
                "file": labels.entries[row].name,
                "frame": labels.entries[row].frame,
                "line": int(labels.lines[row]),
                "subject": labels.subjects[row],
                "sitting": labels.sittings[row],
                "target": labels.targets[row].tolist(),
                "look": self._doubts.looks[row].tolist(),
                "doubt": float(self._doubt[row]),
                "flags": self._doubts.flags(row),
                "decision": decisions.WORDS[labels.verdicts[row]],
                "png": _png(wholes[row] if row in wholes else self._triple(row)),
            }
            for row in rows
        ]

    def decide(self, ranks: Sequence[int], verdict: int) -> None:
        entries = [self._labels.entries[row] for row in self._order[list(ranks)]]
        if entries:
            decisions.record(self._labels.path, entries, verdict)
        for entry in entries:
            self._labels.verdicts[self._twins[entry.name, entry.frame]] = verdict

    def reject_flagged(self) -> list[int]:
        """All but those that someone has approved. Return their ranks."""
        waiting = self._flagged & (self._labels.verdicts == decisions.UNDECIDED)
        ranks: list[int] = np.flatnonzero(waiting[self._order]).tolist()
        self.decide(ranks, decisions.REJECTED)
        return ranks

    def _triple(self, row: int) -> Pixels:
        """Mirrored, so that the eyes point to the same side as the target on a map."""
        eyes = self._crops.sample(row).eyes
        assert eyes.face_crop is not None
        pair = np.vstack([eyes.patches[1], eyes.patches[0, :, ::-1]])
        return np.hstack([eyes.face_crop[:, ::-1], pair])


def _fitted(frame: Pixels) -> Pixels:
    scale = 2 * min(np.divide(_STRIP_PX, frame.shape[1::-1]))
    size = [max(round(scale * side), 1) for side in frame.shape[1::-1]]
    return cast(Pixels, cv2.resize(frame, size, interpolation=cv2.INTER_AREA)[:, ::-1])


def _png(pixels: Pixels) -> bytes:
    return cv2.imencode(".png", pixels)[1].tobytes()
