import signal
from pathlib import Path

import click

from gazeflow.cli import _options


@click.command()
@click.argument("graph")
@_options.source
@_options.profile
@_options.settings
@_options.port
def command(
    graph: str,
    source: str | None,
    profile: Path | None,
    no_profile: bool,
    settings: tuple[str, ...],
    port: int | None,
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
        status = supervisor.run()
        if status:
            display.sum_up(status)
