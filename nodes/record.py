from pathlib import Path
from typing import Annotated

from msgspec import Meta

from gazeflow.engine.node import Tick, keep, own_graph, report, want_frames
from gazeflow.errors import UserError
from gazeflow.messages import Frame
from gazeflow.recording.folder import MANIFEST
from gazeflow.recording.recorder import Recorder, create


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
        wait: Annotated[bool, Meta(description="Record nothing until `record_start`.")] = False,
        resume: Annotated[
            Path | None, Meta(description="The folder that a restart adds to.")
        ] = None,
    ) -> None:
        want_frames(video)
        self._parent, self._video = folder, video
        self._labels = {"subject": subject, "condition": condition}
        self._recorder = None if wait else self._begin(resume)

    def process(self, tick: Tick, frame: Frame) -> None:
        if self._video and self._recorder:
            self._recorder.film(tick, frame.pixels)

    def on_record_start(
        self, subject: str | None = None, condition: str | None = None
    ) -> dict[str, str]:
        """Ends a recording that is under way. A label that is left out stays as it was."""
        self.close()
        given = {"subject": subject, "condition": condition}
        self._labels |= {key: label for key, label in given.items() if label is not None}
        self._recorder = self._begin()
        keep(wait=False, **self._labels)
        self._recorder.wait_until_hearing()
        return {"folder": str(self._recorder.folder)}

    def on_record_stop(self) -> dict[str, str]:
        if not (recorder := self._recorder):
            raise UserError("No recording is under way. Send `record_start` first.")
        keep(wait=True)
        report(folder=None)
        self.close()
        return {"folder": str(recorder.folder)}

    def close(self) -> None:
        recorder, self._recorder = self._recorder, None
        if recorder:
            recorder.close()

    def _begin(self, folder: Path | None = None) -> Recorder:
        if not (folder and (folder / MANIFEST).exists()):
            folder = create(self._parent, own_graph(), **self._labels)
        keep(resume=folder)
        report(folder=str(folder), error=None)
        return Recorder(folder, own_graph(), lambda text: report(error=text))
