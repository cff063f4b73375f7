from __future__ import annotations

import math
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gazeflow.cli import _options
from gazeflow.errors import UserError

if TYPE_CHECKING:
    from gazeflow.training.scores import Scores

ARCHITECTURES = ("shipped", "owleye", "face", "triple", "gazel")
_MIN_LOOKS_AWAY = 5
_LOG_LINES = 10
_RIVALS = {
    "model": "This model",
    "shipped_calibrated": "The shipped model, calibrated on the training frames",
    "shipped": "The shipped model, uncalibrated",
    "centre": "Always the centre",
}


@click.command()
@click.argument("path", metavar="LABELS", type=_options.PATH)
@click.option("--screen", type=_options.Size(), help="In pixels.  [default: as the table says]")
@click.option("--screen-mm", type=_options.Size(), help="[default: a 24-inch screen of that shape]")
@click.option("--distance-mm", type=_options.Positive(), default=600, show_default=True)
@click.option(
    "--arch",
    type=click.Choice(ARCHITECTURES, case_sensitive=False),
    default=ARCHITECTURES[0],
    show_default=True,
)
@click.option("--in-out", is_flag=True, help="Also learn whether a look is off the screen.")
@click.option("--steps", type=click.IntRange(1), help="[default: more for more frames]")
@click.option("--all", "on_all", is_flag=True, help="Leave no frame out, and so report no error.")
@click.option("-o", "--output", type=_options.PATH, required=True, help="The TFLite file.")
@_options.graph
@_options.settings
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
def command(
    path: Path,
    screen: tuple[float, float] | None,
    screen_mm: tuple[float, float] | None,
    distance_mm: float,
    arch: str,
    in_out: bool,
    steps: int | None,
    on_all: bool,
    output: Path,
    graph: str,
    settings: tuple[str, ...],
    as_json: bool,
) -> None:
    """Train a gaze network on labelled frames, for --model.

    LABELS is a table as from `gazeflow collect`. Some subjects, sittings or the last block are
    left out to judge the result. If it is interrupted, the same command carries on.
    """
    if not find_spec("torch"):
        raise UserError("Training needs PyTorch. Install gazeflow's `train` extra.")
    from dataclasses import replace

    import msgspec

    from gazeflow.calibration.fitting import check_targets
    from gazeflow.messages import Screen
    from gazeflow.storage import cache_folder, refuse_overwriting, replacing
    from gazeflow.training.crops import open_crops
    from gazeflow.training.labels import read_labels
    from gazeflow.training.scores import score
    from gazeflow.training.split import Split, off_screen, split, usable
    from gazeflow.vision.trained import TrainedNetwork

    labels = read_labels(path, screen and Screen.of(screen, None, distance_mm))
    size_px = labels.screen.width_px, labels.screen.height_px
    labels = replace(labels, screen=Screen.of(size_px, screen_mm, distance_mm))
    offered = labels.kept if in_out else labels.aimed
    refuse_overwriting(output, [labels.path, *{entry.path for entry in labels.entries}])
    checked = _options.load_graph(graph, settings, no_profile=True)
    device = output.exists() and not output.is_file()  # which has no folder to write in
    checkpoint = (cache_folder() if device else output.parent) / f".{output.name}.checkpoint"
    # The output is opened first, so that a bad path shows before the work.
    with replacing(output) as file, open_crops(checked, labels, _options.progress) as crops:
        rows = usable(crops, offered)
        parts = Split(rows, rows[:0], "none") if on_all else split(labels, rows)
        off = off_screen(targets := labels.targets[parts.training])
        check_targets([(x, y) for x, y in targets[~off].tolist()], "Training")
        if in_out and off.sum() < _MIN_LOOKS_AWAY:
            raise UserError(
                f"--in-out needs {_MIN_LOOKS_AWAY} training frames with a label off the screen,"
                f" and has {off.sum()}. Collect some."
            )
        _say(
            f"{len(parts.training)} frames train, and {len(parts.left_out)} are left out"
            f" ({parts.what}). {len(labels) - len(labels.kept)} were rejected in review, and"
            f" {len(offered) - len(rows)} show no face, or shut eyes."
        )
        from gazeflow.models import lab  # type: ignore[import-not-found]

        steps = steps or lab.usual_steps(len(parts.training))
        content = lab.fit(crops, parts.training, arch, in_out, steps, _progress, checkpoint)
        network = TrainedNetwork(content, str(output))
        scores = None if on_all else score(crops, parts, network, in_out)
        file.write(content)
    checkpoint.unlink(missing_ok=True)
    _say(f"Wrote {output}, which computes what the trained network does.")
    if as_json:
        counts = {"training_frames": len(parts.training), "left_out_frames": len(parts.left_out)}
        figures = {**counts, "left_out": parts.what, "steps": steps}
        click.echo(msgspec.json.encode(figures | (msgspec.to_builtins(scores) or {})))
    elif scores:
        _print(scores, math.hypot(*size_px))


def _say(text: str) -> None:
    click.echo(text, err=True)


def _progress(steps: range) -> Iterator[int]:
    """A bar on a terminal, and a few lines in a log."""
    if steps.start:
        _say(f"Resuming after step {steps.start}.")
    for step in _options.progress(steps, len(steps), "Training"):
        yield step
        if not sys.stderr.isatty() and (step + 1) % math.ceil(steps.stop / _LOG_LINES) == 0:
            _say(f"Step {step + 1} of {steps.stop}")


def _print(scores: Scores, diagonal_px: float) -> None:
    from rich.console import Console

    from gazeflow.cli._display import table

    errors = scores.errors.items()
    rows = [(_RIVALS[key], round(error * diagonal_px), f"{error:.1%}") for key, error in errors]
    Console().print(table(("Mean error on the left-out frames", "px", "of diagonal"), rows))
    for where, share in (("on", scores.on_screen_right), ("off", scores.off_screen_right)):
        if share is not None:
            click.echo(f"In or out is right for {share:.0%} of the looks {where} the screen.")
