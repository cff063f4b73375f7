"""Time each command that is not the live path, on a small input and on a large one.

    python benchmarks/commands.py [--inputs FOLDER] [--repeats N] [WORD...]

Times run from start to exit, and memory is the peak. WORDs choose among the rows. The inputs are
made from the demo and from noise; FOLDER keeps them for the next run. It needs the `test` extra.
"""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import av
import click
import numpy as np
import polars as pl

from gazeflow.launch import COMMAND

DEMO = Path(__file__).parents[1] / "graphs" / "demo"
GEOMETRY = "--screen 1024x768 --screen-mm 380x300 --distance-mm 670"
LABELS = "--screen 1920x1080"
SAMPLES = "a minute at 30 Hz", "an hour at 1000 Hz"
# A child's peak starts at its parent's memory, so the parent is a small process.
MEASURE = """
import resource, subprocess, sys, time
began_s = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - began_s, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000)
"""
# A command, in which {} is `small` or `large`; and what those two are.
ROWS = [
    ("--help", ()),
    ("events --help", ()),
    ("nodes", ()),
    ("check {}.yaml", ("the webcam graph", "50 more nodes")),
    ("calibrate --from {}-labels.csv " + LABELS + " -o {}.profile", ("60 frames", "1,500 frames")),
    ("profile {}.profile", ("60 frames", "1,500 frames")),
    ("profile {}.profile --strip -o out", ("60 frames", "1,500 frames")),
    ("evaluate {}-labels.csv --profile demo.profile", ("60 frames", "1,500 frames")),
    ("track {}.mp4 --profile demo.profile -o out", ("15 s at 640×480", "150 s")),
    ("events {}.csv " + GEOMETRY + " -o out", SAMPLES),
    ("events {}.csv " + GEOMETRY + " --method cnn -o out", SAMPLES),
    ("events {}.csv " + GEOMETRY + " --filled filled -o out", SAMPLES),
    ("events {}-semicolons.csv " + GEOMETRY + " -o out", SAMPLES),
    ("export {}.csv " + GEOMETRY + " -o out", SAMPLES),
    ("analyze {}-study.csv " + GEOMETRY + " -o out", ("4 trials of 2 s at 1000 Hz", "1,800")),
    ("analyze {}-study.csv " + GEOMETRY + " --method ivt --method cnn -o out", ("4", "1,800")),
    ("analyze {}-ragged.csv --ragged-hz 1000 " + GEOMETRY + " -o out", ("4", "1,800")),
]


def hour_of_samples(rng, hour=0):
    """At 1000 Hz: fixations of about 300 ms, saccades of 30 ms, and 1 px of noise."""
    ms = np.arange(3_600_000)
    ends_ms = np.cumsum(np.c_[rng.integers(150, 450, 15_000), np.full(15_000, 30)])
    x, y = (
        np.interp(ms, ends_ms, np.roll(rng.uniform(0.1, 0.9, 15_000).repeat(2), -1))
        + rng.normal(0, 0.001, len(ms))
        for _ in "xy"
    )
    return pl.DataFrame({"t": 3600 * hour + ms / 1000, "x_px": 1024 * x, "y_px": 768 * y})


def write_tables(size, samples, trials):
    samples.write_csv(f"{size}.csv", float_precision=3)
    samples.write_csv(
        f"{size}-semicolons.csv", separator=";", decimal_comma=True, float_precision=3
    )
    trial = pl.int_range(pl.len()) // 2000
    study = trials.with_columns(trial=trial, subject=trial // 60, condition=trial % 2)
    study.write_csv(f"{size}-study.csv", float_precision=3)
    labels = study["subject", "condition"][::2000]
    points = pl.DataFrame(trials["x_px", "y_px"].to_numpy(order="c").reshape(-1, 4000))
    labels.hstack(points).write_csv(f"{size}-ragged.csv", include_header=False, float_precision=3)


def write_video(path, times):
    with av.open(path, "w") as out:
        for turn in range(times):
            with av.open(DEMO / "clip.mp4") as clip:
                [source] = clip.streams.video
                stream = out.streams[0] if turn else out.add_stream_from_template(source)
                for packet in filter(lambda packet: packet.size, clip.demux(source)):
                    packet.pts += turn * source.duration
                    packet.dts += turn * source.duration
                    packet.stream = stream
                    out.mux(packet)


def make_inputs():
    hour = hour_of_samples(np.random.default_rng(0))
    write_tables("small", hour[:60_000:33], hour[:8000])
    write_tables("large", hour, hour)
    truth = pl.read_csv(DEMO / "truth.csv")
    for size, times, frames in ("small", 1, 60), ("large", 10, 1500):
        write_video(f"{size}.mp4", times)
        rows = pl.concat([truth] * times).with_columns(frame=pl.int_range(pl.len()))
        rows.filter(event="fixation").gather_every(2 if times > 1 else 5)[:frames].select(
            file=pl.lit(f"{size}.mp4"), frame="frame", x=pl.col("x") * 1920, y=pl.col("y") * 1080
        ).write_csv(f"{size}-labels.csv")
    Path("small.yaml").write_text("include: webcam")
    extra = "".join(f"  n{n}: {{type: ivt, inputs: {{gaze: blink.gaze}}}}\n" for n in range(50))
    Path("large.yaml").write_text(f"include: webcam\nnodes:\n{extra}")
    run(f"calibrate --from {shlex.quote(str(DEMO / 'calibration.csv'))} {LABELS} -o demo.profile")
    for command, _ in ROWS:  # compiles the kernels
        run(command.replace("{}", "small"))
    Path("made").touch()


def run(command):
    shutil.rmtree("out") if Path("out").is_dir() else Path("out").unlink(missing_ok=True)
    return measure([*COMMAND, *shlex.split(command)])


def measure(arguments):
    """Return the seconds that a program takes, and its peak of memory in MB."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # as after an install
    done = subprocess.run([sys.executable, "-S", "-c", MEASURE, *arguments], capture_output=True)
    if done.returncode:
        raise click.ClickException(done.stderr.decode())
    return tuple(map(float, done.stdout.split()))


@click.command(help=__doc__)
@click.argument("words", nargs=-1)
@click.option("--inputs", type=click.Path(file_okay=False, path_type=Path))
@click.option("--repeats", type=click.IntRange(0), default=3, help="The best counts.")
def main(words, inputs, repeats):
    with tempfile.TemporaryDirectory() as scratch:
        (folder := inputs or Path(scratch)).mkdir(exist_ok=True)
        with chdir(folder):
            if not Path("made").exists():
                make_inputs()
            for command, sizes in ROWS if repeats else ():
                if not words or any(word in command for word in words):
                    report(command, sizes, repeats)


def report(command, sizes, repeats):
    cells = []
    for size, about in zip(("small", "large"), sizes or [""], strict=False):
        count = 3 * repeats if not sizes else repeats
        time_s, peak_mb = min(run(command.replace("{}", size)) for _ in range(count))
        cells.append(f"{time_s:.2f} s, {peak_mb:.0f} MB" + (f" ({about})" if about else ""))
    name = command.replace(f" {GEOMETRY}", "").replace(f" {LABELS}", "").partition(" -o")[0]
    print(f"| `{name.replace('{}', 'X')}` |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
