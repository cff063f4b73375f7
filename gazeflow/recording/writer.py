"""Write a recording so that it is whole at every moment."""

import csv
import io
import math
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from threading import Event, Thread
from typing import Any

from gazeflow import wire
from gazeflow.errors import UserError
from gazeflow.recording.folder import EXTRA, Message, column_names, table_path, to_cell
from gazeflow.storage import append_whole

SYNC_EVERY_S = 0.5
GATHER_S = 0.2  # waking for each message would vie with the nodes for a core in every frame
QUIET_MS = 200  # after this long without a message, none is still on its way
MAX_HELD_ROWS = 500_000  # while the disk is full: two hours of the webcam graph
_FLUSH_EVERY_ROWS = 200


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
    """A file that grows. Each entry reaches the system at once, and a full disk tears none."""

    def __init__(self, path: Path, whole_bytes: int) -> None:
        """What lies past `whole_bytes` was torn by a kill."""
        self._file, self._synced_s = path.open("ab", buffering=0), time.monotonic()
        self.size_bytes = self._file.truncate(whole_bytes)

    def append(self, entry: bytes) -> None:
        due = time.monotonic() - self._synced_s > SYNC_EVERY_S
        append_whole(self._file, entry, sync=due)
        self.size_bytes += len(entry)
        if due:
            self._synced_s = time.monotonic()

    def close(self) -> None:
        self._file.close()


class Table:
    """Goes on with the file that is there. Rows are held until `flush` has written them."""

    def __init__(self, path: Path, names: Iterable[str]) -> None:
        self._path, self._names = path, list(names)
        self._journal: Journal | None = None
        self.held: deque[bytes] = deque()
        self._whole_bytes = 0
        if path.exists():
            with path.open("rb") as file:
                self._whole_bytes = sum(len(line) for line in file if line.endswith(b"\n"))
        if self._whole_bytes:
            self._names = column_names(path)
        else:
            self._add_row([*self._names, EXTRA])

    def add(self, message: Message) -> None:
        extra = {name: value for name, value in message.items() if name not in self._names}
        self._add_row([*map(message.get, self._names), extra or None])

    def _add_row(self, values: list[Any]) -> None:
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerow(map(to_cell, values))
        self.held.append(text.getvalue().encode(errors="backslashreplace"))

    def flush(self) -> None:
        self._journal = self._journal or Journal(self._path, self._whole_bytes)
        while self.held:
            self._journal.append(self.held[0])
            self.held.popleft()

    def close(self) -> None:
        with suppress(OSError):  # a last try
            self.flush()
        if self._journal:
            self._journal.close()


class Scribe:
    """Subscribes to a graph as any program may, so it hears every topic and none waits for it.

    `on_outcome` is given what keeps rows from the disk, or None once they are all on it.
    """

    def __init__(
        self, folder: Path, port: int, on_outcome: Callable[[Exception | None], None]
    ) -> None:
        self._folder, self._port, self._on_outcome = folder, port, on_outcome
        self._listening, self._stopping, self.hearing = Event(), Event(), Event()
        self._tables: dict[str, Table] = {}
        self._until_t = math.inf
        self._thread = Thread(target=self._serve, daemon=True)
        self._thread.start()
        self._listening.wait()

    def close(self) -> None:
        self._until_t = time.perf_counter()
        self._stopping.set()
        self._thread.join()

    def _serve(self) -> None:
        try:
            with wire.subscribe(self._port) as socket:
                self._listening.set()
                while (heard := socket.poll(QUIET_MS)) or not self._stopping.is_set():
                    if heard and not self._take(*wire.receive(socket)):
                        break
                    if not socket.poll(0):
                        self._flush()
                        self._stopping.wait(GATHER_S * bool(heard))
            self._flush()
        except Exception as error:
            self._on_outcome(error)
        finally:
            self._listening.set()
            for table in self._tables.values():
                table.close()

    def _take(self, topic: str, message: Message) -> bool:
        """Return False once the messages are from after the recording's end."""
        message.setdefault("t", time.perf_counter())
        self.hearing.set()
        if message["t"] > self._until_t and topic != "marker":
            return False
        if topic not in self._tables:
            self._tables[topic] = Table(table_path(self._folder, topic), message)
        self._tables[topic].add(message)
        if len(self._tables[topic].held) % _FLUSH_EVERY_ROWS == 0:  # they may come without pause
            self._flush()
        return True

    def _flush(self) -> None:
        try:
            for table in self._tables.values():
                table.flush()
        except OSError as error:
            if sum(len(table.held) for table in self._tables.values()) > MAX_HELD_ROWS:
                raise UserError(f"{error.strerror}, for too long") from error
            self._on_outcome(error)
        else:
            self._on_outcome(None)
