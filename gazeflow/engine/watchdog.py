"""Tell from the board which node has frozen.

Time is counted in the supervisor's looks, so a machine that sleeps or stalls as a whole costs no
node its life.
"""

from dataclasses import dataclass

from gazeflow.engine.board import Board
from gazeflow.engine.graph import Graph

LOOK_EVERY_S = 0.25
PULSE_EVERY_S = 0.5
FROZEN_AFTER_S = 2.0
LENIENT_S = 20.0  # where no frame waits for the node, or its pace is not known yet
COMMAND_S = 120.0
SLOWEST_TIMES = 10


@dataclass
class _Seen:
    first_frame: int  # the node's count when this process of it began
    pulses: int = 0
    state: tuple[int, int] = (0, 0)
    offered: int = 0  # the last frame of which all its inputs were sent
    silent_s: float = 0.0
    stuck_s: float = 0.0


class Watchdog:
    def __init__(self, graph: Graph, board: Board) -> None:
        self._rows, self._path = board.nodes, graph.path
        self._feeders = {
            name: [board.nodes[port.node] for port in spec.inputs.values()]
            for name, spec in graph.nodes.items()
        }
        self._seen = {name: _Seen(0) for name in graph.nodes}

    def forget(self, name: str) -> None:
        self._seen[name] = _Seen(self._rows[name].frames)

    def look(self, name: str, least_s: float) -> str | None:
        """Return how the node is frozen, if it is. It gets `least_s` in any case."""
        row, seen = self._rows[name], self._count(name)
        if max(seen.silent_s, seen.stuck_s) < FROZEN_AFTER_S:
            return None
        limit_s = max(FROZEN_AFTER_S, least_s, SLOWEST_TIMES * max(row.work_s))
        on_first_frame = seen.stuck_s and row.frames == seen.first_frame
        if row.absent or row.commanded or on_first_frame:
            limit_s = max(limit_s, LENIENT_S)
        if seen.silent_s >= limit_s:
            return f"with no sign of life for {seen.silent_s:.0f} s"
        if row.commanded or name not in self._path:
            limit_s = max(limit_s, COMMAND_S if row.commanded else LENIENT_S)
        if seen.stuck_s >= limit_s:
            return f"on one {'command' if row.commanded else 'frame'} for {seen.stuck_s:.0f} s"
        return None

    def _count(self, name: str) -> _Seen:
        row, seen = self._rows[name], self._seen[name]
        pulses, state = row.pulses, (row.done, row.commanded)
        offered = min((feeder.done for feeder in self._feeders[name]), default=0)
        seen.silent_s = seen.silent_s + LOOK_EVERY_S if pulses == seen.pulses else 0
        if row.absent or row.resting or state != seen.state or row.done >= offered:
            seen.stuck_s = 0
        elif name in self._path or offered != seen.offered:  # or it rested through the last frame
            seen.stuck_s += LOOK_EVERY_S
        seen.pulses, seen.state, seen.offered = pulses, state, offered
        return seen
