from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from gazeflow.messages import Eyes, Face, Frame
from gazeflow.vision import weights
from gazeflow.vision.eyes import EyeReader


class Iris:
    """Both irises, the lids, the eye aspect ratio, and the patches that gaze is read from."""

    fetch = staticmethod(weights.ensure)

    def __init__(
        self,
        early: Annotated[
            bool, Meta(description="Start beside the landmarks, on the previous frame's eye boxes.")
        ] = True,
    ) -> None:
        self._reader, self._early = EyeReader(), early

    def prepare(self, frame: Frame) -> None:
        if self._early:
            self._reader.anticipate(frame.pixels)

    def process(self, frame: Frame, face: Face | None) -> Eyes | None:
        if face is None:
            self.reset()
            return None
        return replace(self._reader(frame.pixels, face.points_px), camera=frame.camera)

    def reset(self) -> None:
        self._reader.reset()
