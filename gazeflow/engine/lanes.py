"""On a machine with few cores, give each branch of the graph its own.

Nodes that the source feeds wake at the same moment. Left alone, Linux often queues them on one core
while another idles, and moves each later node to a core whose caches are cold.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from gazeflow.engine.graph import Graph


def cores_of(graph: Graph, name: str, cores: list[int]) -> list[int]:
    """A node shares the lane of its first input. The source shares that of the last branch."""
    feeders = {n: [port.node for port in graph.nodes[n].inputs.values()] for n in graph.path}
    heads = [n for n in feeders if graph.source in feeders[n]]
    if name not in feeders or not 1 < len(heads) <= len(cores) <= 2 * len(heads):
        return cores
    while name not in heads:
        name = feeders[name][0] if feeders[name] else heads[-1]
    return cores[heads.index(name) :: len(heads)]


@contextmanager
def in_lane(graph: Graph, name: str) -> Iterator[None]:
    """Threads that start inside stay in the lane. So does this one, unless it decodes video."""
    if sys.platform == "linux":
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, cores_of(graph, name, cores))
        yield
        if name == graph.source:
            os.sched_setaffinity(0, cores)
    else:
        yield
