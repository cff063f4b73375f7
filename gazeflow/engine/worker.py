"""The process of one node."""

import gc
import os
import shutil
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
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
from gazeflow.engine.stage import Stage
from gazeflow.errors import UserError, explain


class Worker(node.Host):
    def __init__(self, job: orders.Job, reports: IO[bytes]) -> None:
        self._job, self._reports, self.port = job, reports, job.graph.port
        self.graph, self._spec = job.graph, job.graph.nodes[job.name]
        self._board = Board(job.graph, job.memory)
        self._row = self._board.nodes[job.name]
        self._going, self._stopping, self._alarming = Event(), Event(), Lock()
        self._context = zmq.Context()
        with in_lane(job.graph, job.name):  # the first socket starts ZeroMQ's threads
            self._inbox, self._alarm = map(self._context.socket, (zmq.PULL, zmq.PUSH))
        self._inbox.rcvhwm = QUEUE_LIMIT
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
        self._inbox.bind(job.inboxes[job.name])
        self.want_frames(True)
        with closing(Stage(self._spec)) as stage:
            outbox = Outbox(job, board, self._context)
            join = Join(job, stage, board, outbox)
            gc.freeze()  # a full collection of what the imports made would hold up a frame
            Thread(target=self._obey, args=(incoming, stage), daemon=True).start()
            orders.send(self._reports, orders.Ready())
            if stage.type.is_source:
                self._going.wait()
                admit_frames(job, stage, board, outbox, self._stopping)
            else:
                join.serve(self._inbox, self._stopping)
        with self._alarming:
            self._context.destroy()  # waits until what was sent has left

    def _obey(self, incoming: Iterator[Any], stage: Stage) -> None:
        commands = ThreadPoolExecutor(1)
        for order in incoming:
            if isinstance(order, orders.Stop):
                break
            if isinstance(order, orders.Call):
                commands.submit(self._answer, order, stage)
            else:
                self._going.set()
        else:  # the supervisor was killed, and cannot clear up
            shutil.rmtree(self._job.folder, ignore_errors=True)
        self._stopping.set()
        self._going.set()
        with self._alarming:
            if not self._alarm.closed:
                self._alarm.send(b"")
        time.sleep(orders.GRACE_S)
        os._exit(0)

    def _answer(self, call: orders.Call, stage: Stage) -> None:
        try:
            result = stage.command(call.command, call.arguments)
            answer = orders.Answer(call.number, {} if result is None else plain(result))
        except Exception as error:
            answer = orders.Answer(call.number, {}, explain(error))
        orders.send(self._reports, answer)


def main() -> int:
    reports = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a node may print
    incoming = orders.receive(sys.stdin.buffer)
    try:
        if job := next(incoming, None):
            node.host = worker = Worker(job, reports)
            worker.run(incoming)
    except Exception as error:
        orders.send(reports, orders.Failed(explain(error), isinstance(error, UserError)))
        return 1
    return 0


if __name__ == "__main__":
    code = main()
    sys.stdout.flush()
    os._exit(code)  # threads may be blocked in a camera's driver, or on stdin
