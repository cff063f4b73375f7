"""For `bench`: read gaze through each interface in turn, in a process of its own.

One at a time, as readers that wake together would wait for each other's core.
"""

import json
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Generator
from contextlib import closing
from itertools import cycle, islice
from typing import Any

from gazeflow import wire

_TURN_FRAMES, _WARM_UP_FRAMES = 15, 2
_PATIENCE_S = 5.0

CaptureTimes = Generator[float, None, None]


class Probe:
    def __init__(self, port: int, client: bool) -> None:
        self._port, self._client = str(port), client
        self._addresses: dict[str, str] = {}
        self._process: subprocess.Popen[bytes] | None = None
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115, see `close`

    def start(self, status: dict[str, Any]) -> None:
        """Begin, unless it has begun or there is nothing to try."""
        nodes = status["nodes"].values()
        bridges = {n["type"]: n["info"]["address"] for n in nodes if n["type"] in READERS}
        if not self._process and (bridges or self._client):
            self._addresses = bridges | {"client": self._port}
            command = [sys.executable, "-P", "-m", __name__, json.dumps(self._addresses)]
            self._process = subprocess.Popen(command, stdout=self._log, stderr=subprocess.DEVNULL)

    @property
    def busy(self) -> bool:
        """Whether an interface has yet to have its first turn."""
        alive = self._process is not None and self._process.poll() is None
        return alive and len(self._turns()) < len(self._addresses)

    def _turns(self) -> list[dict[str, Any]]:
        self._log.seek(0)
        return [json.loads(line) for line in self._log if line.endswith(b"\n")]

    def finish(self) -> dict[str, list[tuple[float, float]]]:
        """Return each interface's times of capture and arrival."""
        turns = self._turns()
        return {n: [pair for turn in turns for pair in turn.get(n, ())] for n in self._addresses}

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()
        self._log.close()


def _client(port: str) -> CaptureTimes:
    from gazeflow import connect

    with connect(port=int(port)) as tracker:
        for gaze in tracker:
            yield gaze.t


def _opengaze(address: str) -> CaptureTimes:
    from xml.etree.ElementTree import fromstring

    from gazeflow.bridges.opengaze.elements import element
    from gazeflow.bridges.opengaze.records import GROUPS, TICKS_HZ

    port = int(address.rpartition(":")[2])
    with socket.create_connection((wire.LOOPBACK, port), _PATIENCE_S) as peer:
        for group in (*GROUPS, "DATA"):
            peer.sendall(element("SET", {"ID": f"ENABLE_SEND_{group}", "STATE": 1}))
        for line in peer.makefile("rb"):
            if (record := fromstring(line)).tag == "REC":
                yield int(record.attrib["TIME_TICK"]) / TICKS_HZ


def _lsl(source_id: str) -> CaptureTimes:
    import pylsl

    from gazeflow.bridges import lsl, lsl_fence

    pylsl.set_config_content(lsl_fence.READER_CONFIG)
    [stream] = pylsl.resolve_byprop("source_id", source_id, timeout=_PATIENCE_S)[:1]
    inlet, offset_s = pylsl.StreamInlet(stream), lsl.offset_s()
    try:
        while stamp_s := inlet.pull_sample(_PATIENCE_S)[1]:
            yield stamp_s - offset_s
    finally:
        inlet.close_stream()


def _websocket(url: str) -> CaptureTimes:
    from websockets.sync.client import connect

    with connect(f"{url}?topics=gaze", proxy=None) as peer:
        for text in peer:
            yield json.loads(text)["t"]


READERS = {"client": _client, "opengaze": _opengaze, "lsl": _lsl, "websocket": _websocket}


def _main(addresses: dict[str, str]) -> None:
    """It ends with an error once the graph has gone."""
    for name in cycle(addresses):
        with closing(READERS[name](addresses[name])) as times_s:
            turn = islice(times_s, _WARM_UP_FRAMES, _WARM_UP_FRAMES + _TURN_FRAMES)
            print(json.dumps({name: [(t, time.perf_counter()) for t in turn]}), flush=True)


if __name__ == "__main__":
    _main(json.loads(sys.argv[1]))
