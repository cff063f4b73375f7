from pathlib import Path
from typing import Annotated

from msgspec import Meta

from gazeflow.calibration.estimator import Estimator
from gazeflow.calibration.profile import load
from gazeflow.messages import Estimate, Eyes, Head


class GazeEstimate:
    """The point on the screen, by the person's profile, or roughly without one."""

    def __init__(
        self,
        profile: Annotated[Path | None, Meta(description="From `gazeflow calibrate`.")] = None,
    ) -> None:
        self._estimate = Estimator(load(profile) if profile else None)

    def process(self, eyes: Eyes | None, head: Head | None) -> Estimate:
        return self._estimate(eyes, head)
