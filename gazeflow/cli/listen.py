from contextlib import suppress
from pathlib import Path

import click

from gazeflow import DEFAULT_PORT
from gazeflow.cli import _options

_PATIENCE_MS = 3000
_WAKE_MS = 500  # Windows takes Ctrl-C only between calls


@click.command()
@click.argument("topics", nargs=-1, metavar="[TOPIC]...")
@click.option("--port", type=_options.PORT, default=DEFAULT_PORT, show_default=True)
@click.option("--host", default="localhost", help="Another machine, which runs with --share.")
@click.option("--key", type=_options.PATH, help="With --host: client.key from `gazeflow keys`.")
@click.option("-n", "--count", type=click.IntRange(1), help="Stop after this many messages.")
def command(
    topics: tuple[str, ...], port: int, host: str, key: Path | None, count: int | None
) -> None:
    """Print a running graph's messages as JSON lines.

    With no TOPIC, print them all. Each line names its own under `topic`.
    """
    import msgspec

    from gazeflow import wire

    place = wire.Place.of(host, port, key)
    with suppress(KeyboardInterrupt), wire.subscribe(place, topics or [""]) as socket:
        if not socket.poll(_PATIENCE_MS):
            wanted = ", ".join(topics) or "messages"
            click.echo(f"Waiting for {wanted} on {wire.address(port, place.host)}...", err=True)
        printed = 0
        while printed != count:
            if socket.poll(_WAKE_MS):
                topic, message = wire.receive(socket)
                if not topics or topic in topics:  # ZeroMQ matches prefixes
                    click.echo(msgspec.json.encode({"topic": topic, **message}))
                    printed += 1
