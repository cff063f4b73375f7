"""Read a graph's topics and send it commands, as any other program would."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from socket import create_server
from typing import Any

import msgpack
import zmq

from gazeflow.errors import UserError

_CONTROL_OFFSET = 100  # not 1, which a second graph is likely to publish on


def address(port: int) -> str:
    return f"tcp://127.0.0.1:{port}"


def control_port(port: int) -> int:
    return port + _CONTROL_OFFSET if port + _CONTROL_OFFSET < 65536 else port - _CONTROL_OFFSET


def spare_port() -> int:
    """Return a port for a graph: it is free, and so is its control port."""
    while True:
        [port] = free_ports(1)
        with suppress(OSError), create_server(("127.0.0.1", control_port(port))):
            return port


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


def request(
    port: int, command: str, timeout_s: float = 70.0, /, **arguments: Any
) -> dict[str, Any]:
    """Send a command to the graph that publishes on `port`, and return its answer."""
    with zmq.Context() as context, context.socket(zmq.REQ) as socket:
        socket.linger = 0
        socket.connect(address(control_port(port)))
        socket.send(msgpack.packb({"command": command, **arguments}))
        if not socket.poll(round(1000 * timeout_s)):
            raise UserError(f"No graph answers on port {port}. Start one with `gazeflow run`.")
        answer: dict[str, Any] = msgpack.unpackb(socket.recv())
    if "error" in answer:
        raise UserError(answer["error"])
    return answer
