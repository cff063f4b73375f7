"""A checked graph: plain data that can be sent to a process."""

from typing import Any, NamedTuple

from msgspec import Struct

from gazeflow import DEFAULT_PORT

DEFAULT_IN_FLIGHT = 2


class Port(NamedTuple):
    node: str
    name: str


class NodeSpec(Struct, frozen=True):
    type: str  # as the graph names it
    address: str  # as `catalog.load` takes it
    params: dict[str, Any]
    inputs: dict[str, Port]
    commands: tuple[str, ...] = ()
    on_demand: bool = False  # its process starts with its first command


class Graph(Struct, frozen=True):
    nodes: dict[str, NodeSpec]  # the source first, and each node after those that feed it
    publish: dict[str, Port]
    port: int = DEFAULT_PORT
    in_flight: int = DEFAULT_IN_FLIGHT

    @property
    def source(self) -> str:
        return next(iter(self.nodes))

    def feeding(self, *ports: Port) -> list[str]:
        """Return the nodes that these ports depend on, their own included, in order."""
        needed = {port.node for port in ports}
        for name in reversed(self.nodes):
            if name in needed:
                needed.update(port.node for port in self.nodes[name].inputs.values())
        return [name for name in self.nodes if name in needed]

    @property
    def path(self) -> list[str]:
        """The nodes that lead to a topic. Frames wait for these, and for no others."""
        return self.feeding(*self.publish.values()) or [self.source]

    def mermaid(self) -> str:
        ids = {name: f"n{number}" for number, name in enumerate(self.nodes)}
        lines = ["flowchart LR"]
        for name, node in self.nodes.items():
            lines.append(f'  {ids[name]}["{name}"]')
            lines += [f'  {ids[p.node]} -- "{to}" --> {ids[name]}' for to, p in node.inputs.items()]
        for number, (topic, port) in enumerate(self.publish.items()):
            lines.append(f'  {ids[port.node]} -.-> t{number}(["topic {topic}"])')
        return "\n".join(lines)
