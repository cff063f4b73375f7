from pathlib import Path
from typing import Annotated

from msgspec import Meta

from gazeflow.bridges.opengaze.records import Records
from gazeflow.bridges.opengaze.server import Server
from gazeflow.engine.node import Tick, graph_port, report
from gazeflow.messages import Blink, Fixation, Gaze
from gazeflow.storage import default_profile_path


class OpenGaze:
    """Serve Gazepoint's Open Gaze API on loopback, for PsychoPy, PyGaze and their like."""

    def __init__(
        self,
        port: Annotated[int, Meta(ge=0, le=65535, description="0 takes a free one.")] = 4242,
        output: Annotated[
            Path | None,
            Meta(description="Where calibrations go. By default opengaze.profile, beside yours."),
        ] = None,
    ) -> None:
        output = output or default_profile_path().with_name("opengaze.profile")
        self._records = Records()
        self._server = Server(port, graph_port(), output, lambda text: report(warning=text))
        report(address=self._server.address)

    def process(self, tick: Tick, gaze: Gaze, fixation: list[Fixation], blink: list[Blink]) -> None:
        self._server.record(self._records.next(tick.t, gaze, fixation, blink))
