"""One recording of a running graph, from its folder's making to its end."""

import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import partial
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
from gazeflow.recording.folder import VERSION, Manifest, read_manifest, write_manifest
from gazeflow.recording.writer import Scribe, new_folder
from gazeflow.urls import without_secrets

if TYPE_CHECKING:
    from gazeflow.recording.video import VideoWriter

PROFILE_EVERY_S = 2.0
_HEARD_WITHIN_S = 2.0  # even without frames, a status comes each second


def create(parent: Path, graph: Graph, **facts: Any) -> Path:
    """Make a new recording, with nothing in it yet."""
    now = datetime.now().astimezone()
    manifest = Manifest(
        VERSION,
        gazeflow=version("gazeflow"),
        started=now.isoformat(),
        started_t=time.perf_counter(),
        graph=_describe(graph),
        **facts,
    )
    write_manifest(folder := new_folder(parent, now), manifest)
    return folder


class Recorder:
    """Adds to a recording. Trouble is told at once but raised only by `close`: tracking goes on."""

    def __init__(
        self, folder: Path, graph: Graph, on_trouble: Callable[[str | None], None]
    ) -> None:
        self.folder, self._on_trouble = folder, on_trouble
        self._manifest, self._closed = read_manifest(folder), False
        self._causes: dict[str, str | None] = {}  # by the part that cannot be written
        self._video: VideoWriter | None = None
        self._unfilmed = 0
        self._scribe = Scribe(folder, graph.port, partial(self._note_outcome, "tables"))
        if any("profile" in node.commands for node in graph.nodes.values()):
            Thread(target=self._follow_profile, args=(graph.port,), daemon=True).start()

    def wait_until_hearing(self) -> None:
        """From then on, no message is lost to a subscription that is still on its way."""
        self._scribe.hearing.wait(_HEARD_WITHIN_S)

    def film(self, tick: Tick, pixels: Pixels) -> None:
        from gazeflow.recording.video import VideoWriter

        try:
            self._video = self._video or VideoWriter(self.folder, tick, pixels)
            self._video.add(tick, pixels)
        except OSError as error:
            self._unfilmed += 1
            self._note_outcome("video", error)
        else:
            self._note_outcome("video", None)

    def close(self) -> None:
        self._closed = True
        self._scribe.close()
        if self._video:
            self._video.close()
        if cause := self._causes.get("tables") or self._causes.get("manifest"):
            raise UserError(
                f"The recording stopped early: {cause}. {self.folder} holds it up to then."
            )
        if self._unfilmed:
            raise UserError(
                f"{self._unfilmed} frames could not be written to the video in {self.folder}."
                " Its tables are whole."
            )

    def _follow_profile(self, port: int) -> None:
        """The person may calibrate or validate while the recording runs."""
        while not self._closed:
            with suppress(UserError):  # the gaze node is restarting
                answer = wire.request(port, "profile")
                self._note(convert(answer["screen"], Screen), answer["validation"])
            time.sleep(PROFILE_EVERY_S)

    def _note(self, screen: Screen, validation: dict[str, Any] | None) -> None:
        manifest = replace(self._manifest, screen=screen, validation=validation)
        try:
            if manifest != self._manifest:
                write_manifest(self.folder, manifest)
        except UserError as error:
            self._note_outcome("manifest", error)
        else:
            self._manifest = manifest
            self._note_outcome("manifest", None)

    def _note_outcome(self, part: str, error: Exception | None) -> None:
        cause = (getattr(error, "strerror", None) or explain(error).rstrip(".")) if error else None
        if cause != self._causes.get(part):
            self._causes[part] = cause
            first = next(filter(None, list(self._causes.values())), None)
            self._on_trouble(
                first and f"Cannot write to {self.folder}: {first}. Make room before the run ends."
            )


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
