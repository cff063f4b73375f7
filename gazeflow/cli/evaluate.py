import math
from pathlib import Path

import click

from gazeflow.cli import _options


@click.command()
@click.argument("labels", type=_options.PATH)
@click.option("--profile", type=_options.PATH, help="[default: your own]")
@_options.model
@_options.graph
@_options.settings
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
def command(
    labels: Path,
    profile: Path | None,
    model: Path | None,
    graph: str,
    settings: tuple[str, ...],
    as_json: bool,
) -> None:
    """Score a profile on labelled frames.

    LABELS lists `file[,frame],x,y`, in pixels of the profile's screen. Frames that the profile was
    fitted on are left out.
    """
    import msgspec

    from gazeflow import offline
    from gazeflow.calibration import notes
    from gazeflow.calibration.profile import screen_of
    from gazeflow.storage import default_profile_path

    profile = profile or default_profile_path()
    screen, fitted_on = screen_of(profile), notes.read(profile).labelled
    checked = _options.load_graph(graph, settings, profile=profile, model=model)
    quality, own = offline.evaluate(checked, labels, screen, fitted_on, _options.progress)
    share = quality.accuracy.px / math.hypot(screen.width_px, screen.height_px)
    if as_json:
        more = {"share_of_diagonal": share, "left_out": own}
        click.echo(msgspec.json.encode(msgspec.to_builtins(quality) | more))
        return
    click.echo("\n".join(quality.lines()))
    click.echo(f"The error is {share:.1%} of the screen's diagonal. Degrees assume {screen}.")
    if own:
        click.echo(f"Left out: {own} frames that the profile was fitted on.")
