from typing import Annotated

from msgspec import Meta

from gazeflow.engine.node import Tick
from gazeflow.messages import Face, Frame
from gazeflow.vision import weights
from gazeflow.vision.tracker import FaceTracker


class Landmarks:
    """The 468-point mesh of one person's face, followed from frame to frame."""

    fetch = staticmethod(weights.ensure)

    def __init__(
        self,
        patience_s: Annotated[
            float,
            Meta(ge=0, description="How long to wait for a lost face, if others are in view."),
        ] = 10.0,
    ) -> None:
        self._tracker = FaceTracker(patience_s)

    def process(self, tick: Tick, frame: Frame) -> Face | None:
        return self._tracker(frame.pixels, tick.t)

    def reset(self) -> None:
        self._tracker.reset()
