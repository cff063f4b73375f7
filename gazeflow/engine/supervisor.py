"""Start a process for each node, restart those that die or freeze, and leave nothing behind."""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

import zmq

from gazeflow.engine import board, memory, orders
from gazeflow.engine.child import Child, Events
from gazeflow.engine.control import Control, call_nodes
from gazeflow.engine.graph import Graph
from gazeflow.engine.outlet import Outlet
from gazeflow.engine.stage import fetch_files
from gazeflow.engine.status import Meter
from gazeflow.engine.watchdog import LOOK_EVERY_S, Watchdog
from gazeflow.errors import UserError
from gazeflow.wire import address, free_ports

MAX_RESTARTS = 5
RESTART_WINDOW_S = 60.0
STATUS_EVERY_S = 1.0
_MAX_SOCKET_PATH = 100

Status = dict[str, Any]


class Supervisor:
    def __init__(
        self,
        graph: Graph,
        on_status: Callable[[Status], None] = lambda status: None,
        on_notice: Callable[[str], None] = lambda text: None,
    ) -> None:
        self._graph, self._on_status, self._on_notice = graph, on_status, on_notice
        self._events: Events = SimpleQueue()
        self._children: dict[str, Child] = {}
        self._running = False

    def stop(self) -> None:
        """End the run in good order. Any thread or signal handler may call this."""
        self._events.put((None, None))

    def run(self) -> Status | None:
        """Run until the source ends or `stop` is called. Return the last status, if it began."""
        graph, failure = self._graph, None
        with ExitStack() as stack:
            folder = stack.enter_context(
                tempfile.TemporaryDirectory(prefix="gazeflow-", ignore_cleanup_errors=True)
            )
            intake, *inboxes = _addresses(folder, len(graph.nodes) + 1)
            outlet = stack.enter_context(closing(Outlet(graph.port, intake)))
            self._control = Control(graph.port, partial(call_nodes, self._children), outlet.publish)
            with ExitStack() as nodes, closing(self._control):
                nodes.callback(self._stop_nodes)
                fetch_files(graph.nodes.values())
                handle = memory.create(board.size_bytes(graph))
                for descriptor in memory.descriptors(handle):
                    stack.callback(os.close, descriptor)
                self._board = board.Board(graph, handle)
                self._meter, self._watchdog = Meter(self._board), Watchdog(graph, self._board)
                by_name = dict(zip(graph.nodes, inboxes, strict=True))
                for name, spec in graph.nodes.items():
                    job = orders.Job(name, graph, handle, by_name, intake, folder)
                    self._children[name] = Child(job, self._events)
                    self._board.nodes[name].resting = spec.on_demand
                    self._board.nodes[name].absent = True
                for child in self._standing():
                    child.start()
                try:
                    self._watch(outlet)
                except UserError as error:
                    failure = str(error)
            for child in self._standing():
                if child.ready and child.failure:  # on the last frames, or as it closed
                    failure = failure or f"Node '{child.job.name}' failed: {child.failure.message}"
            status = self._publish_status(outlet, False, failure) if self._running else None
        if failure:
            raise UserError(failure)
        return status

    def _standing(self) -> list[Child]:
        return [child for child in self._children.values() if not child.spec.on_demand]

    def _stop_nodes(self) -> None:
        path = self._graph.path  # these go first, so that a recorder hears their last words
        for name in sorted(self._children, key=lambda name: name not in path):
            self._children[name].stop()

    def _watch(self, outlet: Outlet) -> None:
        due_s, looks = time.perf_counter() + LOOK_EVERY_S, 0
        while True:
            try:
                child, exit_code = self._events.get(timeout=max(due_s - time.perf_counter(), 0))
            except Empty:
                due_s, looks = time.perf_counter() + LOOK_EVERY_S, looks + 1
                self._kill_frozen()
                if self._running and looks % round(STATUS_EVERY_S / LOOK_EVERY_S) == 0:
                    self._on_status(self._publish_status(outlet, running=True))
                continue
            if child is None or (exit_code == 0 and child.job.name == self._graph.source):
                return
            if exit_code is None:
                self._start_source(child)
            else:
                self._restart(child, exit_code)

    def _kill_frozen(self) -> None:
        for name, child in self._children.items():
            if child.process and (how := self._watchdog.look(name, child.frozen_after_s)):
                child.kill(f"it froze, {how}")

    def _start_source(self, now_ready: Child) -> None:
        source = self._children[self._graph.source]
        if self._running:
            now_ready.tell(orders.Go())
        elif all(child.ready for child in self._standing()):
            self._running = True
            self._meter.start()
            source.tell(orders.Go())
            self._control.open()
            self._on_notice(f"Publishing on {address(self._graph.port)}. Ctrl-C stops.")

    def _restart(self, child: Child, exit_code: int) -> None:
        name, failure, now_s = child.job.name, child.failure, time.perf_counter()
        cause = failure.message if failure else f"its process ended with code {exit_code}"
        row = self._board.nodes[name]
        row.absent, row.commanded = True, False
        self._watchdog.forget(name)
        if child.spec.on_demand:  # its next command starts it anew
            row.resting = True
            self._on_notice(f"Node '{name}' has stopped: {cause}")
            child.stop()
            return
        # What a restarted node needs may be held a little longer, such as a port.
        if failure and failure.by_user and (child.ready or not self._running):
            raise UserError(cause)
        if not self._running:
            raise UserError(f"Node '{name}' could not start: {cause}")
        if sum(now_s - at_s < RESTART_WINDOW_S for at_s in child.restarts_s) >= MAX_RESTARTS:
            raise UserError(f"Node '{name}' keeps failing: {cause}")
        self._on_notice(f"Restarting node '{name}': {cause}")
        child.restart()

    def _publish_status(self, outlet: Outlet, running: bool, error: str | None = None) -> Status:
        nodes = {
            name: {
                "type": self._graph.nodes[name].type,
                "inputs": sorted({port.node for port in child.spec.inputs.values()}),
                "on_demand": child.spec.on_demand,
                "pid": child.pid,
                **self._meter.read(name),
                "restarts": len(child.restarts_s),
                "info": dict(child.info),
            }
            for name, child in self._children.items()
            if child.pid
        }
        status = {"t": time.perf_counter(), "running": running, "error": error, "nodes": nodes}
        outlet.publish("status", status)
        return status


def _addresses(folder: str, count: int) -> list[str]:
    """Prefer sockets in a private folder, which other users cannot reach."""
    if zmq.has("ipc") and sys.platform != "win32" and len(os.fsencode(folder)) < _MAX_SOCKET_PATH:
        return [f"ipc://{folder}/{number}" for number in range(count)]
    return [address(port) for port in free_ports(count)]
