"""Send a node's outputs to the nodes that take them, and to their topics."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import zmq
from msgspec import msgpack

from gazeflow.engine.board import Board, Progress
from gazeflow.engine.codec import Encoder, Envelope, public
from gazeflow.engine.node import Tick
from gazeflow.engine.orders import Job

QUEUE_LIMIT = 128  # messages; only a node off the path can fall so far behind

# On the hot path, pyzmq's enums and its Python wrapper cost more than the sending.
_send = zmq.backend.Socket.send
_DONTWAIT, _SNDMORE = int(zmq.DONTWAIT), int(zmq.SNDMORE)


def _connect(context: "zmq.Context[Any]", address: str, limit: int) -> Any:
    socket = context.socket(zmq.PUSH)
    socket.sndhwm, socket.reconnect_ivl, socket.linger = limit, 10, 500
    socket.connect(address)
    return socket


@dataclass
class _Wire:
    port: str
    input: str
    receiver: Progress
    connect: Callable[[], Any]
    socket: Any = None  # none while its node rests, or it would keep knocking


class Outbox:
    def __init__(self, job: Job, board: Board, context: "zmq.Context[Any]") -> None:
        graph, path = job.graph, job.graph.path
        self._wires = [
            _Wire(
                port.name,
                key,
                board.nodes[name],
                partial(_connect, context, job.inboxes[name], QUEUE_LIMIT),
            )
            for name in sorted(graph.nodes, key=lambda name: name not in path)
            for key, port in graph.nodes[name].inputs.items()
            if port.node == job.name
        ]
        self._topics = [
            (t.encode(), p.name) for t, p in graph.publish.items() if p.node == job.name
        ]
        # The graph's first topic is the one to hurry. Others wait until the next nodes are fed.
        self._urgent = job.name in [port.node for port in graph.publish.values()][:1]
        self._outlet = _connect(context, job.outlet, 10_000)
        self._encode = Encoder(board, fills_slots=job.name == graph.source)

    def deliver(self, seq: int, tick: Tick, outputs: Mapping[str, Any]) -> None:
        if self._urgent:
            self.publish(tick, outputs)
        self.send(self.pack(seq, tick, outputs))
        if not self._urgent:
            self.publish(tick, outputs)

    def pack(self, seq: int, tick: Tick, outputs: Mapping[str, Any]) -> list[tuple[Any, bytes]]:
        """Return each message with its socket."""
        wires = self._open_wires()
        values = {port: self._encode(seq, outputs[port]) for port in {wire.port for wire in wires}}
        return [
            (wire.socket, msgpack.encode(Envelope(seq, tick, wire.input, values[wire.port])))
            for wire in wires
        ]

    def send(self, messages: list[tuple[Any, bytes]]) -> None:
        for socket, message in messages:
            try:
                _send(socket, message, _DONTWAIT)
            except zmq.Again:
                continue  # its node is far behind, and will count the frame as dropped

    def give_up(self, seq: int) -> None:
        """Tell the next nodes not to wait for any frame up to this one."""
        self.send([(wire.socket, msgpack.encode(Envelope(seq))) for wire in self._open_wires()])

    def _open_wires(self) -> list[_Wire]:
        for wire in self._wires:
            if not wire.receiver.resting:
                wire.socket = wire.socket or wire.connect()
            elif wire.socket:
                wire.socket.close(linger=0)
                wire.socket = None
        return [wire for wire in self._wires if wire.socket]

    def publish(self, tick: Tick, outputs: Mapping[str, Any]) -> None:
        for topic, port in self._topics:
            for message in public(tick, outputs.get(port)):
                _send(self._outlet, topic, _SNDMORE)
                _send(self._outlet, message)
