"""The process of one node."""

import gc
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from threading import Event, Lock, Thread
from typing import Any

import zmq

from gazeflow.engine import control, node
from gazeflow.engine.board import Board
from gazeflow.engine.entrance import admit_frames
from gazeflow.engine.join import Join
from gazeflow.engine.outbox import QUEUE_LIMIT, Outbox
from gazeflow.engine.stage import Stage
from gazeflow.errors import UserError, explain


def main() -> int:
    reports = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a node may print
    node.listeners.append(lambda facts: control.send(reports, control.Info(facts)))
    orders = control.receive(sys.stdin.buffer)
    try:
        if job := next(orders, None):
            _work(job, orders, lambda: control.send(reports, control.Ready()))
    except Exception as error:
        control.send(reports, control.Failed(explain(error), isinstance(error, UserError)))
        return 1
    return 0


def _work(job: control.Job, orders: Iterator[Any], ready: Callable[[], None]) -> None:
    board, context = Board(job.graph, job.memory), zmq.Context()
    going, stopping, alarming = Event(), Event(), Lock()

    def obey() -> None:
        for order in orders:
            if isinstance(order, control.Stop):
                break
            going.set()
        else:  # the supervisor was killed, and cannot clear up
            shutil.rmtree(job.folder, ignore_errors=True)
        stopping.set()
        going.set()
        with alarming:
            if not alarm.closed:
                alarm.send(b"")
        time.sleep(control.GRACE_S)
        os._exit(0)

    inbox, alarm = context.socket(zmq.PULL), context.socket(zmq.PUSH)
    inbox.rcvhwm = QUEUE_LIMIT
    inbox.bind("inproc://alarm")
    alarm.connect("inproc://alarm")
    with closing(Stage(job.graph.nodes[job.name])) as stage:
        inbox.bind(job.inboxes[job.name])
        outbox = Outbox(job, board, context)
        # After a restart, the frames that were under way are lost.
        row, sent = board.nodes[job.name], board.entrance.sent
        row.drops += sent - row.done
        row.done = sent
        outbox.give_up(sent)
        gc.freeze()  # a full collection of what the imports made would hold up a frame
        Thread(target=obey, daemon=True).start()
        ready()
        if stage.type.is_source:
            going.wait()
            admit_frames(job, stage, board, outbox, stopping)
        else:
            Join(job, stage, board, outbox).serve(inbox, stopping)
    with alarming:
        context.destroy()  # waits until what was sent has left


if __name__ == "__main__":
    code = main()
    sys.stdout.flush()
    os._exit(code)  # threads may be blocked in a camera's driver, or on stdin
