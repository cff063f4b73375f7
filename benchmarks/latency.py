"""Latency and CPU on a clip that plays at its own pace: gazeflow beside its peers."""

import json
import subprocess
from statistics import median

import click
import peers
from rich.console import Console

from gazeflow.bench import percentiles
from gazeflow.cli._display import table
from gazeflow.launch import COMMAND


def ours(clip: str, profile: str, seconds: float) -> dict:
    bench = ["bench", "webcam", "--source", clip, "--profile", profile, "--seconds", str(seconds)]
    command = [*COMMAND, *bench, "--json"]
    return json.loads(subprocess.check_output(command))


def theirs(python: str, name: str, clip: str, seconds: float) -> dict:
    figures = peers.run_offline(python, peers.__file__, name, clip, "--paced", "--seconds", seconds)
    return figures | {"latency_ms": percentiles(figures["times_ms"])}


@click.command(help=__doc__)
@click.argument("clip")
@click.option("--profile", required=True)
@click.option("--peers", "python", required=True, help="The Python of the peers' environment.")
@click.option("--peer", "names", multiple=True, default=list(peers.PEERS))
@click.option("--seconds", default=20.0, help="Of each run.")
@click.option("--rounds", default=3, help="Each tracker runs in turn, this often.")
def main(clip: str, profile: str, python: str, names: list[str], seconds: float, rounds: int):
    runs = {name: [] for name in ("gazeflow", *names)}
    for _ in range(rounds):
        runs["gazeflow"].append(ours(clip, profile, seconds))
        for name in names:
            runs[name].append(theirs(python, name, clip, seconds))
    figures = {
        name: [
            median(run["latency_ms"]["median"] for run in each),
            median(run["latency_ms"]["p99"] for run in each),
            median(run["cpu_ms_per_frame"] for run in each),
            median(run["face_share"] for run in each),
        ]
        for name, each in runs.items()
    }
    rows = [(name, *row) for name, row in figures.items()]
    for name in names:
        ratios = (
            own / other for own, other in zip(figures["gazeflow"], figures[name], strict=True)
        )
        rows.append((f"gazeflow / {name}", *ratios))
    Console().print(table(("", "median ms", "p99 ms", "CPU ms a frame", "face found"), rows))
    for key in ("drop_share", "memory_mb", "first_sample_s"):
        print(f"gazeflow, worst {key}: {max(run[key] for run in runs['gazeflow']):.4g}")


if __name__ == "__main__":
    main()
