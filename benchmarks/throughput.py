"""`gazeflow track` on a video beside its peers, whole process against whole process."""

import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

import click
import peers

from gazeflow.launch import COMMAND


@click.command(help=__doc__)
@click.argument("clip")
@click.option("--profile", required=True)
@click.option("--peers", "python", required=True, help="The Python of the peers' environment.")
@click.option("--peer", "names", multiple=True, default=["EyeTrax"])
@click.option("--rounds", default=3, help="Each tracker runs in turn, this often.")
def main(clip: str, profile: str, python: str, names: list[str], rounds: int) -> None:
    times_s, tables = {name: [] for name in ("gazeflow", *names)}, set()
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder) / "gaze.csv"
        track = [*COMMAND, "track", clip, "--profile", profile, "-o", table]
        for _ in range(rounds):
            for name, each in times_s.items():
                began_s = time.perf_counter()
                if name == "gazeflow":
                    subprocess.run(track, check=True)
                else:
                    peers.run_offline(python, peers.__file__, name, clip)
                each.append(time.perf_counter() - began_s)
            tables.add(table.read_bytes())
    own_s = median(times_s.pop("gazeflow"))
    print(f"gazeflow: {own_s:.2f} s; {rounds} runs gave {len(tables)} distinct table(s)")
    for name, each in times_s.items():
        print(f"{name}: {median(each):.2f} s; gazeflow takes {own_s / median(each):.2f} of that")


if __name__ == "__main__":
    main()
