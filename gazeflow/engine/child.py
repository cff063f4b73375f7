"""The supervisor's hold on one node's process."""

import subprocess
import sys
import time
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread

from gazeflow.engine import control, memory
from gazeflow.engine.node import Facts

# A child that is ready (no code) or has ended (its exit code). No child: a request to stop.
Events = SimpleQueue[tuple["Child | None", int | None]]


class Child:
    def __init__(self, job: control.Job, events: Events) -> None:
        self.job, self._events = job, events
        self.info: Facts = {}
        self.restarts_s: list[float] = []
        self._start()

    def _start(self) -> None:
        self.ready = False
        self.failure: control.Failed | None = None
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "gazeflow.engine.worker", self.job.name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=memory.descriptors(self.job.memory),
            # Ctrl-C reaches the supervisor alone, which then stops the nodes in order.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._listener = Thread(target=self._listen, daemon=True)
        self._listener.start()
        self.tell(self.job)

    def _listen(self) -> None:
        assert self.process.stdout
        with self.process.stdout as reports:
            for report in control.receive(reports):
                match report:
                    case control.Ready():
                        self.ready = True
                        self._events.put((self, None))
                    case control.Info(facts):
                        self.info = self.info | facts
                    case control.Failed():
                        self.failure = report
        self._events.put((self, self.process.wait()))

    def tell(self, order: control.Message) -> None:
        assert self.process.stdin
        control.send(self.process.stdin, order)

    def restart(self) -> None:
        self.restarts_s.append(time.perf_counter())
        self.stop()
        self._start()

    def stop(self) -> None:
        if self.ready:
            self.tell(control.Stop())
            self._listener.join(control.GRACE_S)
        self.process.kill()
        self.process.wait()
        assert self.process.stdin
        with suppress(OSError):
            self.process.stdin.close()
