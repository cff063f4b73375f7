import gc
from pathlib import Path
from typing import Any

import click

from gazeflow.cli import _options, _samples
from gazeflow.errors import UserError
from gazeflow.events.settings import BlinkSettings, IvtSettings, Layout


@click.command()
@click.argument("source", metavar="GAZE_CSV", type=_options.PATH)
@click.option("-o", "--output", type=_options.PATH, required=True, help="The CSV to write.")
@_samples.screen(required=True)
@_samples.method(default="ivt", help="Velocity thresholds, or a network on velocity.")
@click.option("--filled", type=_options.PATH, help="Also write the samples, with gaps filled in.")
@click.option(
    "--fill-s",
    type=_options.Positive(),
    default=0.5,
    show_default=True,
    help="The longest to fill.",
)
@_samples.options_for(Layout, IvtSettings, BlinkSettings)
def command(
    source: Path,
    output: Path,
    screen: tuple[float, float],
    screen_mm: tuple[float, float],
    distance_mm: float,
    method: str,
    filled: Path | None,
    fill_s: float,
    **options: Any,
) -> None:
    """Find fixations, saccades and blinks in any tracker's samples.

    GAZE_CSV has `t` in seconds, and `x,y` as fractions of the screen or `x_px,y_px` as pixels. A
    column `ear` yields blinks.
    """
    import polars as pl

    from gazeflow.events.offline import fill_gaps, find_events
    from gazeflow.events.samples import in_time_order, read_samples
    from gazeflow.messages import Screen
    from gazeflow.storage import refuse_overwriting
    from gazeflow.tables import write_table
    from gazeflow.threads import ahead

    gc.freeze()  # or collecting what the imports made takes a tenth of the run
    refuse_overwriting(output, [source])
    if filled and filled.resolve() in (source.resolve(), output.resolve()):
        raise UserError(f"{filled} is already the input or the output. Name another for --filled.")
    geometry = Screen.of(screen, screen_mm, distance_mm)
    settings = _samples.build(IvtSettings, options), _samples.build(BlinkSettings, options)
    blocks = in_time_order(source, read_samples(source, geometry, _samples.build(Layout, options)))
    kept = list(blocks) if filled else []
    events = find_events(kept or ahead(blocks), geometry, *settings, method)
    write_table(output, events)
    if filled:
        write_table(filled, fill_gaps(pl.concat(kept), events, fill_s))
    kinds = ["fixation", "saccade", "blink"]
    counts = ", ".join(f"{(events['kind'] == kind).sum()} {kind}s" for kind in kinds)
    click.echo(f"Wrote {counts} to {output}.", err=True)
