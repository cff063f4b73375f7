import os
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from gazeflow.engine.node import Tick, graph_port, report, want_frames
from gazeflow.messages import Eyes, Face, Frame, Head
from gazeflow.storage import cache_folder, replacing


class Page:
    """Serve the page for set-up, calibration, validation and a live view, on loopback."""

    def __init__(
        self, port: Annotated[int, Meta(ge=0, le=65535, description="0 takes a free one.")] = 0
    ) -> None:
        from gazeflow.web.preview import Previews
        from gazeflow.web.server import PageServer

        if hasattr(os, "nice"):
            os.nice(10)  # the gaze comes first
        self._previews = Previews(want_frames)
        self._server = PageServer(
            port, graph_port(), self._previews.next, lambda count: report(browsers=count)
        )
        # Other users of this machine can send commands too, and must not get to see the camera.
        self._url_file: Path = cache_folder() / f"page-{graph_port()}.url"
        with replacing(self._url_file, private=True) as file:
            file.write(self._server.url.encode())

    def process(
        self, tick: Tick, frame: Frame, face: Face | None, head: Head | None, eyes: Eyes | None
    ) -> None:
        self._previews.offer(tick.t, frame, face, head, eyes)

    def on_page(self) -> dict[str, str]:
        report(browsers=None)  # one is about to come
        return {"url_file": str(self._url_file)}

    def close(self) -> None:
        self._url_file.unlink(missing_ok=True)
