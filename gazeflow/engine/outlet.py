"""The public socket. Nodes push to it, so it outlives them and no subscriber can slow them."""

import errno
from threading import Lock, Thread
from typing import Any

import zmq
from msgspec import msgpack

from gazeflow.errors import UserError
from gazeflow.wire import LOOPBACK, address

# Naming one turns off ZeroMQ's oldest protocol, for which a web page's POST can pass.
DOMAIN = b"gazeflow"
_QUEUE_LIMIT = 1000  # messages kept for each subscriber that does not read


def bind_public(
    context: "zmq.Context[Any]",
    port: int,
    kind: int = zmq.PUB,
    max_bytes: int = 4096,
    host: str = LOOPBACK,
    secret_key: bytes | None = None,
) -> "zmq.Socket[bytes]":
    socket: zmq.Socket[bytes] = context.socket(kind)
    socket.sndhwm, socket.linger, socket.maxmsgsize = _QUEUE_LIMIT, 1000, max_bytes
    socket.rcvhwm = 64
    socket.zap_domain = DOMAIN
    if secret_key:
        socket.curve_secretkey, socket.curve_server = secret_key, True
    try:
        socket.bind(address(port, host))
    except zmq.ZMQError as error:
        socket.close()
        if error.errno in (zmq.EADDRNOTAVAIL, errno.ENODEV):
            raise UserError(f"{host} is not an address of this machine.") from error
        if error.errno == zmq.EADDRINUSE:
            cause = f"Port {port} is in use, perhaps by another gazeflow. Stop that program, or"
        else:
            cause = f"Cannot open port {port} ({zmq.strerror(error.errno or errno.EIO)}):"
        raise UserError(f"{cause} choose another port with --port.") from error
    return socket


class Proxy:
    """libzmq forwards without the GIL, so nothing else in this process can delay a message."""

    def __init__(self, front: "zmq.Socket[bytes]", back: "zmq.Socket[bytes]") -> None:
        self._front, self._back = front, back
        self._helm, self._rudder = front.context.socket(zmq.PAIR), front.context.socket(zmq.PAIR)
        self._rudder.bind(steering := f"inproc://steer-{id(self)}")
        self._helm.connect(steering)
        sockets = front, back, None, self._rudder
        self._thread = Thread(target=zmq.proxy_steerable, args=sockets, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._helm.send(b"TERMINATE")
        self._thread.join()
        while self._front.poll(50):
            self._back.send_multipart(self._front.recv_multipart())
        self._helm.close()
        self._rudder.close()


class Outlet:
    def __init__(self, port: int, intake_address: str) -> None:
        self._context = zmq.Context()
        try:
            self._public = bind_public(self._context, port)
        except UserError:
            self._context.term()
            raise
        self._intake, self._own = self._context.socket(zmq.PULL), self._context.socket(zmq.PUSH)
        self._intake.zap_domain = DOMAIN
        self._intake.bind(intake_address)
        self._own.connect(intake_address)
        self._publishing = Lock()  # markers come from the control socket's thread
        self._proxy = Proxy(self._intake, self._public)

    def publish(self, topic: str, message: dict[str, Any]) -> None:
        with self._publishing:
            self._own.send_multipart([topic.encode(), msgpack.encode(message)])

    def close(self) -> None:
        self._proxy.close()
        self._own.linger = 0
        self._context.destroy()
