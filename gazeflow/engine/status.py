"""Turn the board's counters into each node's figures since they were last read."""

import time
from typing import Any

from gazeflow.engine.board import HISTORY, Board


class Meter:
    def __init__(self, board: Board) -> None:
        self._board = board

    def start(self) -> None:
        self._last = dict.fromkeys(self._board.nodes, (time.perf_counter(), 0))

    def read(self, name: str) -> dict[str, Any]:
        row, (then_s, before) = self._board.nodes[name], self._last[name]
        now_s, frames = self._last[name] = time.perf_counter(), row.frames
        recent = [frame % HISTORY for frame in range(max(before, frames - HISTORY), frames)]
        work_ms, latency_ms = (
            sorted(1000 * times_s[at] for at in recent) for times_s in (row.work_s, row.latency_s)
        )
        return {
            "rate_hz": (frames - before) / (now_s - then_s),
            "frames": frames,
            "drops": row.drops,
            "work_ms": _summary(work_ms),
            "latency_ms": _summary(latency_ms),
        }


def _summary(ordered: list[float]) -> dict[str, float] | None:
    return {"median": ordered[len(ordered) // 2], "max": ordered[-1]} if ordered else None
