"""The supervisor's hold on one node's process."""

import subprocess
import sys
import time
from concurrent.futures import Future
from contextlib import suppress
from itertools import count
from queue import SimpleQueue
from threading import RLock, Thread
from typing import Any

from gazeflow.engine import memory, orders
from gazeflow.engine.node import Facts
from gazeflow.errors import UserError

# A child that is ready (no code) or has ended (its exit code). No child: a request to stop.
Events = SimpleQueue[tuple["Child | None", int | None]]


class Child:
    def __init__(self, job: orders.Job, events: Events) -> None:
        self.job, self._events = job, events
        self.spec = job.graph.nodes[job.name]
        self.info: Facts = {}
        self.restarts_s: list[float] = []
        self.ready, self.pid, self.frozen_after_s = False, 0, 0.0
        self.failure: orders.Failed | None = None
        self.process: subprocess.Popen[bytes] | None = None
        self._calls: dict[int, Future[dict[str, Any]]] = {}
        self._numbers = count()
        self._lock = RLock()  # commands come from other threads

    def start(self) -> None:
        with self._lock:
            self.ready, self.failure, self._calls = False, None, {}
            self.process = subprocess.Popen(
                [
                    sys.executable,
                    "-P",
                    "-m",
                    "gazeflow.engine.worker",
                    self.job.folder,
                    self.job.name,
                ],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                pass_fds=memory.descriptors(self.job.memory),
                # Ctrl-C reaches the supervisor alone, which then stops the nodes in order.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
            self.pid = self.process.pid
            self._listener = Thread(target=self._listen, args=(self.process,), daemon=True)
            self._listener.start()
            self.tell(self.job)

    def _listen(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdout
        with process.stdout as reports:
            for report in orders.receive(reports):
                match report:
                    case orders.Ready(pid, frozen_after_s):
                        self.ready, self.pid, self.frozen_after_s = True, pid, frozen_after_s
                        self._events.put((self, None))
                    case orders.Info(facts):
                        self.info = self.info | facts
                    case orders.Keep(params):
                        self.spec.params.update(params)
                    case orders.Answer(number, result, None):
                        self._calls.pop(number).set_result(result)
                    case orders.Answer(number, _, error):
                        self._calls.pop(number).set_exception(UserError(error))
                    case orders.Failed():
                        self.failure = report
        self._events.put((self, process.wait()))

    def tell(self, order: orders.Message) -> None:
        if process := self.process:
            assert process.stdin
            orders.send(process.stdin, order)

    def call(self, command: str, arguments: dict[str, Any]) -> "Future[dict[str, Any]]":
        """Pass a command on. It starts a node that is `on_demand`."""
        answer: Future[dict[str, Any]] = Future()
        with self._lock:
            if not self.process:
                self.start()
            number = next(self._numbers)
            self._calls[number] = answer
        self.tell(orders.Call(number, command, arguments))
        return answer

    def kill(self, cause: str) -> None:
        """Its end then comes as an event, like any other."""
        if process := self.process:
            self.failure = orders.Failed(cause, by_user=False)
            orders.kill_group(process.pid)

    def restart(self) -> None:
        with self._lock:
            self.restarts_s.append(time.perf_counter())
            self.stop()
            self.start()

    def stop(self) -> None:
        with self._lock:
            if not (process := self.process):
                return
            if self.ready:
                # From a thread, as a frozen node's pipe may be full.
                Thread(target=self.tell, args=(orders.Stop(),), daemon=True).start()
                self._listener.join(orders.GRACE_S)
            orders.kill_group(process.pid)
            self._listener.join(orders.GRACE_S)
            assert process.stdin
            with suppress(OSError):
                process.stdin.close()
            self.process = None
            cause = self.failure.message if self.failure else f"Node '{self.job.name}' has ended."
            while self._calls:
                self._calls.popitem()[1].set_exception(UserError(cause))
