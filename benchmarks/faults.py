"""How long valid gaze stays away after each fault."""

import time
from collections.abc import Callable

import click
import numpy as np
import psutil
from rich.console import Console
from rig import everything

from gazeflow import wire
from gazeflow.cli._display import table
from gazeflow.recording.folder import read_messages

STEADY_S = 2.0
OUTAGE_S = 3.0


class Watcher:
    def __init__(self, socket) -> None:
        self._socket, self.nodes = socket, {}
        socket.rcvtimeo = 60_000

    def longest_gap_s(self, over: Callable[[], bool] = lambda: True) -> float:
        """Return the longest wait for a point or a blink, until all has been well for a while."""
        arrivals_s, until_s = [time.perf_counter()], np.inf
        while arrivals_s[-1] < until_s:
            topic, message = wire.receive(self._socket)
            if topic == "status":
                self.nodes = message["nodes"]
            elif message["state"] != "no_face" and message["t"] > arrivals_s[0]:
                arrivals_s.append(time.perf_counter())
                until_s = min(until_s, arrivals_s[-1] + STEADY_S if over() else np.inf)
        return float(np.diff(arrivals_s).max())

    def after(self, fault: Callable[[psutil.Process], None], name: str) -> float:
        pid = self.nodes[name]["pid"]
        fault(psutil.Process(pid))
        return self.longest_gap_s(lambda: self.nodes[name]["pid"] != pid)


@click.command(help=__doc__)
@click.argument("clip")
@click.option("--profile", required=True)
def main(clip: str, profile: str) -> None:
    with (
        everything(clip, profile) as (run, camera, folder),
        wire.subscribe(run.port, ["gaze", "status"]) as socket,
    ):
        watcher, frames = Watcher(socket), camera.picture
        watcher.longest_gap_s()
        faults = psutil.Process.kill, psutil.Process.suspend
        rows = [(name, *(watcher.after(each, name) for each in faults)) for name in watcher.nodes]
        Console().print(table(("Gap in s, after", "a kill", "a freeze"), rows))
        for name, picture in {
            "hangs up": None,
            "stalls": b"",
            "is black": np.zeros((480, 640, 3), np.uint8),
            "is broken": b"\xff\xd8 and no more",
        }.items():
            camera.picture = picture
            time.sleep(OUTAGE_S)
            camera.picture = frames
            print(f"The source {name}: gaze is back {watcher.longest_gap_s():.2f} s after it.")
        [recording] = folder.iterdir()
        times_s = np.array([message["t"] for message in read_messages(recording, "status")])
        print(f"One recording of {np.ptp(times_s):.0f} s; its longest gap in `status` is", end=" ")
        print(f"{np.diff(times_s).max():.1f} s.")


if __name__ == "__main__":
    main()
