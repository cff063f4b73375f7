"""The memory that a running graph shares: each node's progress, and the ring of frames.

Frames that are let in are numbered from 1 (`seq`). Every field has one writer, so there are no
locks, and a process may die at any point.
"""

import numpy as np
from numpy.typing import NDArray

from gazeflow.engine import memory
from gazeflow.engine.graph import Graph

SLOT_BYTES = 3 * 4096 * 4096
HISTORY = 512  # frames whose timings are kept

_ENTRANCE = np.dtype([("sent", "i8"), ("seen", "i8"), ("start_s", "f8"), ("last_t", "f8")])
_NODE = np.dtype(
    [
        ("done", "i8"),  # it will never again touch a frame up to this one
        ("frames", "i8"),
        ("drops", "i8"),
        ("timings_s", "f8", (HISTORY, 2)),  # its own work; from capture to its answer
    ]
)
_HEADER_BYTES = 1 << 20


def size_bytes(graph: Graph) -> int:
    return _HEADER_BYTES + _slot_count(graph) * SLOT_BYTES


def _slot_count(graph: Graph) -> int:
    """One more is being written, and one gives nodes off the path time to copy."""
    return graph.in_flight + 2


class Board:
    def __init__(self, graph: Graph, handle: memory.Handle) -> None:
        count = _slot_count(graph)
        layout = [
            ("entrance", _ENTRANCE),
            ("stamps", "i8", count),
            ("nodes", _NODE, len(graph.nodes)),
        ]
        block = memory.attach(handle, size_bytes(graph))
        [header] = np.frombuffer(block, np.dtype(layout), 1)
        self.entrance = header["entrance"]
        self.nodes = dict(zip(graph.nodes, header["nodes"], strict=True))
        self._stamps = header["stamps"]
        self._slots = np.frombuffer(block, np.uint8, offset=_HEADER_BYTES).reshape(count, -1)
        self._done = header["nodes"]["done"]
        self._path = [list(graph.nodes).index(name) for name in graph.path]

    @property
    def sent(self) -> int:
        return int(self.entrance["sent"])

    def in_flight(self) -> int:
        done: list[int] = self._done.tolist()
        return self.sent - min(done[index] for index in self._path)

    def claim(self, seq: int) -> NDArray[np.uint8]:
        """Return a frame's slot to write. The cap on frames in flight has kept it free."""
        self._stamps[seq % len(self._slots)] = seq
        return self.slot(seq)

    def slot(self, seq: int) -> NDArray[np.uint8]:
        slot: NDArray[np.uint8] = self._slots[seq % len(self._slots)]
        return slot

    def holds(self, seq: int) -> bool:
        return bool(self._stamps[seq % len(self._slots)] == seq)

    def record(self, name: str, work_s: float, latency_s: float) -> None:
        row = self.nodes[name]
        row["timings_s"][row["frames"] % HISTORY] = work_s, latency_s
        row["frames"] += 1
