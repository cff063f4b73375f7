import click

from gazeflow import DEFAULT_PORT
from gazeflow.cli import _options, _page


@click.command()
@click.option("--port", type=_options.PORT, default=DEFAULT_PORT, show_default=True)
@_page.no_browser
def command(port: int, no_browser: bool) -> None:
    """Open a running graph's page: live view, set-up and calibration."""
    from gazeflow import wire

    wire.request(port, "clock", 2)
    _page.open_page(port, no_browser, view="live")
