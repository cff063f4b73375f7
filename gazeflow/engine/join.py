"""Gather a node's inputs by frame, and run the node on each frame that is whole."""

import time
from dataclasses import dataclass, field
from threading import Event
from typing import Any

import zmq
from msgspec import msgpack

from gazeflow.engine.board import Board
from gazeflow.engine.codec import Decoder, Envelope, OverwrittenError
from gazeflow.engine.node import Tick
from gazeflow.engine.orders import Job
from gazeflow.engine.outbox import Outbox
from gazeflow.engine.stage import Stage

MAX_BEHIND = 64  # frames that a node off the path may lag before it skips some
_LAST_CALL_MS = 500


@dataclass
class _Waiting:
    tick: Tick
    inputs: dict[str, Any] = field(default_factory=dict)
    work_s: float = 0.0


class Join:
    def __init__(self, job: Job, stage: Stage, board: Board, outbox: Outbox) -> None:
        self._stage, self._entrance, self._outbox = stage, board.entrance, outbox
        self._row = board.nodes[job.name]
        self._on_demand = job.graph.nodes[job.name].on_demand
        self._done: int = self._row.done
        self._waiting: dict[int, _Waiting] = {}
        self._last: Tick | None = None
        copy = job.name not in job.graph.path
        self._decoders = {
            key: Decoder(stage.type.inputs[key].annotation, board, copy=copy).decode
            for key in job.graph.nodes[job.name].inputs
        }
        self._skip(board.entrance.sent)  # after a restart, the frames under way are lost

    def serve(self, inbox: "zmq.Socket[bytes]", stopping: Event) -> None:
        decode = msgpack.Decoder(Envelope).decode
        while not stopping.is_set() or (
            self._done < self._entrance.sent and not self._on_demand and inbox.poll(_LAST_CALL_MS)
        ):
            if data := inbox.recv():  # an empty message only wakes the loop
                with self._stage.busy:
                    self._take(decode(data))
        outputs = self._stage.finish()
        if self._last:
            self._outbox.publish(self._last, outputs)

    def _take(self, envelope: Envelope) -> None:
        seq = envelope.seq
        if seq <= self._done:
            return
        if envelope.tick is None or self._entrance.sent - seq > MAX_BEHIND:
            self._skip(seq)
        else:
            frame = self._waiting.setdefault(seq, _Waiting(envelope.tick))
            try:
                frame.inputs[envelope.input] = self._decoders[envelope.input](envelope.value)
            except OverwrittenError:
                self._skip(seq)
            if len(frame.inputs) == len(self._decoders):
                self._run(seq, frame)
        # Only the very next frame may begin early, or results would depend on timing.
        if coming := self._waiting.get(self._done + 1):
            began_s = time.perf_counter()
            self._stage.begin(coming.tick, coming.inputs)
            coming.work_s += time.perf_counter() - began_s

    def _run(self, seq: int, frame: _Waiting) -> None:
        began_s = time.perf_counter()
        outputs = self._stage.step(frame.tick, frame.inputs)
        self._outbox.deliver(seq, frame.tick, outputs)
        now_s, self._last = time.perf_counter(), frame.tick
        self._row.record(frame.work_s + now_s - began_s, now_s - frame.tick.t)
        self._leave(seq, lost=seq - self._done - 1)

    def _skip(self, seq: int) -> None:
        self._outbox.give_up(seq)
        self._leave(seq, lost=seq - self._done)

    def _leave(self, seq: int, lost: int) -> None:
        if lost and not self._on_demand:
            self._row.drops += lost
        self._row.done = self._done = seq
        self._waiting = {later: frame for later, frame in self._waiting.items() if later > seq}
