import json
import math
import os
import sys
from pathlib import Path
from typing import Any

import click

from gazeflow.cli import _options
from gazeflow.errors import UserError

_LIVE_SECONDS = 20.0


@click.command()
@click.argument("graph")
@_options.source
@_options.profile
@_options.model
@_options.settings
@click.option("--seconds", type=_options.Positive(), help="[default: a whole file, or else 20]")
@click.option("--client", is_flag=True, help="Also time the Python client, as is done for bridges.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
def command(
    graph: str,
    source: str | None,
    profile: Path | None,
    no_profile: bool,
    model: Path | None,
    settings: tuple[str, ...],
    seconds: float | None,
    client: bool,
    as_json: bool,
) -> None:
    """Measure a graph's latency, rate, drops, CPU and memory.

    It runs on a spare port. Latency is from a frame's capture to a subscriber in another process.
    """
    from gazeflow import launch
    from gazeflow.bench import measure

    checked = _options.load_graph(
        graph, settings, source=source, profile=profile, no_profile=no_profile, model=model
    )
    if not checked.publish:
        raise UserError(f"{graph} publishes no topic, so there is nothing to measure.")
    topic = "gaze" if "gaze" in checked.publish else next(iter(checked.publish))
    played = os.path.isfile(str(checked.nodes[checked.source].params.get("source")))  # noqa: PTH113
    options = launch.options(settings, source, profile, no_profile, model)
    limit_s = seconds or (math.inf if played else _LIVE_SECONDS)
    figures = measure(graph, options, topic, limit_s, _count_frames, client)
    if sys.stderr.isatty():
        click.echo("\r\x1b[K", nl=False, err=True)
    if as_json:
        click.echo(json.dumps(figures, indent=2))
    else:
        _print(figures)


def _count_frames(status: dict[str, Any]) -> None:
    if sys.stderr.isatty():
        frames = next(iter(status["nodes"].values()))["frames"]
        click.echo(f"\rMeasuring: {frames} frames", nl=False, err=True)


def _print(figures: dict[str, Any]) -> None:
    from rich.console import Console

    from gazeflow.cli._display import table

    header = "node", "work ms", "since capture ms", "drops", "restarts"
    Console().print(
        table(header, [(name, *row.values()) for name, row in figures["nodes"].items()])
    )
    latency = ", ".join(f"{key} {value:.2f}" for key, value in figures["latency_ms"].items())
    click.echo(f"\nLatency to a subscriber of {figures['topic']}, in ms: {latency}")
    for name, through in figures["interfaces"].items():
        if through:
            medians = through["latency_ms"]["median"], through["added_ms"]["median"]
            click.echo(
                "Through {}: {:.2f} ms, {:+.2f} beside that (medians)".format(name, *medians)
            )
        else:
            click.echo(f"Through {name}: nothing was read. Run for longer.")
    lines = {
        "fps": "Rate: {fps:.1f} FPS; {frames} frames, {drops} dropped ({drop_share:.1%})",
        "face_share": "Face found: {face_share:.1%}",
        "cpu_ms_per_frame": "CPU, all processes: {cpu_ms_per_frame:.1f} ms a frame",
        "memory_mb": "Memory, all processes: {memory_mb:.0f} MB",
        "first_sample_s": "First sample: {first_sample_s:.2f} s after the start",
    }
    for key, line in lines.items():
        if figures[key] is not None:
            click.echo(line.format(**figures))
