from collections.abc import Sequence
from typing import Annotated, Any

from msgspec import Meta

from gazeflow.engine.node import graph_port, own_graph, report, want_frames


class WebSocket:
    """Serve the graph's topics as JSON, to web pages from the origins that you list."""

    def __init__(
        self,
        port: Annotated[int, Meta(ge=0, le=65535, description="0 takes a free one.")] = 5580,
        origins: Annotated[
            str | Sequence[str], Meta(description="Such as http://localhost:8000.")
        ] = (),
        commands: Annotated[Sequence[str], Meta(description="That pages may send.")] = (
            "clock",
            "marker",
        ),
    ) -> None:
        from gazeflow.bridges.websocket import WebSocketServer

        want_frames(False)
        origins = origins.replace(",", " ").split() if isinstance(origins, str) else origins
        topics = [*own_graph().publish, "marker"]  # not `status`, which names files and cameras
        server = WebSocketServer(port, graph_port(), origins, topics, commands)
        report(address=server.url, origins=" ".join(origins) or "none: set websocket.origins")

    def process(self, after: Any) -> None:
        """Clients are fed from the public socket. The input only joins this to a graph."""
