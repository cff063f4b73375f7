"""Keep what a graph publishes until it is read, and count what had to go."""

import math
import time
from collections import deque
from collections.abc import Sequence
from threading import Event, Lock, Thread
from typing import Any

import zmq

from gazeflow import wire
from gazeflow.client.types import typed

SLICE_S = 0.1  # the longest wait without a look at Ctrl-C, or at `close`
_SWEEP_EVERY_S = 0.25
_STATUS_OVERDUE_S = 3.0
_SAMPLES, _STALE_AFTER_S = ("gaze", "head", "pupil"), 1.0


class Inbox:
    """Readers fetch for themselves, as a thread in between would have to wait for the GIL.

    A thread fetches only now and then, so that ZeroMQ never drops anything uncounted.
    """

    def __init__(self, socket: "zmq.Socket[bytes]", topics: Sequence[str], backlog: int) -> None:
        self._socket, self._topics = socket, topics
        self.queue: deque[Any] = deque(maxlen=backlog)
        self._newest: dict[str, tuple[Any, float]] = {}  # with the time at which each came
        self.missed = 0
        self._ended_t: float | None = None
        self._heard_s = math.inf  # a graph may take long to start
        self._fetching, self.closed = Lock(), Event()
        Thread(target=self._sweep, daemon=True).start()

    @property
    def ended(self) -> bool:
        return self._ended_t is not None

    @property
    def silent_s(self) -> float:
        """For how long the graph's next message has been overdue."""
        return max(time.perf_counter() - self._heard_s - _STATUS_OVERDUE_S, 0)

    def latest(self, topic: str) -> Any:
        message, heard_s = self._newest.get(topic, (None, 0.0))
        stale = topic in _SAMPLES and time.perf_counter() - heard_s > _STALE_AFTER_S
        return None if stale or self.ended or self.silent_s else message

    def fetch(self, wait_s: float = 0) -> None:
        """Take in all that has come. While the queue is empty, wait up to `wait_s`."""
        if not self._fetching.acquire(timeout=wait_s):
            return  # another thread is at it
        try:
            wait_ms = 0 if self.queue else math.ceil(1000 * wait_s)
            while not self.closed.is_set() and self._socket.poll(wait_ms):
                self._keep(*wire.receive(self._socket))
                wait_ms = 0
        finally:
            self._fetching.release()

    def _keep(self, topic: str, fields: dict[str, Any]) -> None:
        self._heard_s = time.perf_counter()
        if topic == "status":
            self._ended_t = None if fields["running"] else fields["t"]
        elif self._ended_t and fields["t"] > self._ended_t:  # from the next graph
            self._ended_t = None
        if topic in self._topics:  # ZeroMQ matches prefixes
            self.missed += len(self.queue) == self.queue.maxlen
            self.queue.append(message := typed(topic, fields))
            self._newest[topic] = message, self._heard_s

    def _sweep(self) -> None:
        while not self.closed.wait(_SWEEP_EVERY_S):
            self.fetch()

    def close(self) -> None:
        self.closed.set()
        with self._fetching:
            self._socket.close()
