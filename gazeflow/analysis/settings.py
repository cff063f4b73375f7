"""What `analyze` must be told of a study's tables."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from gazeflow.events.settings import Layout


@dataclass(kw_only=True)
class StudyLayout(Layout):
    subject_column: Annotated[str | None, Meta(description="In place of subject.")] = None
    condition_column: Annotated[str | None, Meta(description="In place of condition.")] = None
    trial_column: Annotated[str | None, Meta(description="In place of trial.")] = None
    trial_start: Annotated[
        str, Meta(description="A regular expression: the markers that begin a trial.")
    ] = ""
    trial_end: Annotated[
        str | None, Meta(description="A regular expression: the markers that end one.")
    ] = None
    ragged_hz: Annotated[
        Annotated[float, Meta(ge=4, le=20_000)] | None,
        Meta(description="Each row is a trial at this rate: subject,condition,x1,y1,x2,y2,..."),
    ] = None
