from pathlib import Path

import click

from gazeflow.cli import _options
from gazeflow.errors import UserError


@click.command()
@click.argument("path", type=_options.PATH, required=False)
@click.option("--strip", is_flag=True, help="Remove the pictures of eyes and the face's shape.")
@click.option("-o", "--output", type=_options.PATH, help="With --strip.  [default: in place]")
def command(path: Path | None, strip: bool, output: Path | None) -> None:
    """Describe a profile, or strip the pictures from it.

    PATH is your own profile by default. A stripped one works as before, but a later gazeflow
    cannot fit a better model to it.
    """
    from gazeflow.calibration import notes
    from gazeflow.calibration.profile import archive, screen_of
    from gazeflow.storage import default_profile_path

    if output and not strip:
        raise UserError("-o goes with --strip.")
    screen = screen_of(path := path or default_profile_path())
    if strip:
        notes.strip(path, output or path)
        path = output or path
    noted = notes.read(path)
    click.echo(f"{path}\nScreen: {screen}\nCamera: {noted.camera or 'unknown'}")
    click.echo("\n".join(noted.validation.lines()) if noted.validation else "Not validated.")
    with archive(path) as arrays:
        shown = "face and eyes" if "face_crops" in arrays else "eyes"
    pictures = f"pictures of your {shown}. --strip removes them"
    held = pictures if notes.has_pictures(path) else "no pictures"
    click.echo(f"It holds {held}.")
