import time
from contextlib import suppress
from pathlib import Path

import click

from gazeflow.cli import _options
from gazeflow.errors import UserError


@click.command()
@click.argument("source", default="0")
@click.option(
    "--corners",
    type=_options.Size(),
    default="9x6",
    show_default=True,
    help="Where four squares meet, across and down.",
)
@click.option("--size", type=_options.Size(), default="1280x720", help="To ask of a camera.")
@click.option("-o", "--output", type=_options.PATH, required=True, help="The YAML file to write.")
def command(
    source: str, corners: tuple[float, float], size: tuple[float, float], output: Path
) -> None:
    """Measure a camera's lens from a checkerboard.

    SOURCE is a camera, a URL, a video or a folder of images. Show the board all over the picture,
    tilted each way. Use the result with `--set pose.camera=FILE`.
    """
    from gazeflow.capture.sources import DEFAULT_FPS, open_source
    from gazeflow.capture.stored import open_stored
    from gazeflow.storage import refuse_overwriting, replacing
    from gazeflow.vision.checkerboard import ENOUGH_VIEWS, Views

    if not all(3 <= count <= 50 for count in corners):
        raise UserError("--corners counts inner corners: from 3 to 50 each way, such as 9x6.")
    stored = Path(source)
    if not source.isdecimal() and (stored.is_file() or stored.is_dir()):
        refuse_overwriting(output, [stored])
        images = (pixels for _, pixels in open_stored(stored).frames)
    else:
        live = open_source(source, "{:.0f}x{:.0f}".format(*size), DEFAULT_FPS)
        images = (pixels for _, pixels in live.play(time.perf_counter()) if pixels is not None)
        click.echo("Move the board slowly. Ctrl-C ends early.", err=True)
    views = Views((round(corners[0]), round(corners[1])))
    with suppress(KeyboardInterrupt):
        for image in images:
            if views.offer(image):
                click.echo(f"View {len(views.corners_px)} of {ENOUGH_VIEWS}", err=True)
            if len(views.corners_px) == ENOUGH_VIEWS:
                break
    text, summary = views.solve()
    with replacing(output) as file:
        file.write(text.encode())
    click.echo(f"Wrote {output}: {summary}.", err=True)
