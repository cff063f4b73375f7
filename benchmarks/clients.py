"""What other programs pay: the time to connect, each interface's latency, and a crowd's effect."""

import json
import subprocess
import sys
import time
from contextlib import ExitStack
from importlib.resources import files
from statistics import median

import click
import psutil
import zmq
from rich.console import Console

import gazeflow
from gazeflow import wire
from gazeflow.cli._display import table
from gazeflow.launch import COMMAND

CLIP = files("gazeflow.graphs") / "demo" / "clip.mp4"
CONNECT = """
import sys, time
began_s = time.perf_counter()
import gazeflow
with gazeflow.connect(port=int(sys.argv[1])) as tracker:
    took_s = time.perf_counter() - began_s
    print(1000 * took_s, 1000 * abs(tracker.sync()[0]))
"""
PORTS = {"opengaze": ["--set=opengaze.port=0"], "lsl": [], "websocket": ["--set=websocket.port=0"]}
main = click.Group(help=__doc__)


def started(graph: str = "webcam", *topics: str) -> gazeflow.Tracker:
    return gazeflow.start(graph, *topics, source=CLIP, port=wire.spare_port())


@main.command()
def connect():
    """Import and connect, in 20 fresh processes. On one machine the true clock offset is zero."""
    with started() as tracker:
        command = [sys.executable, "-Pc", CONNECT, str(tracker.port)]
        rows = [map(float, subprocess.check_output(command).split()) for _ in range(20)]
    for name, ms in zip(
        ("import and connect", "clock error"), zip(*rows, strict=True), strict=True
    ):
        print(f"{name}: median {median(ms):.3f} ms, worst {max(ms):.3f} ms")


@main.command()
def latency():
    """`gazeflow bench` on the plain graph, and on each bridge's."""
    rows = []
    for graph, options in {"webcam": ["--client"], **PORTS}.items():
        bench = ["bench", graph, f"--source={CLIP}", "--json", *options]
        figures = json.loads(subprocess.check_output([*COMMAND, *bench]))
        through = figures["interfaces"][name := graph if graph in PORTS else "client"]
        added_ms, plain_ms = through["added_ms"], figures["latency_ms"]["median"]
        rows.append((name, through["frames"], plain_ms, added_ms["median"], added_ms["p95"]))
    Console().print(table(("", "frames", "ZeroMQ ms", "added ms", "added ms, p95"), rows))


@main.command()
def lsl():
    """How far the stamps that an inlet reads lie from the capture times."""
    import pylsl

    from gazeflow.bridges.lsl_fence import READER_CONFIG

    pylsl.set_config_content(READER_CONFIG)
    with started("lsl", "gaze") as tracker:
        [stream] = pylsl.resolve_bypred(f"type='Gaze' and contains(source_id,'-{tracker.port}')")
        inlet = pylsl.StreamInlet(stream, processing_flags=pylsl.proc_clocksync)
        samples = [inlet.pull_sample() for _ in range(200)]
        ahead_s = max(pylsl.local_clock() - time.perf_counter() for _ in range(100))
        inlet.close_stream()
        captured_s = {gaze.frame: gaze.t for gaze in tracker.pending()}
    errors_s = [abs(stamp_s - ahead_s - captured_s[values[-1]]) for values, stamp_s in samples[:-1]]
    print(f"worst of {len(errors_s)} samples: {1000 * max(errors_s):.4f} ms")


@main.command()
def crowd():
    """48 readers, one that never reads, and one that reconnects on every frame.

    Twenty markers of 3 kB a frame soon fill the deaf one's queues.
    """
    with started() as tracker, zmq.Context() as context, ExitStack() as stack:
        place, [graph] = wire.Place(tracker.port), psutil.Process().children()
        _deaf, *readers = [
            stack.enter_context(place.subscribe(context, [""], 5)) for _ in range(49)
        ]
        heard, sent, memory_mb = [set() for _ in readers], set(), []
        joined_t = tracker.now() + 0.1
        for gaze in tracker:
            if gaze.t > joined_t:
                place.subscribe(context, [""], 1).close()
                sent |= {gaze.t, *(tracker.mark("☃" * 1000) for _ in range(20))}
                memory_mb.append(graph.memory_info().rss / 1e6)
            if done := len(memory_mb) == 350:
                time.sleep(0.2)
            for reader, times_s in zip(readers, heard, strict=True):
                while reader.poll(0):
                    times_s.add(wire.receive(reader)[1]["t"])
            if done:
                break
    print(f"lost: {sum(len(sent - times_s) for times_s in heard)} of 48 × {len(sent)} messages")
    print("publisher's MB every 50 frames:", *(f"{mb:.1f}" for mb in memory_mb[49::50]))


if __name__ == "__main__":
    main()
