import os
import signal
from collections.abc import Callable
from pathlib import Path
from threading import Thread

import click

from gazeflow import DEFAULT_PORT
from gazeflow.cli import _options
from gazeflow.errors import UserError
from gazeflow.stdio import set_aside


@click.command()
@click.argument("graph")
@_options.source
@_options.profile
@_options.model
@_options.settings
@_options.port
@click.option("--share", metavar="ADDRESS", help="Also serve at this address of this machine.")
@click.option("--key", type=_options.PATH, help="With --share: graph.key from `gazeflow keys`.")
@click.option("--tethered", is_flag=True, help="Stop when standard input closes.")
def command(
    graph: str,
    source: str | None,
    profile: Path | None,
    no_profile: bool,
    model: Path | None,
    settings: tuple[str, ...],
    port: int | None,
    share: str | None,
    key: Path | None,
    tethered: bool,
) -> None:
    """Run a graph, and publish its topics.

    GRAPH is a YAML file or a bundled name, such as `webcam`. A video plays at its own pace, and
    then the run ends. GRAPH may also be a recording's folder, which is replayed.
    """
    from gazeflow.cli._display import StatusDisplay
    from gazeflow.engine.draft import bundled
    from gazeflow.engine.supervisor import Supervisor

    if graph not in bundled() and Path(graph).is_dir():
        if source or profile or model or settings:
            raise UserError(
                "A recording replays as it was. Leave out --source, --profile, --model and --set."
            )
        from gazeflow.recording.replay import Replay

        replay = Replay(Path(graph))
        _arrange_end(replay.stop, tethered)
        _share(share, port or DEFAULT_PORT, key)
        replay.run(port or DEFAULT_PORT, lambda text: click.echo(text, err=True))
        return
    checked = _options.load_graph(
        graph,
        settings,
        source=source,
        profile=profile,
        no_profile=no_profile,
        model=model,
        port=port,
    )
    _share(share, checked.port, key)
    with StatusDisplay() as display:
        supervisor = Supervisor(checked, display.show, display.say)
        _arrange_end(supervisor.stop, tethered)
        status = supervisor.run()
        if status:
            display.sum_up(status)


def _share(host: str | None, port: int, key: Path | None) -> None:
    if host and key:
        from gazeflow.engine.gateway import sharing
        from gazeflow.keys import Keys

        click.get_current_context().with_resource(sharing(host, port, Keys.read(key)))
        click.echo(f"Sharing on {host}:{port}, with the holder of the other key.", err=True)
    elif host or key:
        raise UserError("--share and --key go together. `gazeflow keys` makes the keys.")


def _arrange_end(stop: Callable[[], None], tethered: bool) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop())
    if tethered:
        Thread(target=_at_end_of_input, args=(set_aside(0), stop), daemon=True).start()


def _at_end_of_input(descriptor: int, then: Callable[[], None]) -> None:
    while os.read(descriptor, 1024):
        pass
    then()
