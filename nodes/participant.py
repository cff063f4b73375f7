import math
import time
from collections.abc import Iterator
from typing import Annotated

from msgspec import Meta

from gazeflow.capture.video import as_frame
from gazeflow.engine.node import report
from gazeflow.messages import Fraction, Frame, Head

_Angle = Annotated[float, Meta(ge=-60, le=60)]
_Offset = Annotated[float, Meta(ge=-2000, le=2000)]
_Duration = Annotated[float, Meta(ge=0.01, le=60)]


class RenderedParticipant:
    """A rendered person at a 24-inch screen, who looks where they are told."""

    def __init__(
        self,
        seed: Annotated[int, Meta(ge=0, description="Who it is.")] = 0,
        glasses: Annotated[bool | None, Meta(description="By default, as the seed has it.")] = None,
        size: Annotated[str, Meta(pattern=r"^[1-9]\d{1,3}x[1-9]\d{1,3}$")] = "640x480",
        fps: Annotated[float, Meta(gt=0, le=1000, description="At most.")] = 30,
    ) -> None:
        from gazeflow.participant import Participant, Person, Renderer, Scene, Webcam

        width, height = map(int, size.split("x"))
        renderer = Renderer(Person.random(seed, glasses=glasses), Scene(Webcam(width, height)))
        self._person, self._period_s = Participant(renderer, seed=seed), 1 / fps
        self._person.frame(0.0)  # compiles
        report(source=f"participant {seed}", state="live", size=size, fps=fps, clock="due")

    def frames(self, start_s: float) -> Iterator[tuple[float, Frame | None]]:
        took_s = 0.0
        while True:
            began_s = time.perf_counter()
            # Draw the first frame that can be ready in time.
            t = start_s + self._period_s * math.ceil((began_s + took_s - start_s) / self._period_s)
            pixels, took_s = self._person.frame(t), time.perf_counter() - began_s
            yield t, as_frame(pixels, mirrored=False, camera="the rendered camera")

    def on_look(self, x: Fraction, y: Fraction) -> dict[str, float]:
        return {"lands": self._person.look_at(x, y, time.perf_counter())}

    def on_blink(self, duration_s: _Duration = 0.3) -> None:
        self._person.blink(time.perf_counter(), duration_s)

    def on_move_head(
        self,
        yaw_deg: _Angle = 0,
        pitch_deg: _Angle = 0,
        roll_deg: _Angle = 0,
        x_mm: _Offset = 0,
        y_mm: _Offset = 30,
        z_mm: Annotated[float, Meta(ge=200, le=3000)] = 600,
        duration_s: _Duration = 0.6,
    ) -> None:
        head = Head(yaw_deg, pitch_deg, roll_deg, x_mm, y_mm, z_mm)
        self._person.move_head(head, time.perf_counter(), duration_s)
