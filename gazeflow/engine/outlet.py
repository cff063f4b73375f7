"""The public socket. Nodes push to it, so it outlives them and no subscriber can slow them."""

import errno
from threading import Lock, Thread
from typing import Any

import zmq
from msgspec import msgpack

from gazeflow.errors import UserError
from gazeflow.wire import address

_QUEUE_LIMIT = 1000  # messages kept for each subscriber that does not read


def bind_public(
    context: "zmq.Context[Any]", port: int, kind: int = zmq.PUB, max_bytes: int = 4096
) -> "zmq.Socket[bytes]":
    socket: zmq.Socket[bytes] = context.socket(kind)
    socket.sndhwm, socket.linger, socket.maxmsgsize = _QUEUE_LIMIT, 1000, max_bytes
    socket.rcvhwm = 64
    # This turns off ZeroMQ's oldest protocol, for which a web page's POST can pass.
    socket.zap_domain = b"gazeflow"
    try:
        socket.bind(address(port))
    except zmq.ZMQError as error:
        socket.close()
        if error.errno == zmq.EADDRINUSE:
            cause = f"Port {port} is in use, perhaps by another gazeflow. Stop that program, or"
        else:
            cause = f"Cannot open port {port} ({zmq.strerror(error.errno or errno.EIO)}):"
        raise UserError(f"{cause} choose another port with --port.") from error
    return socket


class Outlet:
    def __init__(self, port: int, intake_address: str) -> None:
        self._context = zmq.Context()
        try:
            self._public = bind_public(self._context, port)
        except UserError:
            self._context.term()
            raise
        self._intake, self._own = self._context.socket(zmq.PULL), self._context.socket(zmq.PUSH)
        self._intake.bind(intake_address)
        self._own.connect(intake_address)
        self._publishing = Lock()  # markers come from the control socket's thread
        self._helm, self._rudder = self._context.socket(zmq.PAIR), self._context.socket(zmq.PAIR)
        self._rudder.bind("inproc://steer")
        self._helm.connect("inproc://steer")
        # libzmq forwards without the GIL, so nothing else in this process can delay a message.
        sockets = self._intake, self._public, None, self._rudder
        self._thread = Thread(target=zmq.proxy_steerable, args=sockets, daemon=True)
        self._thread.start()

    def publish(self, topic: str, message: dict[str, Any]) -> None:
        with self._publishing:
            self._own.send_multipart([topic.encode(), msgpack.encode(message)])

    def close(self) -> None:
        self._helm.send(b"TERMINATE")
        self._thread.join()
        while self._intake.poll(50):
            self._public.send_multipart(self._intake.recv_multipart())
        self._own.linger = 0
        self._context.destroy()
