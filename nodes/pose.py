from pathlib import Path
from typing import Annotated

from msgspec import Meta

from gazeflow.messages import Face, Head
from gazeflow.vision.lens import DEFAULT_FOV_DEG, MeasuredLens, Pinhole
from gazeflow.vision.pose import head_pose


class Pose:
    """The head's rotation, and its position in mm."""

    def __init__(
        self,
        fov_deg: Annotated[
            float, Meta(ge=10, le=170, description="The camera's diagonal field of view.")
        ] = DEFAULT_FOV_DEG,
        camera: Annotated[
            Path | None, Meta(description="An OpenCV calibration file, in place of fov_deg.")
        ] = None,
    ) -> None:
        self._lens = MeasuredLens.load(camera) if camera else Pinhole(fov_deg)

    def process(self, face: Face | None) -> Head | None:
        return head_pose(face, self._lens) if face else None
