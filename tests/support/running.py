"""Run gazeflow as its users do: in a process of its own."""

import subprocess
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median

import psutil

from gazeflow import wire
from gazeflow.launch import COMMAND

PATIENCE_S = 90
DEMO = Path(__file__).parents[2] / "graphs" / "demo"


def gazeflow(*arguments, check=True, **options):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, encoding="utf-8", **options
    )
    assert not (check and done.returncode), done.stderr
    return done


def refusal(*arguments, **options):
    """Return the one message with which a command fails."""
    done = gazeflow(*arguments, check=False, **options)
    assert done.returncode
    assert "Traceback" not in done.stderr
    [message] = [line for line in done.stderr.splitlines() if line.startswith("Error: ")]
    assert done.stderr.endswith(f"{message}\n")
    return message


def free_port():
    return wire.spare_port()


def wait_for(condition):
    deadline_s = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline_s
        time.sleep(0.02)
    return result


def ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


class Run:
    """A `gazeflow run`, and all that a subscriber has heard of it."""

    def __init__(self, process, socket, port, log):
        self.process, self.port = process, port
        self._socket, self._log = socket, log
        self.heard = defaultdict(list)

    @property
    def log(self):
        self._log.seek(0)
        return self._log.read()

    def _hear(self):
        if not self._socket.poll(200):
            return False
        topic, message = wire.receive(self._socket)
        self.heard[topic].append(message | {"arrived": time.perf_counter()})
        return True

    def next(self, topic, wanted=lambda message: True):
        """Return the first message still to be read that is wanted."""
        deadline_s, count = time.monotonic() + PATIENCE_S, len(self.heard[topic])
        while True:
            assert self._hear() or self.process.poll() is None, self.log
            assert time.monotonic() < deadline_s, self.log
            if len(self.heard[topic]) > count:
                count += 1
                if wanted(self.heard[topic][-1]):
                    return self.heard[topic][-1]

    def stop(self):
        """End the run in good order, which no signal does on Windows."""
        self.process.stdin.close()

    def ask(self, command, **arguments):
        return wire.request(self.port, command, **arguments)

    def node(self, name, wanted=lambda node: True):
        return self.next("status", lambda status: wanted(status["nodes"][name]))["nodes"][name]

    def to_end(self, code=0):
        while self.process.poll() is None:
            self._hear()
        while self._hear():
            pass
        assert self.process.returncode == code, self.log
        assert "Traceback" not in self.log
        return self.heard


def settled_gaze(run, x, y):
    """Have the rendered participant look at a point, and return where the gaze comes to rest."""
    landed_s = run.ask("look", x=x, y=y)["lands"]
    points = [run.next("gaze", lambda g: g["valid"] and g["t"] > landed_s + 0.5) for _ in range(7)]
    return tuple(median(point[axis] for point in points) for axis in "xy")


@contextmanager
def running(graph, *arguments, port=None, **options):
    port = port or free_port()
    command = [*COMMAND, "run", str(graph), "--tethered", "--port", str(port), *map(str, arguments)]
    with (
        wire.subscribe(port) as socket,
        tempfile.TemporaryFile("a+", encoding="utf-8") as log,
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=log, stderr=log, **options
        ) as process,
    ):
        yield Run(process, socket, port, log)


def address_of(run, node):
    """Return where a bridge serves."""
    return run.node(node)["info"]["address"]
