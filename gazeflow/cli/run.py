import os
import signal
from collections.abc import Callable
from pathlib import Path
from threading import Thread

import click

from gazeflow.cli import _options


@click.command()
@click.argument("graph")
@_options.source
@_options.profile
@_options.settings
@_options.port
@click.option("--tethered", is_flag=True, help="Stop when standard input closes.")
def command(
    graph: str,
    source: str | None,
    profile: Path | None,
    no_profile: bool,
    settings: tuple[str, ...],
    port: int | None,
    tethered: bool,
) -> None:
    """Run a graph, and publish its topics.

    GRAPH is a YAML file or a bundled name, such as `webcam`. A video plays at its own pace, and
    then the run ends.
    """
    from gazeflow.cli._display import StatusDisplay
    from gazeflow.engine.supervisor import Supervisor

    checked = _options.load_graph(
        graph, settings, source=source, profile=profile, no_profile=no_profile, port=port
    )
    with StatusDisplay() as display:
        supervisor = Supervisor(checked, display.show, display.say)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: supervisor.stop())
        if tethered:
            Thread(target=_at_end_of_input, args=(supervisor.stop,), daemon=True).start()
        status = supervisor.run()
        if status:
            display.sum_up(status)


def _at_end_of_input(then: Callable[[], None]) -> None:
    while os.read(0, 1024):
        pass
    then()
