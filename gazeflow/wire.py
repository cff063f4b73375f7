"""Read a graph's topics and send it commands, as any other program would."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from socket import create_server
from socket import socket as TcpSocket
from threading import Lock, Thread
from typing import Any, NamedTuple

import msgpack
import zmq

from gazeflow.errors import UserError
from gazeflow.keys import Keys

LOOPBACK = "127.0.0.1"
_CONTROL_OFFSET = 100  # not 1, which a second graph is likely to publish on
_ANSWER_WITHIN_S = 70.0  # the graph gives up on a node sooner


def address(port: int, host: str = LOOPBACK) -> str:
    return f"tcp://{host}:{port}"


def control_port(port: int) -> int:
    return port + _CONTROL_OFFSET if port + _CONTROL_OFFSET < 65536 else port - _CONTROL_OFFSET


def spare_port() -> int:
    """Return a port for a graph: it is free, and so is its control port."""
    while True:
        [port] = free_ports(1)
        with suppress(OSError), create_server((LOOPBACK, control_port(port))):
            return port


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        probes = [stack.enter_context(create_server((LOOPBACK, 0))) for _ in range(count)]
        return [probe.getsockname()[1] for probe in probes]


def listen(port: int, setting: str) -> TcpSocket:
    """Return a server's socket on loopback. `setting` is the parameter that names its port."""
    try:
        return create_server((LOOPBACK, port))
    except OSError as error:
        cause = f"Cannot open port {port} ({os.strerror(error.errno or 0)})."
        raise UserError(f"{cause} Free it, or choose another with --set {setting}=N.") from error


class Place(NamedTuple):
    """Where a graph runs."""

    port: int
    host: str = LOOPBACK
    keys: Keys | None = None

    @staticmethod
    def of(host: str, port: int, key_file: str | os.PathLike[str] | None) -> "Place":
        if not (isinstance(port, int) and 0 < port < 65536):
            raise UserError(f"A port is a whole number from 1 to 65535, not {port!r}.")
        keys = Keys.read(key_file) if key_file else None
        place = Place(port, LOOPBACK if host == "localhost" else host, keys)
        if place.is_local == bool(keys):
            raise UserError("A graph on another machine takes a host and a key, one here neither.")
        return place

    @property
    def is_local(self) -> bool:
        return self.host == LOOPBACK

    def absent(self) -> UserError:
        if self.is_local:
            return UserError(
                f"No graph answers on port {self.port}. Start one with `gazeflow run`."
            )
        return UserError(f"No graph at {self.host}:{self.port} answers to this key.")

    def subscribe(
        self, context: "zmq.Context[Any]", topics: Iterable[str], timeout_s: float = 0
    ) -> "zmq.Socket[bytes]":
        """With a `timeout_s`, wait until the graph has taken the connection."""
        socket: zmq.Socket[bytes] = context.socket(zmq.SUB)
        for topic in topics:
            socket.subscribe(topic)
        with socket.get_monitor_socket(zmq.EVENT_HANDSHAKE_SUCCEEDED) as monitor:
            self.connect(socket, self.port)
            taken = monitor.poll(round(1000 * timeout_s))
            socket.disable_monitor()
        if timeout_s and not taken:
            socket.close()
            raise self.absent()
        return socket

    def connect(self, socket: "zmq.Socket[bytes]", port: int) -> None:
        socket.linger = 0
        if self.keys:
            socket.curve_publickey, socket.curve_secretkey, socket.curve_serverkey = self.keys
            # Or a machine that was unplugged would never be dialled again.
            socket.tcp_keepalive, socket.tcp_keepalive_idle, socket.tcp_keepalive_intvl = 1, 5, 1
        try:
            socket.connect(address(port, self.host))
        except zmq.ZMQError as error:
            socket.close()
            raise UserError(f"'{self.host}' is not a host's name or IPv4 address.") from error


@contextmanager
def subscribe(graph: int | Place, topics: Iterable[str] = ("",)) -> Iterator["zmq.Socket[bytes]"]:
    """Connect to a port, whether or not a graph runs yet."""
    place = Place(graph) if isinstance(graph, int) else graph
    with zmq.Context() as context, place.subscribe(context, topics) as socket:
        yield socket


def receive(socket: "zmq.Socket[bytes]") -> tuple[str, dict[str, Any]]:
    topic, body = socket.recv(), socket.recv()
    return topic.decode(), msgpack.unpackb(body, strict_map_key=False)


def follow(port: int, topics: Collection[str], take: Callable[[str, dict[str, Any]], None]) -> None:
    """Have a thread pass on these topics' messages, for as long as this process lives."""

    def run() -> None:
        with subscribe(port, topics) as socket:
            while True:
                if (heard := receive(socket))[0] in topics:  # ZeroMQ matches prefixes
                    take(*heard)

    Thread(target=run, daemon=True).start()


def _plain(value: Any) -> Any:
    """Let paths and NumPy's values through."""
    return value.tolist() if hasattr(value, "tolist") else os.fspath(value)


class Commands:
    """A lasting connection to a control socket. Threads take turns."""

    def __init__(self, context: "zmq.Context[Any]", place: Place) -> None:
        self.place, self._context, self._turn = place, context, Lock()
        self._connect()

    def _connect(self) -> None:
        self._socket = self._context.socket(zmq.REQ)
        self.place.connect(self._socket, control_port(self.place.port))

    def ask(
        self, command: str, arguments: dict[str, Any], timeout_s: float = _ANSWER_WITHIN_S
    ) -> dict[str, Any]:
        try:
            body = msgpack.packb({**arguments, "command": command}, default=_plain)
        except (TypeError, ValueError, OverflowError) as error:
            raise UserError(f"'{command}' takes plain values only: {error}.") from error
        with self._turn:
            if self._socket.closed:
                raise UserError("The connection to the graph is closed.")
            try:
                self._socket.send(body)
                if not self._socket.poll(round(1000 * timeout_s)):
                    raise self.place.absent()
                answer: dict[str, Any] = msgpack.unpackb(self._socket.recv())
            except BaseException:  # or the command would reach some later graph
                self._socket.close()
                self._connect()
                raise
        if "error" in answer:
            raise UserError(answer["error"])
        return answer

    def close(self) -> None:
        with self._turn:
            self._socket.close()


def request(
    port: int, command: str, timeout_s: float = _ANSWER_WITHIN_S, /, **arguments: Any
) -> dict[str, Any]:
    """Send a command to the graph that publishes on `port`, and return its answer."""
    with zmq.Context() as context, closing(Commands(context, Place(port))) as commands:
        return commands.ask(command, arguments, timeout_s)
