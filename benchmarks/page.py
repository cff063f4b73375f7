"""What an open page adds to the latency. It needs the `test` extra, and 60 s of video."""

import shutil
import time
from contextlib import closing
from pathlib import Path
from statistics import median

import click
from playwright.sync_api import sync_playwright

from gazeflow import launch, wire

ROUNDS, SETTLING_S, FRAMES = 4, 1.5, 60


def latencies_ms(port: int) -> list[float]:
    with wire.subscribe(port, ["gaze"]) as socket:
        socket.rcvtimeo = 5000
        times_s = (wire.receive(socket)[1]["t"] for _ in range(FRAMES))
        return [1000 * (time.perf_counter() - t) for t in times_s]


@click.command(help=__doc__)
@click.argument("clip")
@click.option("--profile", required=True)
def main(clip: str, profile: str) -> None:
    port, seen = wire.spare_port(), {"closed": [], "setup": [], "live": []}
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser,
        closing(launch.Launch("webcam", port, launch.options([], clip, profile))) as run,
    ):
        run.wait_until_ready()
        url, page = Path(wire.request(port, "page")["url_file"]).read_text(), browser.new_page()
        for _ in range(ROUNDS):
            for view, each in seen.items():
                page.goto("about:blank")
                if view != "closed":
                    page.goto(f"{url}#view={view}")
                time.sleep(SETTLING_S)
                each += latencies_ms(port)
    for view, each in seen.items():
        print(f"{view}: {median(each):.2f} ms, {median(each) - median(seen['closed']):+.2f}")


if __name__ == "__main__":
    main()
