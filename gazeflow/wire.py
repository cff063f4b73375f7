"""Read the public topics, as any other program would."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from socket import create_server
from typing import Any

import msgpack
import zmq


def address(port: int) -> str:
    return f"tcp://127.0.0.1:{port}"


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        probes = [stack.enter_context(create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [probe.getsockname()[1] for probe in probes]


@contextmanager
def subscribe(port: int, topics: Iterable[str] = ("",)) -> Iterator["zmq.Socket[bytes]"]:
    """Connect, whether or not a graph runs yet."""
    with zmq.Context() as context, context.socket(zmq.SUB) as socket:
        socket.linger = 0
        for topic in topics:
            socket.subscribe(topic)
        socket.connect(address(port))
        yield socket


def receive(socket: "zmq.Socket[bytes]") -> tuple[str, dict[str, Any]]:
    topic, body = socket.recv_multipart()
    return topic.decode(), msgpack.unpackb(body, strict_map_key=False)
