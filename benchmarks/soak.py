"""A long run with the page, the recorder and every bridge, each with a reader.

At its end, other work keeps every core busy for a minute. It needs the `test` extra and Chromium.
"""

import json
import multiprocessing
import shutil
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import click
import numpy as np
import psutil
from playwright.sync_api import sync_playwright
from rig import everything

from gazeflow import wire
from gazeflow.bench import percentiles
from gazeflow.probe import READERS
from gazeflow.recording.folder import read_messages


def read_for_ever(kind: str, address: str) -> None:
    deque(READERS[kind](address), maxlen=0)


def show_page(url: str) -> None:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(f"{url}#view=live")
        page.wait_for_event("close", timeout=0)


def spin() -> None:
    while True:
        pass


@contextmanager
def beside(work: Callable[..., None], *arguments: str) -> Iterator[None]:
    process = multiprocessing.get_context("spawn").Process(target=work, args=arguments)
    process.start()
    try:
        yield
        assert process.is_alive(), f"{work.__name__}{arguments} ended early"
    finally:
        process.kill()


def next_status(socket) -> dict:
    while (heard := wire.receive(socket))[0] != "status":
        pass
    return heard[1]["nodes"]


def stretch(socket, supervisor: int, length_s: float) -> dict:
    """Memory is read between stretches, as that stalls each process for a moment."""
    before, latencies_s, began = next_status(socket), [], psutil.cpu_times()
    nodes, until_s = before, time.perf_counter() + length_s
    while time.perf_counter() < until_s:
        topic, message = wire.receive(socket)
        if topic == "gaze":
            latencies_s.append(time.perf_counter() - message["t"])
        else:
            nodes = message["nodes"]
    pids = [supervisor, *(node["pid"] for node in nodes.values())]
    sizes = (psutil.Process(pid).memory_full_info() for pid in pids)
    return {
        **percentiles(1000 * np.array(latencies_s)),
        "memory_mb": sum(getattr(size, "pss", size.uss) for size in sizes) / 1e6,
        **{count: nodes["capture"][count] for count in ("frames", "drops")},
        "restarts": sum(node["restarts"] for node in nodes.values()),
        "browsers": nodes["page"]["info"].get("browsers"),
        "stolen_s": getattr(psutil.cpu_times(), "steal", 0) - getattr(began, "steal", 0),
    }


@click.command(help=__doc__)
@click.argument("clip")
@click.option("--profile", required=True)
@click.option("--minutes", default=60)
@click.option("--minute-s", default=59.0, help="Of each minute that is measured.")
def main(clip: str, profile: str, minutes: int, minute_s: float) -> None:
    with everything(clip, profile) as (run, _, folder), ExitStack() as stack:
        socket = stack.enter_context(wire.subscribe(run.port, ["gaze", "status"]))
        socket.rcvtimeo = 10_000
        url = Path(wire.request(run.port, "page")["url_file"]).read_text()
        stack.enter_context(beside(show_page, url))
        for node in next_status(socket).values():
            if node["type"] in READERS:
                stack.enter_context(beside(read_for_ever, node["type"], node["info"]["address"]))

        def minute(label: object) -> None:
            figures = stretch(socket, run.process.pid, minute_s)
            rounded = {key: value and round(value, 2) for key, value in figures.items()}
            print(json.dumps({"minute": label, **rounded}), flush=True)

        for number in range(minutes):
            minute(number + 1)
        with ExitStack() as others:
            for _core in range(multiprocessing.cpu_count()):
                others.enter_context(beside(spin))
            minute("busy")
        minute("after")
        [recording] = folder.iterdir()
        print(f"{sum(1 for _ in read_messages(recording, 'gaze'))} rows of gaze were recorded.")


if __name__ == "__main__":
    main()
