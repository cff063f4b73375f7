"""Write a recording so that it is whole at every moment."""

import csv
import io
import math
import os
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing, suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from threading import Event, Thread
from typing import Any

from gazeflow import wire
from gazeflow.errors import UserError
from gazeflow.recording.folder import EXTRA, Message, table_path, to_cell

SYNC_EVERY_S = 0.5
GATHER_S = 0.2  # waking for each message would vie with the nodes for a core in every frame
QUIET_MS = 200  # after this long without a message, none is still on its way


def new_folder(parent: Path, moment: datetime) -> Path:
    """Make a folder that was not there, and that only its owner can read."""
    stamp = moment.strftime("%Y-%m-%d_%H-%M-%S")
    try:
        parent.mkdir(parents=True, exist_ok=True)
        for number in count(1):
            folder = parent / (stamp if number == 1 else f"{stamp}_{number}")
            with suppress(FileExistsError):
                folder.mkdir(0o700)
                break
    except OSError as error:
        raise UserError(f"Cannot record in {parent}: {error.strerror}.") from error
    return folder


class Journal:
    """A new file. Each entry reaches the system at once, and a full disk tears none."""

    def __init__(self, path: Path) -> None:
        self._file, self._synced_s = path.open("xb", buffering=0), time.monotonic()

    def append(self, entry: bytes) -> None:
        whole_bytes = self._file.tell()
        try:
            while entry:
                entry = entry[self._file.write(entry) :]
        except OSError:
            self._file.truncate(whole_bytes)
            raise
        if time.monotonic() - self._synced_s > SYNC_EVERY_S:
            os.fsync(self._file.fileno())
            self._synced_s = time.monotonic()

    def close(self) -> None:
        self._file.close()


class Table(Journal):
    def __init__(self, path: Path, names: Iterable[str]) -> None:
        super().__init__(path)
        self._names = list(names)
        self._add_row([*self._names, EXTRA])

    def add(self, message: Message) -> None:
        extra = {name: value for name, value in message.items() if name not in self._names}
        self._add_row([*map(message.get, self._names), extra or None])

    def _add_row(self, values: list[Any]) -> None:
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerow(map(to_cell, values))
        self.append(text.getvalue().encode(errors="backslashreplace"))


class Scribe:
    """Subscribes to a graph as any program may, so it hears every topic and none waits for it."""

    def __init__(self, folder: Path, port: int, on_error: Callable[[Exception], None]) -> None:
        self._folder, self._port, self._on_error = folder, port, on_error
        self._listening, self._stopping, self.hearing = Event(), Event(), Event()
        self._until_t = math.inf
        self._thread = Thread(target=self._serve, daemon=True)
        self._thread.start()
        self._listening.wait()

    def close(self) -> None:
        self._until_t = time.perf_counter()
        self._stopping.set()
        self._thread.join()

    def _serve(self) -> None:
        tables: dict[str, Table] = {}
        try:
            with wire.subscribe(self._port) as socket, ExitStack() as stack:
                self._listening.set()
                while (heard := socket.poll(QUIET_MS)) or not self._stopping.is_set():
                    if not heard:
                        continue
                    topic, message = wire.receive(socket)
                    message.setdefault("t", time.perf_counter())
                    self.hearing.set()
                    if message["t"] > self._until_t and topic != "marker":  # the graph goes on
                        break
                    if topic not in tables:
                        table = Table(table_path(self._folder, topic), message)
                        tables[topic] = stack.enter_context(closing(table))
                    tables[topic].add(message)
                    if not socket.poll(0):
                        self._stopping.wait(GATHER_S)
        except Exception as error:
            self._on_error(error)
        finally:
            self._listening.set()
