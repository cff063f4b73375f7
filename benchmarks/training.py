"""`gazeflow train`: each architecture on a real set, and the memory that a large set takes."""

import json
import resource
import shutil
import subprocess
import time
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from accuracy_tasks import read_rows
from rich.console import Console

from gazeflow.cli._display import table
from gazeflow.cli.train import ARCHITECTURES
from gazeflow.launch import COMMAND
from gazeflow.storage import write_csv
from gazeflow.training.crops import crops_path

DEMO = Path(str(files("gazeflow.graphs"))) / "demo"
SCREEN = "--screen=1920x1080"


def figures(*arguments: object) -> dict:
    return json.loads(subprocess.check_output([*COMMAND, *map(str, arguments), "--json"]))


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("randomdots", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.option("--arch", "names", multiple=True, default=ARCHITECTURES)
@click.option("--seconds", default=8.0, help="Of each live run.")
def architectures(randomdots: Path, names: list[str], seconds: float) -> None:
    """Train each, and run it live on the demo's clip. The first also tracks the frames."""
    listed = [row for path in sorted(randomdots.glob("[0-9]*.csv")) for row in read_rows(path)]
    frames = [(randomdots / row["file"], float(row["x"]), float(row["y"])) for row in listed]
    rows = []
    with TemporaryDirectory() as folder:
        labels, model = Path(folder, "labels.csv"), Path(folder, "model.tflite")
        write_csv(labels, [("file", "x", "y"), *frames])
        for name in names:
            began_s = time.perf_counter()
            errors = figures("train", labels, SCREEN, "--arch", name, "-o", model)["errors"]
            took_s = time.perf_counter() - began_s
            options = "--source", DEMO / "clip.mp4", "--no-profile", "--seconds", seconds
            live = figures("bench", "webcam", "--model", model, *options)
            latencies = live["latency_ms"]["median"], live["latency_ms"]["p99"]
            error = 100 * errors.pop("model")
            rows.append((name, error, took_s, live["fps"], live["drops"], *latencies))
    rows += [(f"({rival})", 100 * error) for rival, error in errors.items()]
    header = "", "error %", "training s", "FPS", "drops", "median ms", "p99 ms"
    Console().print(table(header, rows))


@main.command()
@click.option("--frames", default=100_000)
@click.option("--steps", default=300, help="A step's memory is the same however many there are.")
def memory(frames: int, steps: int) -> None:
    """Track and train on copies of the demo's clip, each as a sitting of its own."""
    truth = read_rows(DEMO / "truth.csv")
    with TemporaryDirectory() as folder:
        labels, rows = Path(folder, "labels.csv"), [("file", "frame", "x", "y", "sitting")]
        for n in range(frames):
            copy, frame = divmod(n, len(truth))
            if not frame:
                shutil.copy(DEMO / "clip.mp4", Path(folder, f"{copy}.mp4"))
            x, y = float(truth[frame]["x"]), float(truth[frame]["y"])
            rows.append((f"{copy}.mp4", frame, 1920 * x, 1080 * y, copy))
        write_csv(labels, rows)
        options = "--arch=triple", "--steps", steps, "-o", Path(folder, "model.tflite")
        figures("train", labels, SCREEN, *options)
        disk_gb = crops_path(labels).stat().st_size / 1e9
    peak_gb = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e9  # as Linux counts
    print(f"{frames} frames: at most {peak_gb:.2f} GB of memory, and {disk_gb:.2f} GB of crops")


if __name__ == "__main__":
    main()
