"""What several commands share. Imports wait until a command runs, so that `--help` is quick."""

from __future__ import annotations

import math
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from gazeflow import DEFAULT_PORT
from gazeflow.errors import UserError

if TYPE_CHECKING:
    from gazeflow.engine.graph import Graph

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])

PATH = click.Path(path_type=Path, readable=False)
PORT = click.IntRange(1, 65535)


class Size(click.ParamType[tuple[float, float]]):
    name = "WxH"

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str:
        return self.name

    def convert(self, value: Any, param: Any, ctx: Any) -> tuple[float, float]:
        match = re.fullmatch(r"\s*(\d{1,6}(?:\.\d+)?)\s*[xX×]\s*(\d{1,6}(?:\.\d+)?)\s*", value)
        if not match or min(map(float, match.groups())) < 1:
            self.fail(f"'{value}' is not a width and a height, such as 1920x1080.", param, ctx)
        return float(match[1]), float(match[2])


class Positive(click.ParamType[float]):
    name = "number"

    def convert(self, value: Any, param: Any, ctx: Any) -> float:
        if not 0 < (number := click.FLOAT.convert(value, param, ctx)) < math.inf:
            self.fail(f"{value} is not a number above zero.", param, ctx)
        return float(number)


settings = click.option(
    "--set", "settings", multiple=True, metavar="NODE.PARAM=VALUE", help="Set a parameter."
)
source = click.option("--source", help="A camera's number or name, a URL, or a video file.")
graph = click.option("--graph", default="webcam", show_default=True, help="A path or bundled name.")
model = click.option(
    "--model", type=PATH, help="From `gazeflow train`.  [default: the shipped one]"
)
port = click.option("--port", type=PORT, help=f"To publish on.  [default: {DEFAULT_PORT}]")


def profile(command: F) -> F:
    own = click.option("--profile", type=PATH, help="[default: your own, once you have calibrated]")
    return own(click.option("--no-profile", is_flag=True, help="Run uncalibrated.")(command))


def load_graph(
    name: str,
    settings: Sequence[str] = (),
    *,
    source: str | None = None,
    profile: Path | None = None,
    no_profile: bool = False,
    model: Path | None = None,
    port: int | None = None,
) -> Graph:
    """Read a graph, lay the command line over it, and check it."""
    from msgspec.structs import replace

    from gazeflow.engine import checker, draft
    from gazeflow.storage import default_profile_path
    from gazeflow.training.wiring import with_model

    if profile and no_profile:
        raise UserError("Give either --profile or --no-profile.")
    sketch = draft.read(name)
    for setting in settings:
        sketch.set(setting)
    if source is not None:
        checker.set_everywhere(sketch, "source", source, "--source")
    if profile or no_profile:
        checker.set_everywhere(sketch, "profile", str(profile) if profile else None, "--profile")
        checker.set_everywhere(sketch, "labels", None, "--profile")
    elif (own := default_profile_path()).exists():
        checker.set_everywhere(sketch, "profile", str(own), "your profile", as_default=True)
    checked = with_model(checker.check(sketch), model)
    return replace(checked, port=port) if port else checked


def progress(items: Iterable[T], total: int, what: str = "Frames") -> Iterable[T]:
    """Show a bar on a terminal, and nothing in a log."""
    if not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    return track(items, what, total or None, console=console, refresh_per_second=4, transient=True)
