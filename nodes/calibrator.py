import time
from collections import deque
from pathlib import Path
from statistics import median
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, convert

from gazeflow import wire
from gazeflow.calibration import fitting, notes, profile
from gazeflow.calibration.quality import Quality, Watch, assess
from gazeflow.calibration.session import MAX_FRAMES, Seen, Session
from gazeflow.engine.node import Tick, graph_port, report, want_frames
from gazeflow.errors import UserError
from gazeflow.messages import Eyes, Face, Fraction, Gaze, Head, Screen
from gazeflow.storage import default_profile_path
from gazeflow.vision.network import open_network

MEMORY_FRAMES = 1500
ABANDONED_AFTER_S = 600
SETTLING_S = 0.6  # left out at each validation target, whatever the eyes did

_Pixels = Annotated[int, Meta(ge=100, le=100_000)]
_Millimetres = Annotated[float, Meta(ge=20, le=20_000)]
_Path = Annotated[list[tuple[float, Fraction, Fraction]], Meta(min_length=2)]


class Calibrator:
    """Calibrate and validate on targets that a page, or any other program, draws."""

    def __init__(
        self,
        name: Annotated[
            str, Meta(pattern=r"^\w*$", description="Save as this, beside your own profile.")
        ] = "",
    ) -> None:
        own = default_profile_path()
        self._default_path = own.with_name(f"{name}.profile") if name else own
        self._recent: deque[Seen] = deque(maxlen=MEMORY_FRAMES)
        self._asked_s = 0.0  # when the last command came, or 0 if no frame has come since
        self.on_calibration_cancel()

    def process(
        self, tick: Tick, face: Face | None, head: Head | None, eyes: Eyes | None, gaze: Gaze
    ) -> None:
        self._recent.append(Seen(tick.t, face, head, eyes, gaze))
        self._asked_s = self._asked_s or tick.t
        if tick.t - self._asked_s > ABANDONED_AFTER_S:
            self.on_calibration_cancel()

    def on_calibration_cancel(self) -> None:
        """Also ends a validation."""
        want_frames(False)
        self._recent.clear()
        self._session: Session | None = None
        self._watches: list[Watch] | None = None
        self._asked_s = 0.0

    def on_calibration_start(
        self,
        screen_px: tuple[_Pixels, _Pixels],
        screen_mm: tuple[_Millimetres, _Millimetres] | None = None,
        output: Path | None = None,
    ) -> None:
        if output and output.exists():
            profile.screen_of(output)  # any program may ask, so only a profile is overwritten
        self.on_calibration_cancel()
        self._session, self._size = Session(), (screen_px, screen_mm)
        self._output = output or self._default_path
        want_frames(True)

    def on_calibration_dot(self, x: Fraction, y: Fraction, start: float, end: float) -> Any:
        return {"frames": self._calibration().add_dot((x, y), start, self._between(start, end))}

    def on_calibration_path(self, path: _Path) -> Any:
        rows = np.array(path)
        if not (np.diff(rows[:, 0]) >= 0).all():
            raise UserError("A path's rows are [t, x, y], in the order of their times.")
        return {"frames": self._calibration().add_path(rows, self._between(*rows[(0, -1), 0]))}

    def on_calibration_review(self) -> Any:
        return {"repeat": self._calibration().bad_dots()}

    def on_calibration_finish(self) -> Any:
        session = self._calibration(adding=False)
        samples = session.samples()
        fitting.check_targets([sample.target for sample in samples])
        screen = Screen.of(*self._size, median(sample.head.z_mm for sample in samples))
        model = wire.request(graph_port(), "profile").get("model")
        network = open_network(Path(model) if model else None)
        profile.save(self._output, fitting.fit(samples, screen, network), samples)
        report(saved=str(self._output), saved_t=time.perf_counter())
        wire.request(graph_port(), "load_profile", profile=str(self._output))
        self.on_calibration_cancel()
        return {
            "path": str(self._output),
            "frames": len(samples),
            "lag_s": session.lag_s(),
            "dots": fitting.left_out_gaze(session.dot_samples(), network),
        }

    def on_validation_start(self) -> None:
        self.on_calibration_cancel()
        self._watches = []
        want_frames(True)

    def on_validation_dot(self, x: Fraction, y: Fraction, start: float, end: float) -> Any:
        samples = [seen.gaze for seen in self._between(start + SETTLING_S, end)]
        self._validation().append(Watch((x, y), samples))
        return {"points": [(gaze.x, gaze.y) for gaze in samples if gaze.valid]}

    def on_validation_finish(self) -> Quality:
        loaded = wire.request(graph_port(), "profile")
        quality = assess(self._validation(), convert(loaded["screen"], Screen))
        if loaded["path"]:
            stored = notes.read(path := Path(loaded["path"]))
            stored.validation = quality
            notes.write(path, stored)
        self.on_calibration_cancel()
        return quality

    def _calibration(self, adding: bool = True) -> Session:
        if self._session is None:
            raise UserError("No calibration is under way. Send `calibration_start` first.")
        if adding and len(self._session) > MAX_FRAMES:
            raise UserError(f"A calibration holds at most {MAX_FRAMES} frames. Finish it.")
        return self._session

    def _validation(self) -> list[Watch]:
        if self._watches is None:
            raise UserError("No validation is under way. Send `validation_start` first.")
        return self._watches

    def _between(self, start_s: float, end_s: float) -> list[Seen]:
        self._asked_s = 0.0
        return [seen for seen in self._recent if start_s <= seen.t <= end_s]
