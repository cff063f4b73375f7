from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from gazeflow.messages import Eyes, Face, Frame
from gazeflow.vision import weights
from gazeflow.vision.eyes import EyeReader
from gazeflow.vision.face import cut_face


class Iris:
    """Both irises, the lids, the eye aspect ratio, and the patches that gaze is read from."""

    fetch = staticmethod(weights.ensure)

    def __init__(
        self,
        early: Annotated[
            bool, Meta(description="Start beside the landmarks, on the previous frame's eye boxes.")
        ] = True,
        face_crop: Annotated[
            bool, Meta(description="Also cut out the face. It is set for a model that reads it.")
        ] = False,
    ) -> None:
        self._reader, self._early, self._face_crop = EyeReader(), early, face_crop

    def prepare(self, frame: Frame) -> None:
        if self._early:
            self._reader.anticipate(frame.pixels)

    def process(self, frame: Frame, face: Face | None) -> Eyes | None:
        if face is None:
            self.reset()
            return None
        eyes = self._reader(frame.pixels, face.points_px)
        crop = cut_face(frame.pixels, face.points_px) if self._face_crop else None
        return replace(eyes, camera=frame.camera, face_crop=crop)

    def reset(self) -> None:
        self._reader.reset()
