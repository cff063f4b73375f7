import re
from pathlib import Path
from typing import Any

import click

from gazeflow.cli import _options, _samples
from gazeflow.errors import UserError
from gazeflow.events.settings import BlinkSettings, IvtSettings, Layout


@click.command()
@click.argument("source", metavar="INPUT", type=_options.PATH)
@click.option("-o", "--output", type=_options.PATH, required=True, help="The dataset's folder.")
@click.option("--subject", help="[default: the recording's, or else 01]")
@click.option("--session", help="For a study with several sessions.")
@click.option("--task", help="[default: the recording's condition, or else gaze]")
@click.option("--run", type=click.IntRange(0), help="For a task that was repeated.")
@_samples.screen(required=False)
@_samples.options_for(Layout, IvtSettings, BlinkSettings)
def command(
    source: Path,
    output: Path,
    subject: str | None,
    session: str | None,
    task: str | None,
    run: int | None,
    **options: Any,
) -> None:
    """Add gaze and its events to a BIDS dataset, new or not. Nothing is overwritten.

    INPUT is a recording, or a table of samples, which needs the screen's sizes and distance.
    """
    import polars as pl

    from gazeflow.events.offline import find_events
    from gazeflow.events.samples import in_time_order, read_samples
    from gazeflow.recording import bids, folder

    screen, markers = _samples.geometry(options), []
    if source.is_dir():
        manifest = folder.read_manifest(source)
        subject, task = subject or manifest.subject, task or manifest.condition
        screen, markers = screen or manifest.screen, folder.read_markers(source)
        source = folder.table_path(source, "gaze")
    if screen is None:
        raise UserError(f"{source} needs --screen, --screen-mm and --distance-mm.")
    entities = {
        key: _label(option, label)
        for key, option, label in [
            ("sub", "subject", (subject or "01").removeprefix("sub-")),
            ("ses", "session", session and session.removeprefix("ses-")),
            ("task", "task", task or "gaze"),
            ("run", "run", run),
        ]
        if label is not None
    }
    settings = _samples.build(IvtSettings, options), _samples.build(BlinkSettings, options)
    blocks = read_samples(source, screen, _samples.build(Layout, options))
    samples = pl.concat(in_time_order(source, blocks))
    events = find_events([samples], screen, *settings)
    files = bids.recording_files(samples, events, markers, screen, entities["task"])
    click.echo(
        f"Wrote {len(files)} files in {bids.add_to_dataset(output, entities, files)}.", err=True
    )


def _label(option: str, label: object) -> str:
    if not re.fullmatch(r"[A-Za-z0-9]+", str(label)):
        raise UserError(
            f"BIDS takes only letters and digits, so the {option} cannot be '{label}'."
            f" Give another with --{option}."
        )
    return str(label)
