"""Start `gazeflow run` from another program."""

import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress

from gazeflow import wire
from gazeflow.errors import UserError

COMMAND = (sys.executable, "-P", "-m", "gazeflow")
_POLL_S = 0.2


def options(
    settings: Sequence[str],
    source: object,
    profile: object = None,
    no_profile: bool = False,
    model: object = None,
) -> list[str]:
    """Return these options as `gazeflow run` takes them."""
    given = {"source": source, "profile": profile, "model": model}
    options = [f"--{key}={value}" for key, value in given.items() if value is not None]
    return [*options, *["--no-profile"] * no_profile, *(f"--set={each}" for each in settings)]


def failure(stderr: bytes, unexplained: str = "The graph has ended.") -> UserError:
    """Return the message with which a command failed."""
    _, failed, cause = f"\n{stderr.decode(errors='replace')}".rpartition("\nError: ")
    return UserError(cause.strip() if failed else unexplained)


def answers(port: int) -> bool:
    """Whether a graph runs on this port."""
    with suppress(UserError):
        return bool(wire.request(port, "clock", _POLL_S))
    return False


class Launch:
    """A graph that runs until it is closed, or until this process ends in any way."""

    def __init__(self, graph: str, port: int, options: Sequence[str] = ()) -> None:
        self.port = port
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115, see `close`
        command = [*COMMAND, "run", *options, f"--port={port}", "--tethered", "--", graph]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=self._log)

    def wait_until_ready(self) -> None:
        while not answers(self.port):
            if self.process.poll() is not None:
                raise self.failure()

    def failure(self) -> UserError:
        self._log.seek(0)
        return failure(self._log.read())

    def stop(self) -> None:
        assert self.process.stdin
        self.process.stdin.close()

    def close(self) -> None:
        self.stop()
        self.process.wait()
        self._log.close()
