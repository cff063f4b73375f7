"""What the supervisor and a worker tell each other, over the worker's standard streams.

Pipes close when a process dies, however it dies, so each side always learns of the other's end.
"""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

from msgspec import Struct, msgpack

from gazeflow.engine.graph import Graph
from gazeflow.engine.memory import Handle
from gazeflow.engine.node import Facts

GRACE_S = 3.0  # for a worker to finish, once it is told to stop


class Job(Struct, tag=True):
    name: str
    graph: Graph
    memory: Handle
    inboxes: dict[str, str]  # each node's address
    outlet: str  # where published messages go
    folder: str  # private, for the sockets and the nodes' scratch files


class Go(Struct, tag=True):
    """Every node is ready."""


class Stop(Struct, tag=True):
    """Every node before this one has ended."""


class Call(Struct, tag=True):
    number: int
    command: str
    arguments: dict[str, Any]


class Answer(Struct, tag=True):
    number: int
    result: dict[str, Any]
    error: str | None = None


class Keep(Struct, tag=True):
    params: dict[str, Any]


class Ready(Struct, tag=True):
    pid: int  # on Windows, the supervisor knows only that of the environment's launcher
    frozen_after_s: float


class Info(Struct, tag=True):
    facts: Facts


class Failed(Struct, tag=True):
    message: str
    by_user: bool  # a restart cannot mend it


Message = Job | Go | Stop | Call | Answer | Keep | Ready | Info | Failed


def kill_group(pid: int) -> None:
    """End a worker, and any process that its node has started."""
    with suppress(OSError):
        if sys.platform == "win32":
            os.kill(pid, signal.SIGTERM)
        else:
            os.killpg(pid, signal.SIGKILL)


def send(pipe: IO[bytes], message: Message) -> None:
    data = msgpack.encode(message, enc_hook=str)  # a fact may be a path, say
    try:
        pipe.write(len(data).to_bytes(4) + data)
        pipe.flush()
    except (OSError, ValueError):
        pass  # the other side is gone, which its other pipe shows


def receive(pipe: IO[bytes]) -> Iterator[Any]:
    while (size := int.from_bytes(pipe.read(4))) and len(data := pipe.read(size)) == size:
        yield msgpack.decode(data, type=Message)
