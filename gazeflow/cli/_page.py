"""Open a running graph's page."""

import webbrowser
from pathlib import Path
from threading import Thread
from urllib.parse import urlencode

import click

no_browser = click.option("--no-browser", is_flag=True, help="Only print the page's address.")


def open_page(port: int, no_browser: bool, **choices: object) -> None:
    from gazeflow import wire

    url = Path(wire.request(port, "page")["url_file"]).read_text()
    if given := {key: value for key, value in choices.items() if value is not None}:
        url += f"#{urlencode(given)}"
    click.echo(url)
    if not no_browser:  # a browser may not return until it is closed
        opening = Thread(target=webbrowser.open, args=(url,), daemon=True)
        opening.start()
        opening.join(3)
