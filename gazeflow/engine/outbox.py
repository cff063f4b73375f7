"""Send a node's outputs to the nodes that take them, and to their topics."""

from collections.abc import Mapping
from typing import Any

import zmq
from msgspec import msgpack

from gazeflow.engine.board import Board
from gazeflow.engine.codec import Encoder, Envelope, public
from gazeflow.engine.control import Job
from gazeflow.engine.node import Tick

QUEUE_LIMIT = 128  # messages; only a node off the path can fall so far behind

# On the hot path, pyzmq's enums and its Python wrapper cost more than the sending.
_send = zmq.backend.Socket.send
_DONTWAIT, _SNDMORE = int(zmq.DONTWAIT), int(zmq.SNDMORE)


class Outbox:
    def __init__(self, job: Job, board: Board, context: "zmq.Context[Any]") -> None:
        def connect(address: str, limit: int) -> Any:
            socket = context.socket(zmq.PUSH)
            socket.sndhwm, socket.reconnect_ivl, socket.linger = limit, 10, 500
            socket.connect(address)
            return socket

        graph, path = job.graph, job.graph.path
        self._wires = [
            (port.name, key, connect(job.inboxes[name], QUEUE_LIMIT))
            for name in sorted(graph.nodes, key=lambda name: name not in path)
            for key, port in graph.nodes[name].inputs.items()
            if port.node == job.name
        ]
        self._ports = {port for port, _, _ in self._wires}
        self._topics = [
            (t.encode(), p.name) for t, p in graph.publish.items() if p.node == job.name
        ]
        # The graph's first topic is the one to hurry. Others wait until the next nodes are fed.
        self._urgent = job.name in [port.node for port in graph.publish.values()][:1]
        self._outlet = connect(job.outlet, 10_000)
        self._encode = Encoder(board, fills_slots=job.name == graph.source)

    def deliver(self, seq: int, tick: Tick, outputs: Mapping[str, Any]) -> None:
        if self._urgent:
            self.publish(tick, outputs)
        self.send(self.pack(seq, tick, outputs))
        if not self._urgent:
            self.publish(tick, outputs)

    def pack(self, seq: int, tick: Tick, outputs: Mapping[str, Any]) -> list[bytes]:
        """Return a message for each wire."""
        values = {port: self._encode(seq, outputs[port]) for port in self._ports}
        return [msgpack.encode(Envelope(seq, tick, to, values[p])) for p, to, _ in self._wires]

    def send(self, messages: list[bytes]) -> None:
        for message, (_, _, socket) in zip(messages, self._wires, strict=True):
            try:
                _send(socket, message, _DONTWAIT)
            except zmq.Again:
                continue  # its node is far behind, and will count the frame as dropped

    def give_up(self, seq: int) -> None:
        """Tell the next nodes not to wait for any frame up to this one."""
        self.send([msgpack.encode(Envelope(seq))] * len(self._wires))

    def publish(self, tick: Tick, outputs: Mapping[str, Any]) -> None:
        for topic, port in self._topics:
            for message in public(tick, outputs.get(port)):
                _send(self._outlet, topic, _SNDMORE)
                _send(self._outlet, message)
