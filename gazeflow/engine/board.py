"""The memory that a running graph shares: each node's progress, and the ring of frames.

Frames that are let in are numbered from 1 (`seq`). Every field has one writer at a time, so there
are no locks, and a process may die at any point.
"""

from ctypes import Structure, c_double, c_int64, sizeof

import numpy as np
from numpy.typing import NDArray

from gazeflow.engine import memory
from gazeflow.engine.graph import Graph

SLOT_BYTES = 3 * 4096 * 4096
HISTORY = 512  # frames whose timings are kept
_HEADER_BYTES = 1 << 20
_MAX_SLOTS = 16


class Entrance(Structure):
    _fields_ = (
        ("sent", c_int64),
        ("seen", c_int64),
        ("start_s", c_double),
        ("last_t", c_double),
        ("stamps", c_int64 * _MAX_SLOTS),  # the frame in each slot
    )


class Progress(Structure):
    _fields_ = (
        ("done", c_int64),  # it will never again touch a frame up to this one
        ("resting", c_int64),  # it is off the path, and takes no frames just now
        ("absent", c_int64),  # its process is yet to be ready, so frames pass it by
        ("commanded", c_int64),  # it is at work on a command
        ("pulses", c_int64),
        ("frames", c_int64),
        ("drops", c_int64),
        ("work_s", c_double * HISTORY),
        ("latency_s", c_double * HISTORY),  # from capture to its answer
    )

    def record(self, work_s: float, latency_s: float) -> None:
        at = self.frames % HISTORY
        self.work_s[at], self.latency_s[at] = work_s, latency_s
        self.frames += 1


def size_bytes(graph: Graph) -> int:
    return _HEADER_BYTES + _slot_count(graph) * SLOT_BYTES


def _slot_count(graph: Graph) -> int:
    """One more is being written, and one gives nodes off the path time to copy."""
    return graph.in_flight + 2


class Board:
    def __init__(self, graph: Graph, handle: memory.Handle) -> None:
        block = memory.attach(handle, size_bytes(graph))
        self.entrance = Entrance.from_buffer(block)
        rows = (Progress * len(graph.nodes)).from_buffer(block, sizeof(Entrance))
        self.nodes: dict[str, Progress] = dict(zip(graph.nodes, rows, strict=True))
        ring = np.frombuffer(block, np.uint8, offset=_HEADER_BYTES)
        self._slots: list[NDArray[np.uint8]] = list(ring.reshape(_slot_count(graph), -1))
        self._path = [self.nodes[name] for name in graph.path]

    def in_flight(self) -> int:
        count: int = self.entrance.sent - min(row.done for row in self._path if not row.absent)
        return count

    def claim(self, seq: int) -> NDArray[np.uint8]:
        """Return a frame's slot to write. The cap on frames in flight has kept it free."""
        self.entrance.stamps[seq % len(self._slots)] = seq
        return self.slot(seq)

    def slot(self, seq: int) -> NDArray[np.uint8]:
        return self._slots[seq % len(self._slots)]

    def holds(self, seq: int) -> bool:
        return bool(self.entrance.stamps[seq % len(self._slots)] == seq)
