from pathlib import Path
from typing import Annotated

from msgspec import Meta

from gazeflow.engine.node import Tick, own_graph, report
from gazeflow.messages import Frame
from gazeflow.recording.recorder import Recorder


class Record:
    """Save every topic, the graph and the screen's geometry in a new folder of plain tables."""

    def __init__(
        self,
        folder: Annotated[Path, Meta(description="Each run makes a new folder in it.")] = Path(
            "recordings"
        ),
        subject: Annotated[str | None, Meta(description="For `gazeflow analyze`.")] = None,
        condition: Annotated[str | None, Meta(description="For `gazeflow analyze`.")] = None,
        video: Annotated[bool, Meta(description="Also save the frames.")] = False,
    ) -> None:
        self._video = video
        self._recorder = Recorder(
            folder,
            own_graph(),
            lambda text: report(error=text),
            subject=subject,
            condition=condition,
        )
        report(folder=str(self._recorder.folder))

    def process(self, tick: Tick, frame: Frame) -> None:
        if self._video:
            self._recorder.film(tick, frame.pixels)

    def close(self) -> None:
        self._recorder.close()
