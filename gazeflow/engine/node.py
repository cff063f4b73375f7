"""What a node may import from the engine. A node itself is a plain class: see docs/nodes.md."""

from pathlib import Path
from typing import Any, NamedTuple

from gazeflow import DEFAULT_PORT
from gazeflow.engine.graph import Graph

Facts = dict[str, str | float | bool | None]


class Tick(NamedTuple):
    """The frame at hand. A node gets it by taking an argument `tick`."""

    frame: int
    t: float  # the capture time, in seconds
    cut: bool = False  # unrelated to the frame before


class Location(str):
    """A parameter that may name a file. If one lies beside the graph, it becomes its full path."""


class Host:
    """What runs the node. Offline there is nobody to tell, so this one does nothing."""

    port = DEFAULT_PORT
    graph = Graph({}, {})
    folder: Path | None = None

    def report(self, facts: Facts) -> None: ...

    def keep(self, params: dict[str, Any]) -> None: ...

    def want_frames(self, wanted: bool) -> None: ...


host = Host()


def report(**facts: str | float | bool | None) -> None:
    """Show facts under this node's `info` in `status`, until they are reported anew."""
    host.report(facts)


def keep(**params: Any) -> None:
    """Have the node made with these parameters if it is restarted."""
    host.keep(params)


def want_frames(wanted: bool) -> None:
    """Let a node that leads to no topic rest at no cost, or take frames again."""
    host.want_frames(wanted)


def graph_port() -> int:
    """Return the port of the node's own graph, to subscribe to it or send it commands."""
    return host.port


def run_folder() -> Path | None:
    """Return a private folder that lasts until the run ends. Offline there is none."""
    return host.folder


def own_graph() -> Graph:
    """Return the graph that the node is part of."""
    return host.graph
