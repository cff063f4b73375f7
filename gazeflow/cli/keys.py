from pathlib import Path

import click

from gazeflow.cli import _options
from gazeflow.errors import UserError


@click.command()
@click.option("-o", "--output", type=_options.PATH, required=True, help="The folder to write in.")
def command(output: Path) -> None:
    """Make the two keys that sharing a graph with another machine takes."""
    from gazeflow.keys import Keys
    from gazeflow.storage import replacing

    paths = output / "graph.key", output / "client.key"
    if any(path.exists() for path in paths):
        raise UserError(f"{output} holds keys already. Name another folder with -o.")
    for path, keys in zip(paths, Keys.make_both(), strict=True):
        with replacing(path, private=True) as file:
            file.write(keys.encode())
    click.echo(f"Wrote {paths[0]} for `run --share`, and {paths[1]} for the other side.", err=True)
