"""The control socket: take commands from other programs, and bring them to the nodes."""

import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Lock, Semaphore, Thread
from typing import Annotated, Any

import zmq
from msgspec import DecodeError, Meta, Struct, ValidationError, convert, msgpack

from gazeflow.engine.child import Child
from gazeflow.engine.outlet import bind_public
from gazeflow.errors import UserError, explain, suggest
from gazeflow.wire import control_port

MAX_REQUEST_BYTES = 1 << 20
MAX_PENDING = 32
ANSWER_WITHIN_S = 60.0
MAX_MARKER_CHARACTERS = 1000
MAX_MARKER_SKEW_S = 3600  # further from now, its time is on some other clock

Handler = Callable[[str, dict[str, Any]], dict[str, Any]]
Publish = Callable[[str, dict[str, Any]], None]


class _Marker(Struct, forbid_unknown_fields=True):
    text: Annotated[str, Meta(min_length=1, max_length=MAX_MARKER_CHARACTERS)]
    t: float | None = None


def call_nodes(
    children: Mapping[str, Child], command: str, arguments: dict[str, Any]
) -> dict[str, Any]:
    """Give a command to each node that has it, and merge their answers."""
    takers = [child for child in children.values() if command in child.spec.commands]
    if not takers:
        known = {name for child in children.values() for name in child.spec.commands}
        known |= {"clock", "marker"}
        raise UserError(f"This graph has no command '{command:.80}'. {suggest(command, known)}")
    answers = [child.call(command, arguments) for child in takers]
    try:
        return {k: v for answer in answers for k, v in answer.result(ANSWER_WITHIN_S).items()}
    except TimeoutError:
        raise UserError(f"'{command}' got no answer within {ANSWER_WITHIN_S:.0f} s.") from None


class Control:
    """Binds at once, and answers from `open` on. A slow command holds up no other."""

    def __init__(self, port: int, handle: Handler, publish: Publish) -> None:
        self._handle, self._publish, self._context = handle, publish, zmq.Context()
        try:
            self._router = bind_public(
                self._context, control_port(port), zmq.ROUTER, MAX_REQUEST_BYTES
            )
        except UserError:
            self._context.term()
            raise
        self._answers, self._chute = self._context.socket(zmq.PULL), self._context.socket(zmq.PUSH)
        self._answers.bind("inproc://answers")
        self._chute.connect("inproc://answers")
        self._sending, self._room = Lock(), Semaphore(MAX_PENDING)
        self._pool = ThreadPoolExecutor(MAX_PENDING)
        self._thread = Thread(target=self._serve, daemon=True)

    def open(self) -> None:
        self._thread.start()

    def _serve(self) -> None:
        while True:
            readable, _, _ = zmq.select([self._router, self._answers], [], [])
            if self._answers in readable:
                if (frames := self._answers.recv_multipart()) == [b""]:
                    return
                self._router.send_multipart(frames)
            if self._router in readable:
                *route, body = self._router.recv_multipart()
                if answer := self._take(route, body):
                    self._router.send_multipart([*route, msgpack.encode(answer)])

    def _take(self, route: list[bytes], body: bytes) -> dict[str, Any] | None:
        """Return the answer, if it can be given at once."""
        arguments: dict[str, Any] = {}
        with suppress(DecodeError, RecursionError, UnicodeError):
            arguments = msgpack.decode(body, type=dict[str, Any])
        if not isinstance(command := arguments.pop("command", None), str):
            return {"error": "A request is a msgpack map, with a `command` and its arguments."}
        if command == "clock":
            return {"t": time.perf_counter()}
        if command == "marker":  # at once, so that markers keep their order
            return self._mark(arguments)
        if not self._room.acquire(blocking=False):
            return {"error": f"{MAX_PENDING} commands are waiting already. Try again later."}
        self._pool.submit(self._answer, route, command, arguments)
        return None

    def _mark(self, arguments: dict[str, Any]) -> dict[str, Any]:
        now_s = time.perf_counter()
        try:
            marker = convert(arguments, _Marker)
        except ValidationError as error:
            return {"error": f"A marker takes `text`, and may take `t`. {error!s:.200}."}
        t = now_s if marker.t is None else marker.t
        if not abs(t - now_s) <= MAX_MARKER_SKEW_S:
            return {"error": f"A marker's `t` is on the graph's clock, which reads {now_s:.0f}."}
        self._publish("marker", {"t": t, "text": marker.text})
        return {"t": t}

    def _answer(self, route: list[bytes], command: str, arguments: dict[str, Any]) -> None:
        try:
            answer = self._handle(command, arguments)
        except Exception as error:
            answer = {"error": explain(error)}
        self._room.release()
        self._send([*route, msgpack.encode(answer)])

    def _send(self, frames: list[bytes]) -> None:
        with self._sending:
            if not self._chute.closed:
                self._chute.send_multipart(frames)

    def close(self) -> None:
        if self._thread.is_alive():
            self._send([b""])
            self._thread.join()
        self._pool.shutdown(wait=False)
        with self._sending:
            self._context.destroy()
