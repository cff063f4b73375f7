from pathlib import Path

import click

from gazeflow.cli import _options


@click.command()
@click.argument("source", metavar="INPUT", type=_options.PATH)
@click.option("-o", "--output", type=_options.PATH, required=True, help="The CSV to write.")
@_options.profile
@_options.graph
@_options.settings
def command(
    source: Path,
    output: Path,
    profile: Path | None,
    no_profile: bool,
    graph: str,
    settings: tuple[str, ...],
) -> None:
    """Track stored frames, and write a row of gaze for each.

    INPUT is a video, an image, a folder of images, or a CSV list with the columns `file[,frame]`.
    """
    from gazeflow import offline
    from gazeflow.capture.stored import open_stored
    from gazeflow.storage import refuse_overwriting, write_csv

    checked = _options.load_graph(graph, settings, profile=profile, no_profile=no_profile)
    stored = open_stored(source)
    refuse_overwriting(output, [source, profile, *{entry.path for entry in stored.entries}])
    count = write_csv(output, offline.track(checked, stored, _options.progress)) - 1
    profiles = [
        node.params["profile"] for node in checked.nodes.values() if node.params.get("profile")
    ]
    how = f", with the profile {profiles[0]}" if profiles else ", uncalibrated"
    how = how if "gaze" in checked.publish else ""
    click.echo(f"Tracked {count} frames into {output}{how}.", err=True)
