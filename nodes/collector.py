import os
import time
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import cv2
import numpy as np
from msgspec import Meta

from gazeflow.calibration.session import Seen, Session
from gazeflow.engine.node import Tick, want_frames
from gazeflow.errors import UserError
from gazeflow.messages import Eyes, Face, Fraction, Frame, Gaze, Head
from gazeflow.training.collection import Collection
from gazeflow.training.plan import MAX_TARGETS, USUAL, Point, Step, Task

MEMORY_FRAMES = 900
ABANDONED_AFTER_S = 600
NEAREST_S = 0.15  # a frame so near to a window that holds none stands in

_Pixels = Annotated[int, Meta(ge=100, le=100_000)]
_Tasks = Annotated[
    list[tuple[Task, Annotated[int, Meta(ge=1, le=MAX_TARGETS)]]], Meta(min_length=1)
]
_Path = Annotated[list[tuple[float, Fraction, Fraction]], Meta(min_length=2)]


class Collector:
    """Save labelled frames to train on, at targets that a page, or any other program, draws."""

    def __init__(
        self,
        fps: Annotated[float, Meta(gt=0, le=1000, description="Frames kept, at most.")] = 10,
    ) -> None:
        if hasattr(os, "nice"):
            os.nice(10)  # the gaze comes first
        self._gap_s, self._kept_s = 0.9 / fps, 0.0
        self._recent: deque[tuple[Seen, bytes | None]] = deque(maxlen=MEMORY_FRAMES)
        self.on_collect_stop()

    def process(
        self,
        tick: Tick,
        frame: Frame,
        face: Face | None,
        head: Head | None,
        eyes: Eyes | None,
        gaze: Gaze,
    ) -> None:
        if not self._collection:
            return
        jpeg = None
        if gaze.valid and tick.t - self._kept_s >= self._gap_s:
            jpeg, self._kept_s = cv2.imencode(".jpg", frame.pixels)[1].tobytes(), tick.t
        self._recent.append((Seen(tick.t, face, head, eyes, gaze), jpeg))
        if time.perf_counter() - self._asked_s > ABANDONED_AFTER_S:
            self.on_collect_stop()

    def on_collect_stop(self) -> None:
        want_frames(False)
        self._recent.clear()
        self._collection: Collection | None = None

    def on_collect_start(
        self,
        output: Path,
        subject: str,
        screen_px: tuple[_Pixels, _Pixels],
        sitting: str | None = None,
        tasks: _Tasks | None = None,
    ) -> Any:
        started = Collection(output, subject, sitting, tasks or list(USUAL.items()), screen_px)
        self._collection, self._asked_s = started, time.perf_counter()
        want_frames(True)
        steps = [
            {"step": s.name, "task": s.task, "points": s.points} for s in started.left.values()
        ]
        return {"sitting": started.sitting, "total": started.total, "steps": steps}

    def on_collect_dot(self, step: str, start: float, end: float) -> Any:
        """Keep the frames in which the eyes had come to rest."""
        due, session = self._begun().step(step), Session()
        session.add_dot(due.points[0], start, self._between(start, end))
        return self._save_session(due, session)

    def on_collect_path(self, step: str, path: _Path) -> Any:
        """Each frame is labelled with where the target was when the eyes saw it."""
        due, session, rows = self._begun().step(step), Session(), np.array(path)
        if not (np.diff(rows[:, 0]) >= 0).all():
            raise UserError("A path's rows are [t, x, y], in the order of their times.")
        session.add_path(rows, self._between(*rows[(0, -1), 0]))
        return self._save_session(due, session)

    def on_collect_window(self, step: str, start: float, end: float) -> Any:
        """Keep the frames between two times, or else the nearest one."""
        due = self._begun().step(step)
        shots = [(max(start - s.t, 0, s.t - end), jpeg) for s, jpeg in self._recent if jpeg]
        least_s = min([NEAREST_S, *(apart_s for apart_s, _ in shots)])
        return self._save(due, [(j, due.points[0]) for apart_s, j in shots if apart_s == least_s])

    def _begun(self) -> Collection:
        if self._collection is None:
            raise UserError("No collection is under way. Send `collect_start` first.")
        self._asked_s = time.perf_counter()
        return self._collection

    def _between(self, start_s: float, end_s: float) -> list[Seen]:
        return [seen for seen, _ in self._recent if start_s <= seen.t <= end_s]

    def _save_session(self, step: Step, session: Session) -> Any:
        jpegs = {id(seen.face): jpeg for seen, jpeg in self._recent}
        shots = [(jpeg, s.target) for s in session.samples() if (jpeg := jpegs[id(s.face)])]
        return self._save(step, shots)

    def _save(self, step: Step, shots: Sequence[tuple[bytes, Point]]) -> Any:
        self._begun().add(step, shots)
        return {"frames": len(shots)}
