import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import click

from gazeflow import DEFAULT_PORT
from gazeflow.cli import _options, _page
from gazeflow.errors import UserError

_Size = tuple[float, float]
_GONE_STATUSES = 3  # with no browser, which is longer than a reload takes
_SILENCE_MS = 5000


@click.command()
@click.option("--from", "labels", type=_options.PATH, help="Labelled frames: `file[,frame],x,y`.")
@click.option("--screen", type=_options.Size(), help="With --from: the screen's size in pixels.")
@click.option("--screen-mm", type=_options.Size(), help="[default: a 24-inch screen of that shape]")
@click.option("--distance-mm", type=_options.Positive(), help="With --from.  [default: 600]")
@click.option("-o", "--output", type=_options.PATH, help="[default: your own profile]")
@_options.model
@_options.graph
@_options.source
@_options.settings
@click.option("--port", type=_options.PORT, default=DEFAULT_PORT, show_default=True)
@_page.no_browser
def command(
    labels: Path | None,
    screen: _Size | None,
    screen_mm: _Size | None,
    distance_mm: float | None,
    output: Path | None,
    model: Path | None,
    graph: str,
    source: str | None,
    settings: tuple[str, ...],
    port: int,
    no_browser: bool,
) -> None:
    """Make a profile: on screen, or from labelled frames.

    On screen, it opens a page of the running graph, or of one that it starts, and ends when that
    page is closed. A profile holds pictures of your eyes: see `gazeflow profile`.
    """
    if labels is None:
        if screen or distance_mm:
            raise UserError(
                "--screen and --distance-mm go with --from. The page finds them itself."
            )
        from gazeflow import launch

        options = launch.options(settings, source, model=model)
        _on_screen(graph, options, port, output, screen_mm, no_browser)
        return
    if screen is None or source:
        raise UserError("--from needs --screen WxH, the screen's size in pixels, and no --source.")
    from gazeflow import offline
    from gazeflow.messages import Screen
    from gazeflow.storage import default_profile_path

    output = output or default_profile_path()
    geometry = Screen.of(screen, screen_mm, distance_mm or Screen().distance_mm)
    checked = _options.load_graph(graph, settings, no_profile=True, model=model)
    used, listed = offline.calibrate(checked, labels, geometry, output, _options.progress)
    left_out = f" The other {listed - used} show no face, or shut eyes." if used < listed else ""
    click.echo(f"Wrote {output} from {used} frames.{left_out}", err=True)


def _on_screen(
    graph: str,
    options: list[str],
    port: int,
    output: Path | None,
    screen_mm: _Size | None,
    no_browser: bool,
) -> None:
    from gazeflow import launch
    from gazeflow.calibration import notes

    with ExitStack() as stack:
        run = None
        if not launch.answers(port):
            # The old profile may be the very thing that is damaged.
            run = stack.enter_context(
                closing(launch.Launch(graph, port, [*options, "--no-profile"]))
            )
            run.wait_until_ready()
        elif options or graph != "webcam":
            raise UserError(
                f"A graph runs on port {port} already. To calibrate it, leave out --graph,"
                " --source, --model and --set. To start another, give another --port."
            )
        size = screen_mm and "x".join(map(str, screen_mm))
        _page.open_page(port, no_browser, output=output and output.absolute(), mm=size)
        click.echo("Calibrate in that page, then close it or press Ctrl-C.", err=True)
        saved = _await_page(port)
        if not saved and run and run.process.poll():
            raise run.failure()
    if not saved:
        raise UserError("No calibration was finished. Any old profile is as it was.")
    quality = notes.read(saved).validation
    click.echo("\n".join([f"Wrote {saved}.", *(quality.lines() if quality else [])]), err=True)


def _await_page(port: int) -> Path | None:
    """Return the profile that was saved before the page closed."""
    from gazeflow import wire

    saved, absent, opened_s = None, 0, time.perf_counter()
    with suppress(KeyboardInterrupt), wire.subscribe(port, ["status"]) as socket:
        while absent < _GONE_STATUSES and socket.poll(_SILENCE_MS):
            nodes = wire.receive(socket)[1]["nodes"].values()
            facts = {key: value for node in nodes for key, value in node["info"].items()}
            absent = absent + 1 if facts.get("browsers") == 0 else 0
            saved = Path(facts["saved"]) if facts.get("saved_t", 0) > opened_s else saved
    return saved
