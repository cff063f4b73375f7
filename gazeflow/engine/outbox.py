"""Send a node's outputs to the nodes that take them, and to their topics."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import zmq
from msgspec import Raw, msgpack

from gazeflow.engine.board import Board
from gazeflow.engine.codec import Encoder, Envelope, public
from gazeflow.engine.control import Job
from gazeflow.engine.node import Tick

QUEUE_LIMIT = 128  # messages; only a node off the path can fall so far behind


class Outbox:
    def __init__(self, job: Job, board: Board) -> None:
        self._context = zmq.Context()

        def connect(address: str, limit: int) -> "zmq.Socket[bytes]":
            socket = self._context.socket(zmq.PUSH)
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
        self._outlet = connect(job.outlet, 10_000)
        self._encode = Encoder(board, fills_slots=job.name == graph.source)

    def pack(self, seq: int, outputs: Mapping[str, Any]) -> dict[str, Raw]:
        return {port: self._encode(seq, outputs[port]) for port in self._ports}

    def send(self, seq: int, tick: Tick, packed: Mapping[str, Raw]) -> None:
        for port, key, socket in self._wires:
            _offer(socket, Envelope(seq, tick, key, packed[port]))

    def give_up(self, seq: int) -> None:
        """Tell the next nodes not to wait for any frame up to this one."""
        for _, _, socket in self._wires:
            _offer(socket, Envelope(seq))

    def publish(self, tick: Tick, outputs: Mapping[str, Any]) -> None:
        for topic, port in self._topics:
            for message in public(tick, outputs.get(port)):
                self._outlet.send(topic, zmq.SNDMORE)
                self._outlet.send(message)

    def close(self) -> None:
        """Wait until what was sent has left."""
        self._context.destroy()


def _offer(socket: "zmq.Socket[bytes]", envelope: Envelope) -> None:
    with suppress(zmq.Again):
        socket.send(msgpack.encode(envelope), zmq.DONTWAIT)
