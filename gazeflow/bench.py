"""Measure a run from outside, as a subscriber sees it."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import psutil
import zmq

from gazeflow import wire
from gazeflow.errors import UserError
from gazeflow.launch import Launch
from gazeflow.probe import Probe

_EXIT_CHECK_MS = 300
_MEMORY_AFTER_STATUSES = (1, 10, 100, 1000)


@dataclass
class _Seen:
    topic: str
    times_s: list[tuple[float, float]] = field(default_factory=list)  # capture, arrival
    states: list[str | None] = field(default_factory=list)
    statuses: list[dict[str, Any]] = field(default_factory=list)
    cpu: list[tuple[float, int]] = field(default_factory=list)  # seconds, by this many frames
    memory_bytes: list[list[int]] = field(default_factory=list)


def measure(
    graph: str,
    options: Sequence[str],
    topic: str,
    limit_s: float,
    on_status: Callable[[dict[str, Any]], None] = lambda status: None,
    client: bool = False,
) -> dict[str, Any]:
    """Start a graph on a spare port, and follow a topic until it ends or time is up.

    If it has a bridge, or with `client`, a second reader tries each interface in turn.
    """
    seen, port = _Seen(topic), wire.spare_port()
    with wire.subscribe(port, [topic, "status"]) as socket:
        launched_s = time.perf_counter()
        with closing(Launch(graph, port, options)) as run, closing(Probe(port, client)) as probe:
            _follow(run, probe, socket, seen, limit_s, on_status)
            probed = probe.finish()
            if run.process.returncode:
                raise run.failure()
    if not seen.times_s:
        raise UserError(f"Nothing came on the topic '{topic}'.")
    interfaces = {name: _beside(seen, times_s) for name, times_s in probed.items()}
    return _figures(seen, launched_s) | {"interfaces": interfaces}


def _follow(
    run: Launch,
    probe: Probe,
    socket: Any,
    seen: _Seen,
    limit_s: float,
    on_status: Callable[[dict[str, Any]], None],
) -> None:
    socket.rcvtimeo = _EXIT_CHECK_MS
    # Reading a process's usage stalls it, so each reading waits for the pause after a frame.
    chores: deque[Callable[[], None]] = deque()
    while True:
        try:
            topic, message = wire.receive(socket)
        except zmq.Again:
            if run.process.poll() is None:
                continue
            return
        now_s = time.perf_counter()
        if topic == seen.topic:
            seen.times_s.append((message["t"], now_s))
            seen.states.append(message.get("state"))
            if chores:
                chores.popleft()()
        elif topic == "status":
            seen.statuses.append(message)
        if seen.times_s and now_s - seen.times_s[0][1] >= limit_s and not probe.busy:
            run.stop()
        if topic == "status" and message["running"]:
            pids = [run.process.pid, *(node["pid"] for node in message["nodes"].values())]
            chores.append(partial(_read_cpu, pids, seen))
            if len(seen.statuses) in _MEMORY_AFTER_STATUSES:
                seen.memory_bytes.append(sizes := list[int]())
                chores.extend(partial(_read_memory, pid, sizes) for pid in pids)
            if seen.topic == "gaze":
                probe.start(message)
            on_status(message)


def _read_cpu(pids: list[int], seen: _Seen) -> None:
    with suppress(psutil.Error):  # the run has just ended, or a node is restarting
        cpu_s = sum(sum(psutil.Process(pid).cpu_times()[:4]) for pid in pids)
        seen.cpu.append((cpu_s, len(seen.times_s)))


def _read_memory(pid: int, sizes_bytes: list[int]) -> None:
    with suppress(psutil.Error):
        info = psutil.Process(pid).memory_full_info()
        sizes_bytes.append(getattr(info, "pss", info.uss))


def _figures(seen: _Seen, launched_s: float) -> dict[str, Any]:
    captured_s, arrived_s = np.array(seen.times_s).T
    if not seen.statuses or len(captured_s) < 2:
        raise UserError("The run was too short to measure. Give it a second or more.")
    last = seen.statuses[-1]["nodes"]
    source = next(iter(last.values()))
    (cpu0_s, frames0), (cpu1_s, frames1) = (seen.cpu[0], seen.cpu[-1]) if seen.cpu else [(0, 0)] * 2

    at_start = len(seen.statuses[0]["nodes"])
    whole_bytes = [sum(sizes) for sizes in seen.memory_bytes if len(sizes) > at_start]

    def typical_ms(name: str, key: str) -> float | None:
        each = [status["nodes"][name][key] for status in seen.statuses]
        medians = [timings["median"] for timings in each if timings]
        return float(np.median(medians)) if medians else None

    return {
        "topic": seen.topic,
        "frames": len(captured_s),
        "drops": source["drops"],
        "drop_share": source["drops"] / (source["drops"] + source["frames"]),
        "face_share": 1 - seen.states.count("no_face") / len(seen.states)
        if any(seen.states)
        else None,
        "fps": float((len(captured_s) - 1) / (captured_s[-1] - captured_s[0])),
        "latency_ms": percentiles(1000 * (arrived_s - captured_s)),
        "first_sample_s": float(arrived_s[0] - launched_s),
        "cpu_ms_per_frame": 1000 * (cpu1_s - cpu0_s) / (frames1 - frames0)
        if frames1 > frames0
        else None,
        "memory_mb": max(whole_bytes) / 1e6 if whole_bytes else None,
        "nodes": {
            name: {
                "work_ms": typical_ms(name, "work_ms"),
                "latency_ms": typical_ms(name, "latency_ms"),
                "drops": node["drops"],
                "restarts": node["restarts"],
            }
            for name, node in last.items()
        },
    }


def _beside(seen: _Seen, times_s: list[tuple[float, float]]) -> dict[str, Any] | None:
    """Compare an interface's arrivals with those of the same frames at the plain subscriber."""
    if not times_s:
        return None
    captured_s, arrived_s = np.array(times_s).T
    plain_s = np.interp(captured_s, *np.array(seen.times_s).T)
    return {
        "frames": len(captured_s),
        "latency_ms": percentiles(1000 * (arrived_s - captured_s)),
        "added_ms": percentiles(1000 * (arrived_s - plain_s)),
    }


def percentiles(values: Any) -> dict[str, float]:
    figures = np.percentile(values, (50, 95, 99, 100)).tolist()
    return dict(zip(("median", "p95", "p99", "max"), figures, strict=True))
