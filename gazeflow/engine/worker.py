"""The process of one node."""

import gc
import os
import shutil
import sys
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from threading import Event, Lock, Thread
from typing import IO, Any

import zmq

from gazeflow.engine import node, orders
from gazeflow.engine.board import Board
from gazeflow.engine.codec import plain
from gazeflow.engine.entrance import admit_frames
from gazeflow.engine.join import Join
from gazeflow.engine.lanes import in_lane
from gazeflow.engine.outbox import QUEUE_LIMIT, Outbox
from gazeflow.engine.outlet import DOMAIN
from gazeflow.engine.stage import Stage
from gazeflow.engine.watchdog import PULSE_EVERY_S
from gazeflow.errors import UserError, explain
from gazeflow.stdio import set_aside


class Worker(node.Host):
    def __init__(self, job: orders.Job, reports: IO[bytes]) -> None:
        self._job, self._reports, self.port = job, reports, job.graph.port
        self.graph, self._spec = job.graph, job.graph.nodes[job.name]
        self.folder = Path(job.folder)
        self._board = Board(job.graph, job.memory)
        self._row = self._board.nodes[job.name]
        self._going, self._stopping, self._alarming = Event(), Event(), Lock()
        self._stage: Future[Stage] = Future()
        self._context = zmq.Context()
        with in_lane(job.graph, job.name):  # the first socket starts ZeroMQ's threads
            self._inbox, self._alarm = map(self._context.socket, (zmq.PULL, zmq.PUSH))
        self._inbox.rcvhwm, self._inbox.zap_domain = QUEUE_LIMIT, DOMAIN
        self._inbox.bind("inproc://alarm")
        self._alarm.connect("inproc://alarm")

    def report(self, facts: node.Facts) -> None:
        orders.send(self._reports, orders.Info(facts))

    def keep(self, params: dict[str, Any]) -> None:
        orders.send(self._reports, orders.Keep(params))

    def want_frames(self, wanted: bool) -> None:
        self._row.resting = not wanted and self._job.name not in self._job.graph.path

    def run(self, incoming: Iterator[Any]) -> None:
        job, board = self._job, self._board
        self._inbox.bind(job.inboxes[job.name])  # first, as `_obey` may have to remove its folder
        Thread(target=self._obey, args=(incoming,), daemon=True).start()
        Thread(target=self._pulse, daemon=True).start()
        self.want_frames(True)
        with closing(Stage(self._spec)) as stage:
            outbox = Outbox(job, board, self._context)
            self._row.absent = False
            join = Join(job, stage, board, outbox)
            gc.freeze()  # a full collection of what the imports made would hold up a frame
            self._stage.set_result(stage)
            frozen_after_s = float(getattr(stage.node, "frozen_after_s", 0))
            orders.send(self._reports, orders.Ready(os.getpid(), frozen_after_s))
            if stage.type.is_source:
                self._going.wait()
                admit_frames(job, stage, board, outbox, self._stopping)
            else:
                join.serve(self._inbox, self._stopping)
        with self._alarming:
            self._context.destroy()  # waits until what was sent has left

    def _pulse(self) -> None:
        while True:
            self._row.pulses += 1
            time.sleep(PULSE_EVERY_S)

    def _obey(self, incoming: Iterator[Any]) -> None:
        commands = ThreadPoolExecutor(1)
        for order in incoming:
            if isinstance(order, orders.Stop):
                break
            if isinstance(order, orders.Call):
                commands.submit(self._answer, order)
            else:
                self._going.set()
        else:  # the supervisor was killed, and cannot clear up
            shutil.rmtree(self._job.folder, ignore_errors=True)
        self._stopping.set()
        self._going.set()
        with self._alarming:
            if not self._alarm.closed:
                self._alarm.send(b"")
        time.sleep(orders.GRACE_S * self._stage.done())
        orders.kill_group(os.getpid())

    def _answer(self, call: orders.Call) -> None:
        with (stage := self._stage.result()).busy:
            self._row.commanded = True  # not before, or a command would excuse a frozen frame
            try:
                result = stage.command(call.command, call.arguments)
                answer = orders.Answer(call.number, {} if result is None else plain(result))
            except Exception as error:
                answer = orders.Answer(call.number, {}, explain(error))
            self._row.commanded = False
        orders.send(self._reports, answer)


def main(folder: str) -> int:
    reports = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a node may print
    incoming = orders.receive(os.fdopen(set_aside(0), "rb"))
    try:
        if job := next(incoming, None):
            node.host = worker = Worker(job, reports)
            worker.run(incoming)
        else:  # the supervisor was killed before it said a word
            shutil.rmtree(folder, ignore_errors=True)
    except Exception as error:
        orders.send(reports, orders.Failed(explain(error), isinstance(error, UserError)))
        return 1
    return 0


if __name__ == "__main__":
    code = main(sys.argv[1])
    with suppress(OSError):
        sys.stdout.flush()
    os._exit(code)  # threads may be blocked in a camera's driver, or on stdin
