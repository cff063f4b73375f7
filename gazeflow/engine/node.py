"""What a node may import from the engine. A node itself is a plain class: see docs/nodes.md."""

from collections.abc import Callable
from typing import NamedTuple

Facts = dict[str, str | float | bool | None]


class Tick(NamedTuple):
    """The frame at hand. A node gets it by taking an argument `tick`."""

    frame: int
    t: float  # the capture time, in seconds
    cut: bool = False  # unrelated to the frame before


class Location(str):
    """A parameter that may name a file. If one lies beside the graph, it becomes its full path."""


listeners: list[Callable[[Facts], None]] = []


def report(**facts: str | float | bool | None) -> None:
    """Show facts under this node's `info` in `status`, until they are reported anew."""
    for listener in listeners:
        listener(facts)
