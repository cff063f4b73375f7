import socket
from typing import Annotated

from msgspec import Meta

from gazeflow import wire
from gazeflow.engine.node import Tick, graph_port, report
from gazeflow.messages import Gaze


class Lsl:
    """Stream gaze and events to Lab Streaming Layer, with their capture times on its clock."""

    def __init__(
        self,
        name: Annotated[str, Meta(pattern=r"^[\w .-]{1,64}$")] = "gazeflow",
        network: Annotated[
            bool, Meta(description="Let other machines find and read the streams.")
        ] = False,
    ) -> None:
        from gazeflow.bridges.lsl import EVENT_TOPICS, Streams

        # By this, an inlet finds the stream again after a restart.
        source_id = f"gazeflow-{socket.gethostname()}-{graph_port()}"
        self._streams = Streams(name, source_id, network=network)
        wire.follow(graph_port(), EVENT_TOPICS, self._streams.push_event)
        report(address=source_id, reach="the network" if network else "this machine")

    def process(self, tick: Tick, gaze: Gaze) -> None:
        self._streams.push_gaze(tick.frame, tick.t, gaze)
