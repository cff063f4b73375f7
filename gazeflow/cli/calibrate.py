import time
from pathlib import Path

import click

from gazeflow import DEFAULT_PORT
from gazeflow.cli import _options, _page
from gazeflow.errors import UserError

_Size = tuple[float, float]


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
    from gazeflow.calibration import notes

    size, opened_s = screen_mm and "x".join(map(str, screen_mm)), time.perf_counter()
    choices = {"output": output and output.absolute(), "mm": size}
    facts, failure = _page.attend("Calibrate", graph, options, port, no_browser, choices)
    saved = Path(facts["saved"]) if facts.get("saved_t", 0) > opened_s else None
    if not saved:
        raise failure or UserError("No calibration was finished. Any old profile is as it was.")
    quality = notes.read(saved).validation
    click.echo("\n".join([f"Wrote {saved}.", *(quality.lines() if quality else [])]), err=True)
