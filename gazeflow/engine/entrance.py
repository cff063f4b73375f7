"""Let a source's frames into the graph, each at its time, or drop them."""

import time
from threading import Event

from gazeflow.engine.board import Board
from gazeflow.engine.catalog import ONLY_OUTPUT
from gazeflow.engine.node import Tick
from gazeflow.engine.orders import Job
from gazeflow.engine.outbox import Outbox
from gazeflow.engine.stage import Stage

_HEAD_START_S = 0.05  # the first frame takes longest to get ready
_OVERSLEEP_S = 0.0002


def admit_frames(job: Job, stage: Stage, board: Board, outbox: Outbox, stopping: Event) -> None:
    entrance, row = board.entrance, board.nodes[job.name]
    # A restarted source gets the same start, and so takes a file up where it is due by now.
    entrance.start_s = entrance.start_s or time.perf_counter() + _HEAD_START_S
    resume_t = entrance.last_t
    for t, value in stage.node.frames(entrance.start_s):
        if stopping.is_set():
            return
        if t <= resume_t:
            continue
        began_s, seq, tick = time.perf_counter(), entrance.sent + 1, Tick(entrance.seen, t)
        entrance.seen, entrance.last_t = tick.frame + 1, t
        if value is None:
            row.drops += 1
            continue
        packed = outbox.pack(seq, tick, {ONLY_OUTPUT: value})
        work_s = time.perf_counter() - began_s
        _wait_until(t)
        if board.in_flight() >= job.graph.in_flight:
            row.drops += 1
            continue
        entrance.sent = row.done = seq
        outbox.send(packed)
        outbox.publish(tick, {ONLY_OUTPUT: value})
        row.record(work_s, time.perf_counter() - t)


def _wait_until(t: float) -> None:
    """A sleep ends late, which a camera's frame would not, so the last moment is spent awake."""
    if (early_s := t - time.perf_counter()) > _OVERSLEEP_S:
        time.sleep(early_s - _OVERSLEEP_S)
    while time.perf_counter() < t:
        pass
