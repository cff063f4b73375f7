"""One recording of a running graph, from its folder's making to its end."""

import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, Any

from msgspec import convert
from msgspec.structs import replace

from gazeflow import wire
from gazeflow.engine.graph import Graph
from gazeflow.engine.node import Tick
from gazeflow.errors import UserError, explain
from gazeflow.messages import Pixels, Screen
from gazeflow.recording.folder import VERSION, Manifest, write_manifest
from gazeflow.recording.writer import Scribe, new_folder
from gazeflow.urls import without_secrets

if TYPE_CHECKING:
    from gazeflow.recording.video import VideoWriter

PROFILE_EVERY_S = 2.0
_HEARD_WITHIN_S = 2.0  # even without frames, a status comes each second


class Recorder:
    """A failure is told at once and raised only by `close`, so that tracking goes on."""

    def __init__(
        self, parent: Path, graph: Graph, on_failure: Callable[[str], None], **facts: Any
    ) -> None:
        now = datetime.now().astimezone()
        self._manifest = Manifest(
            VERSION,
            gazeflow=version("gazeflow"),
            started=now.isoformat(),
            started_t=time.perf_counter(),
            graph=_describe(graph),
            **facts,
        )
        self.folder, self._on_failure = new_folder(parent, now), on_failure
        self._failure, self._closed = "", False
        self._video: VideoWriter | None = None
        write_manifest(self.folder, self._manifest)
        self._scribe = Scribe(self.folder, graph.port, self._fail)
        if any("profile" in node.commands for node in graph.nodes.values()):
            Thread(target=self._follow_profile, args=(graph.port,), daemon=True).start()

    def wait_until_hearing(self) -> None:
        """From then on, no message is lost to a subscription that is still on its way."""
        self._scribe.hearing.wait(_HEARD_WITHIN_S)

    def film(self, tick: Tick, pixels: Pixels) -> None:
        from gazeflow.recording.video import VideoWriter

        if self._failure:
            return
        try:
            self._video = self._video or VideoWriter(self.folder, tick, pixels)
            self._video.add(tick, pixels)
        except OSError as error:
            self._fail(error)

    def close(self) -> None:
        self._closed = True
        self._scribe.close()
        if self._video:
            self._video.close()
        if self._failure:
            raise UserError(self._failure)

    def _follow_profile(self, port: int) -> None:
        """The person may calibrate or validate while the recording runs."""
        while not (self._failure or self._closed):
            with suppress(UserError):  # the gaze node is restarting
                answer = wire.request(port, "profile")
                self._note(convert(answer["screen"], Screen), answer["validation"])
            time.sleep(PROFILE_EVERY_S)

    def _note(self, screen: Screen, validation: dict[str, Any] | None) -> None:
        manifest = replace(self._manifest, screen=screen, validation=validation)
        if manifest != self._manifest:
            self._manifest = manifest
            try:
                write_manifest(self.folder, manifest)
            except UserError as error:
                self._fail(error)

    def _fail(self, error: Exception) -> None:
        cause = error.strerror if isinstance(error, OSError) else explain(error).rstrip(".")
        self._failure = f"The recording stopped early: {cause}. {self.folder} holds it up to then."
        self._on_failure(self._failure)


def _describe(graph: Graph) -> dict[str, Any]:
    """Return the graph as its YAML would have it. Recordings get shared, so passwords go."""
    nodes = {
        name: {
            "type": node.type,
            "params": {
                key: without_secrets(value) if isinstance(value, str) and "://" in value else value
                for key, value in node.params.items()
            },
            "inputs": {key: ".".join(port) for key, port in node.inputs.items()},
            "on_demand": node.on_demand,
        }
        for name, node in graph.nodes.items()
    }
    return {"nodes": nodes, "publish": {t: ".".join(port) for t, port in graph.publish.items()}}
