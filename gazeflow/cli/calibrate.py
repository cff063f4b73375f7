from pathlib import Path

import click

from gazeflow.cli import _options


@click.command()
@click.option(
    "--from",
    "labels",
    type=_options.PATH,
    required=True,
    help="Labelled frames: `file[,frame],x,y`.",
)
@click.option("--screen", type=_options.Size(), required=True, help="The screen's size in pixels.")
@click.option("--screen-mm", type=_options.Size(), help="[default: a 24-inch screen of that shape]")
@click.option(
    "--distance-mm",
    type=_options.Positive(),
    default=600,
    show_default=True,
    help="Eyes to screen.",
)
@click.option("-o", "--output", type=_options.PATH, help="[default: your own profile]")
@_options.graph
@_options.settings
def command(
    labels: Path,
    screen: tuple[float, float],
    screen_mm: tuple[float, float] | None,
    distance_mm: float,
    output: Path | None,
    graph: str,
    settings: tuple[str, ...],
) -> None:
    """Fit a profile to frames of a person looking at known points."""
    from gazeflow import offline
    from gazeflow.calibration import fitting, profile
    from gazeflow.messages import Screen
    from gazeflow.storage import default_profile_path, refuse_overwriting

    output = output or default_profile_path()
    refuse_overwriting(output, [labels])
    geometry = Screen.of(screen, screen_mm, distance_mm)
    checked = _options.load_graph(graph, settings, no_profile=True)
    samples, listed = offline.labelled_samples(checked, labels, geometry, _options.progress)
    profile.save(output, fitting.fit(samples, geometry), samples)
    left_out = f" The other {listed - len(samples)} show no face, or shut eyes."
    click.echo(
        f"Wrote {output} from {len(samples)} frames.{left_out if len(samples) < listed else ''}",
        err=True,
    )
