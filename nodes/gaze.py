import subprocess
import zlib
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from msgspec import Meta

from gazeflow.calibration import notes
from gazeflow.calibration.drift import Drift
from gazeflow.calibration.estimator import Estimator
from gazeflow.calibration.profile import Notes, load
from gazeflow.engine.node import Tick, keep, report, run_folder
from gazeflow.launch import COMMAND, failure
from gazeflow.messages import Camera, Estimate, Eyes, Fraction, Head
from gazeflow.vision.network import open_network


class GazeEstimate:
    """The point on the screen, by the person's profile, or roughly without one."""

    def __init__(
        self,
        profile: Annotated[Path | None, Meta(description="From `gazeflow calibrate`.")] = None,
        labels: Annotated[
            Path | None, Meta(description="Without a profile, calibrate on these frames first.")
        ] = None,
        screen: Annotated[str, Meta(description="In pixels, for `labels`.")] = "1920x1080",
        shift: Annotated[
            tuple[Fraction, Fraction], Meta(description="Added to x and y. `correct` sets it.")
        ] = (0, 0),
        model: Annotated[
            Path | None, Meta(description="From `gazeflow train`, in place of the shipped network.")
        ] = None,
    ) -> None:
        self._model, self._network = model, open_network(model)
        self._camera: Camera | None = None  # the one that the profile was last held against
        if labels and not profile:
            self._calibrate(labels, screen)
        else:
            self._load(profile)
        self._drift = Drift(shift)

    def process(self, tick: Tick, eyes: Eyes | None, head: Head | None) -> Estimate:
        if not (eyes and head):
            return self._estimate(None, None)
        if eyes.camera != self._camera:
            self._camera = eyes.camera
            report(warning=notes.camera_warning(self._notes.camera, eyes.camera))
        return self._estimate(eyes, head, lambda x, y: self._drift(tick.t, x, y, head))

    def on_load_profile(self, profile: Path | None) -> None:
        self._load(profile)
        self._drift = Drift()
        keep(profile=profile, labels=None, shift=self._drift.shift)

    def on_profile(self) -> dict[str, Any]:
        estimate = self._estimate(None, None)
        return {
            "path": self._path and str(self._path),
            "model": self._model and str(self._model),
            "calibrated": estimate.calibrated,
            "screen": estimate.screen,
            "validation": self._path and notes.read(self._path).validation,
        }

    def on_correct(self, x: Fraction, y: Fraction, start: float, end: float) -> dict[str, Any]:
        self._drift.correct((x, y), start, end)
        keep(shift=self._drift.shift)
        return {"shift": self._drift.shift}

    def on_hint(self, x: Fraction, y: Fraction, t: float) -> dict[str, float]:
        return {"belief": self._drift.hint((x, y), t)}

    def _load(self, path: Path | None) -> None:
        profile = load(path, self._network) if path else None
        self._notes = notes.read(path) if path else Notes()
        self._estimate, self._path = Estimator(profile, self._network), path
        self._camera = None

    def _calibrate(self, labels: Path, screen: str) -> None:
        """In another process, which takes the face models and their memory away with it."""
        command = [*COMMAND, "calibrate", f"--from={labels}", f"--screen={screen}"]
        command += [f"--model={self._model}"] if self._model else []
        with nullcontext(kept) if (kept := run_folder()) else TemporaryDirectory() as folder:
            path = Path(folder, f"{zlib.crc32(repr(command).encode())}.profile")
            if not path.exists():  # after a restart, it does
                done = subprocess.run([*command, f"-o{path}"], capture_output=True)
                if done.returncode:
                    raise failure(done.stderr)
            self._load(path)
        self._path = None
