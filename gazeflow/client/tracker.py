"""The connection to a graph. docs/client.md shows it in use."""

from __future__ import annotations

import math
import os
import time
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from typing import Any, Generic, Self, TypedDict, TypeVar, Unpack, overload

import zmq

from gazeflow import DEFAULT_PORT, clock, wire
from gazeflow.client.inbox import SLICE_S, Inbox
from gazeflow.client.types import Gaze, Message
from gazeflow.errors import UserError

M = TypeVar("M")
File = str | os.PathLike[str]
Points = Sequence[tuple[float, float]]

CALIBRATION_TARGETS = [(x, y) for x in (0.5, 0.05, 0.95) for y in (0.5, 0.05, 0.95)]
VALIDATION_TARGETS = [(0.4, 0.6), (0.2, 0.2), (0.8, 0.2), (0.8, 0.8), (0.2, 0.8)]
_SYNC_EVERY_S = 10.0  # two machines' clocks drift apart by up to a millisecond in this time


class Options(TypedDict, total=False):
    port: int
    host: str
    key: File | None
    timeout_s: float
    reconnect: bool
    backlog: int


class Tracker(Generic[M]):
    """Made by `connect` or `start`. Any thread may use it."""

    def __init__(
        self,
        topics: Sequence[str],
        *,
        port: int = DEFAULT_PORT,
        host: str = wire.LOOPBACK,
        key: File | None = None,
        timeout_s: float = 5.0,
        reconnect: bool = False,
        backlog: int = 1000,
    ) -> None:
        if backlog < 1 or not 0 < timeout_s < 1e6 or not all(isinstance(t, str) for t in topics):
            raise UserError("Topics are names, and `backlog` and `timeout_s` are above zero.")
        self.port, self._topics = port, topics or ["gaze"]
        self._timeout_s, self._reconnect = timeout_s, reconnect
        self._offset_s, self._synced_s = 0.0, -math.inf
        self._failure: Callable[[], UserError] = lambda: UserError(
            f"The graph on port {port} has fallen silent."
        )
        place = wire.Place.of(host, port, key)
        with ExitStack() as stack:
            context = stack.enter_context(zmq.Context())
            socket = place.subscribe(context, [*self._topics, "status"], timeout_s)
            self._inbox = stack.enter_context(closing(Inbox(socket, self._topics, backlog)))
            self._commands = stack.enter_context(closing(wire.Commands(context, place)))
            self._stack = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Also stops a graph that `start` started."""
        self._stack.close()

    @property
    def missed(self) -> int:
        """How many messages went unread, as `backlog` newer ones had come."""
        return self._inbox.missed

    def latest(self, topic: str | None = None) -> M | None:
        """Return the newest message of a topic (the first, by default), without waiting.

        It is None before any has come, while the graph is away, and once a sample has grown stale.
        """
        if topic and topic not in self._topics:
            raise UserError(f"Name '{topic}' among the topics when you connect.")
        self._inbox.fetch()
        newest: M | None = self._inbox.latest(topic or self._topics[0])
        return newest

    def pending(self) -> list[M]:
        """Return all unread messages, without waiting."""
        self._inbox.fetch()
        return list(iter(self._pop, None))

    def receive(self, timeout_s: float = math.inf) -> M:
        """Return the next message. Raise TimeoutError, or EOFError once the graph has ended."""
        waits = self._waits(timeout_s)
        while (message := self._pop()) is None:
            self._inbox.fetch(next(waits))
        return message

    async def receive_async(self, timeout_s: float = math.inf) -> M:
        """As `receive`. Cancelling it loses no message."""
        import asyncio

        waits = self._waits(timeout_s)
        while (message := self._pop()) is None:
            await asyncio.to_thread(self._inbox.fetch, next(waits))
        return message

    def __iter__(self) -> Iterator[M]:
        with suppress(EOFError):
            while True:
                yield self.receive()

    async def __aiter__(self) -> AsyncIterator[M]:
        with suppress(EOFError):
            while True:
                yield await self.receive_async()

    def _pop(self) -> M | None:
        try:
            message: M = self._inbox.queue.popleft()
        except IndexError:
            return None
        return message

    def _waits(self, timeout_s: float) -> Iterator[float]:
        """Yield how long to wait next, or raise why not to."""
        inbox, deadline_s = self._inbox, time.perf_counter() + timeout_s
        while True:
            if inbox.closed.is_set() or (inbox.ended and not self._reconnect):
                raise EOFError("The graph has ended, or the tracker is closed.")
            yield min(max(deadline_s - time.perf_counter(), 0), SLICE_S)
            if inbox.silent_s > self._timeout_s and not self._reconnect:
                raise self._failure()
            if time.perf_counter() >= deadline_s:
                raise TimeoutError(f"No message came within {timeout_s:g} s.")

    def request(self, command: str, /, **arguments: Any) -> dict[str, Any]:
        """Send any command of docs/wire.md, and return its answer."""
        self.now()  # tells within `timeout_s` whether the graph is there: a command may take long
        return self._commands.ask(command, arguments)

    def sync(self) -> tuple[float, float]:
        """Return how far the graph's clock is ahead of `time.perf_counter()`, and the doubt."""
        self._offset_s, doubt_s = clock.offset_s(
            lambda: self._commands.ask("clock", {}, self._timeout_s)["t"], tries=5
        )
        self._synced_s = time.perf_counter()
        return self._offset_s, doubt_s

    def now(self) -> float:
        """Return the time on the graph's clock, which is that of every `t`."""
        now_s = time.perf_counter()
        if now_s - self._synced_s > _SYNC_EVERY_S:
            self.sync()
        return now_s + self._offset_s

    def mark(self, text: str, t: float | None = None) -> float:
        """Publish a marker, stamped with the moment of this call or with `t`. Return its time."""
        t = self.now() if t is None else t
        self._commands.ask("marker", {"text": text, "t": t}, self._timeout_s)
        return t

    def start_recording(self, subject: str | None = None, condition: str | None = None) -> str:
        """Return the new folder, on the graph's machine. The graph needs a `record` node."""
        return str(self.request("record_start", subject=subject, condition=condition)["folder"])

    def stop_recording(self) -> str:
        """Return the folder, once it is whole."""
        return str(self.request("record_stop")["folder"])

    def calibrate(
        self,
        show: Callable[[float, float], object],
        screen_px: tuple[int, int],
        *,
        screen_mm: tuple[float, float] | None = None,
        output: File | None = None,
        targets: Points = CALIBRATION_TARGETS,
        target_s: float = 1.5,
    ) -> dict[str, Any]:
        """Calibrate on targets that `show(x, y)` draws, then save the profile and use it."""
        if output and self._commands.place.is_local:
            output = os.path.abspath(output)  # noqa: PTH100, as pathlib is slow to import
        size_px = [int(length) for length in screen_px]
        self.request("calibration_start", screen_px=size_px, screen_mm=screen_mm, output=output)
        self._present("calibration_dot", show, targets, target_s)
        self._present(
            "calibration_dot", show, self.request("calibration_review")["repeat"], target_s
        )
        return self.request("calibration_finish")

    def validate(
        self,
        show: Callable[[float, float], object],
        *,
        targets: Points = VALIDATION_TARGETS,
        target_s: float = 1.5,
    ) -> dict[str, Any]:
        """Return accuracy, precision and data loss at targets that `show(x, y)` draws."""
        self.request("validation_start")
        self._present("validation_dot", show, targets, target_s)
        return self.request("validation_finish")

    def _present(
        self, command: str, show: Callable[[float, float], object], targets: Points, target_s: float
    ) -> None:
        for x, y in targets:
            show(x, y)
            start_s = self.now()
            time.sleep(target_s)
            self.request(command, x=x, y=y, start=start_s, end=self.now())


@overload
def connect(**options: Unpack[Options]) -> Tracker[Gaze]: ...
@overload
def connect(topic: str, /, *topics: str, **options: Unpack[Options]) -> Tracker[Message]: ...
def connect(*topics: str, **options: Unpack[Options]) -> Tracker[Any]:
    """Connect to a running graph, and hear these topics: by default, `gaze`."""
    return Tracker(topics, **options)


def start(
    graph: File = "webcam",
    *topics: str,
    source: File | int | None = None,
    profile: File | None = None,
    model: File | None = None,
    settings: Mapping[str, object] = {},
    **options: Unpack[Options],
) -> Tracker[Any]:
    """Start a graph and connect to it. It stops when the tracker closes or this process ends."""
    import json

    from gazeflow import launch

    if launch.answers(port := options.get("port", DEFAULT_PORT)):
        raise UserError(f"A graph runs on port {port} already. Use `connect`, or another `port`.")
    pairs = [
        f"{name}={value if isinstance(value, str | os.PathLike) else json.dumps(value)}"
        for name, value in settings.items()
    ]
    with ExitStack() as stack:
        given = launch.options(pairs, source, profile, model=model)
        run = launch.Launch(os.fspath(graph), port, given)
        stack.callback(run.close)
        run.wait_until_ready()
        tracker = Tracker[Any](topics, **options)
        tracker._stack.enter_context(stack.pop_all())
        tracker._failure = run.failure
    return tracker
