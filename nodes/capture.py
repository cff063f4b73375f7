from collections.abc import Iterator
from typing import Annotated

from msgspec import Meta

from gazeflow.capture.live import Live
from gazeflow.capture.sources import DEFAULT_FPS, DEFAULT_SIZE, open_source
from gazeflow.capture.video import as_frame
from gazeflow.engine.node import Location, keep
from gazeflow.messages import Frame
from gazeflow.stdio import set_aside

_FIRST_CAMERA = Location("0")


class Capture:
    """The newest frame of a camera or a stream, or a video file at its own pace."""

    def __init__(
        self,
        source: Annotated[
            Location, Meta(description="A camera's number or name, a URL, or a video file.")
        ] = _FIRST_CAMERA,
        size: Annotated[
            str, Meta(pattern=r"^\d{2,4}[xX]\d{2,4}$", description="Asked of a camera, as WxH.")
        ] = DEFAULT_SIZE,
        fps: Annotated[float, Meta(gt=0, le=1000, description="Asked of a camera.")] = DEFAULT_FPS,
        mirrored: Annotated[
            bool, Meta(description="The source shows a mirror image, so flip it back.")
        ] = False,
        wait: Annotated[
            bool, Meta(description="Start even if the camera or stream is not there yet.")
        ] = False,
    ) -> None:
        self._source, self._mirrored = open_source(source, size, fps, wait), mirrored
        keep(wait=isinstance(self._source, Live))

    def frames(self, start_s: float) -> Iterator[tuple[float, Frame | None]]:
        camera = self._source.camera
        set_aside(2)  # libjpeg complains there of every frame of some cameras
        for t, pixels in self._source.play(start_s):
            yield t, None if pixels is None else as_frame(pixels, self._mirrored, camera)
