"""Open a page, and wait until its user is done."""

import webbrowser
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from threading import Thread
from typing import Any
from urllib.parse import urlencode

import click

from gazeflow.errors import UserError

_GONE_STATUSES = 3  # with no browser, which is longer than a reload takes
_SILENCE_S = 5

no_browser = click.option("--no-browser", is_flag=True, help="Only print the page's address.")


def browse(url: str, no_browser: bool) -> None:
    click.echo(url)
    if not no_browser:  # a browser may not return until it is closed
        opening = Thread(target=webbrowser.open, args=(url,), daemon=True)
        opening.start()
        opening.join(3)


def open_page(port: int, no_browser: bool, **choices: object) -> None:
    from gazeflow import wire

    url = Path(wire.request(port, "page")["url_file"]).read_text()
    if given := {key: value for key, value in choices.items() if value is not None}:
        url += f"#{urlencode(given)}"
    browse(url, no_browser)


def attend(
    verb: str,
    graph: str,
    options: list[str],
    port: int,
    no_browser: bool,
    choices: dict[str, Any],
    first: str = "clock",
) -> tuple[dict[str, Any], UserError | None]:
    """Show the page of the running graph, or of a new one, after sending it the command `first`.

    Once the page is closed, return what the nodes reported, and why the new graph failed, if so.
    """
    from gazeflow import launch, wire

    with ExitStack() as stack:
        run = None
        if not launch.answers(port):
            # The old profile may be the very thing that is damaged.
            run = launch.Launch(graph, port, [*options, "--no-profile"])
            stack.enter_context(closing(run)).wait_until_ready()
        elif options or graph != "webcam":
            raise UserError(
                f"A graph runs on port {port} already. To use it, leave out --graph, --source,"
                " --model and --set. To start another, give another --port."
            )
        wire.request(port, first)
        open_page(port, no_browser, **choices)
        click.echo(f"{verb} in that page, then close it or press Ctrl-C.", err=True)
        return _await_page(port), run.failure() if run and run.process.poll() else None


def _await_page(port: int) -> dict[str, Any]:
    from gazeflow import wire

    reported, absent = dict[str, Any](), 0
    with suppress(KeyboardInterrupt), wire.subscribe(port, ["status"]) as socket:
        # Second by second, or a machine that stood still would pass for a graph that has ended.
        while absent < _GONE_STATUSES and any(socket.poll(1000) for _ in range(_SILENCE_S)):
            nodes = wire.receive(socket)[1]["nodes"].values()
            facts = {key: value for node in nodes for key, value in node["info"].items()}
            absent = absent + 1 if facts.get("browsers") == 0 else 0
            reported |= facts
    return reported
