"""Turn the board's counters into each node's figures since they were last read."""

import time
from typing import Any

import numpy as np

from gazeflow.engine.board import HISTORY, Board


class Meter:
    def __init__(self, board: Board) -> None:
        self._board = board

    def start(self) -> None:
        self._last = dict.fromkeys(self._board.nodes, (time.perf_counter(), 0))

    def read(self, name: str) -> dict[str, Any]:
        row, (then_s, before) = self._board.nodes[name], self._last[name]
        now_s, frames = self._last[name] = time.perf_counter(), int(row["frames"])
        recent = np.arange(max(before, frames - HISTORY), frames) % HISTORY
        work_ms, latency_ms = np.sort(1000 * row["timings_s"][recent], axis=0).T.tolist()
        return {
            "rate_hz": (frames - before) / (now_s - then_s),
            "frames": frames,
            "drops": int(row["drops"]),
            "work_ms": _summary(work_ms),
            "latency_ms": _summary(latency_ms),
        }


def _summary(ordered: list[float]) -> dict[str, float] | None:
    return {"median": ordered[len(ordered) // 2], "max": ordered[-1]} if ordered else None
