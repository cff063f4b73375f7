"""Publish a recording as if it were happening now."""

import heapq
import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from itertools import chain, repeat
from pathlib import Path
from threading import Event, Lock
from typing import Any

import zmq
from msgspec import msgpack

from gazeflow.engine.control import Control
from gazeflow.engine.outlet import bind_public
from gazeflow.errors import UserError
from gazeflow.recording.folder import Message, read_manifest, read_messages, topics
from gazeflow.wire import address

HEAD_START_S = 0.5  # for subscribers that are waiting to connect
TIMES = ("t", "start", "end")


class Replay:
    def __init__(self, folder: Path) -> None:
        read_manifest(folder)
        self._folder, self._stopping = folder, Event()
        # The recorded status tells of processes that are gone. Of one frame, gaze comes first.
        self._topics = sorted(set(topics(folder)) - {"status"}, key=lambda t: (t != "gaze", t))

    def stop(self) -> None:
        self._stopping.set()

    def run(self, port: int, on_notice: Callable[[str], None]) -> None:
        with zmq.Context() as context, ExitStack() as stack:
            socket, sending = stack.enter_context(bind_public(context, port)), Lock()

            def send(topic: str, message: Message) -> None:
                with sending:  # markers come from the control socket's thread
                    socket.send_multipart([topic.encode(), msgpack.encode(message)])

            control = stack.enter_context(closing(Control(port, _refuse, send)))
            messages = self._shifted()
            if (first := next(messages, None)) is None:
                raise UserError(f"{self._folder} holds no messages to replay.")
            control.open()
            on_notice(f"Replaying on {address(port)}. Ctrl-C stops.")
            status_t, frames, before = first[1]["t"] + 1, 0, 0
            for topic, message in chain([first], messages):
                while status_t < message["t"] and self._wait_until(status_t):
                    send("status", _status(frames, frames - before, running=True))
                    status_t, before = status_t + 1, frames
                if not self._wait_until(message["t"]):
                    break
                send(topic, message)
                frames += topic in ("gaze", "pupil")
            send("status", _status(frames, 0, running=False))

    def _wait_until(self, t: float) -> bool:
        while (early_s := t - time.perf_counter()) > 0 and not self._stopping.is_set():
            time.sleep(early_s)
        return not self._stopping.is_set()

    def _shifted(self) -> Iterator[tuple[str, Message]]:
        """Yield all messages in order, with their times moved to the present."""
        tables = [zip(repeat(t), read_messages(self._folder, t)) for t in self._topics]
        shift_s = None
        for topic, message in heapq.merge(*tables, key=lambda pair: pair[1]["t"]):
            shift_s = shift_s or time.perf_counter() + HEAD_START_S - message["t"]
            moved = {k: message[k] + shift_s for k in TIMES if isinstance(message.get(k), float)}
            yield topic, message | moved


def _refuse(command: str, _arguments: Message) -> Message:
    raise UserError(f"A replay takes `clock` and `marker`, but not '{command:.80}'.")


def _status(frames: int, rate_hz: float, *, running: bool) -> dict[str, Any]:
    node = {"type": "replay", "pid": os.getpid(), "rate_hz": float(rate_hz), "frames": frames}
    idle = {
        "inputs": list[str](),
        "on_demand": False,
        "drops": 0,
        "restarts": 0,
        "work_ms": None,
        "latency_ms": None,
        "info": dict[str, str](),
    }
    return {
        "t": time.perf_counter(),
        "running": running,
        "error": None,
        "nodes": {"replay": node | idle},
    }
