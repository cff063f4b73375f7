import json
import re
import shlex
from pathlib import Path

import click

from gazeflow import DEFAULT_PORT
from gazeflow.cli import _options, _page
from gazeflow.errors import UserError, suggest
from gazeflow.training.plan import MAX_TARGETS, USUAL

_OFFSET_MS = click.IntRange(-3000, 3000)


@click.command()
@click.option("-o", "--output", type=_options.PATH, required=True, help="The table of labels.")
@click.option("--subject", required=True, help="Who sits: a name or a code.")
@click.option("--sitting", help="[default: the last one if it is unfinished, or the next number]")
@click.option(
    "--tasks",
    default=",".join(f"{task}={count}" for task, count in USUAL.items()),
    show_default=True,
    metavar="TASK[=TARGETS],...",
)
@click.option(
    "--click-window-ms",
    type=(_OFFSET_MS, _OFFSET_MS),
    default=(0, 500),
    show_default=True,
    metavar="FROM TO",
    help="The frames to keep, from the press. Negative is before it.",
)
@_options.graph
@_options.source
@_options.settings
@click.option("--port", type=_options.PORT, default=DEFAULT_PORT, show_default=True)
@_page.no_browser
def command(
    output: Path,
    subject: str,
    sitting: str | None,
    tasks: str,
    click_window_ms: tuple[int, int],
    graph: str,
    source: str | None,
    settings: tuple[str, ...],
    port: int,
    no_browser: bool,
) -> None:
    """Collect labelled frames to train on.

    It opens a page of the running graph, or of one that it starts, and ends when that page is
    closed. Each target is saved at once, in a folder beside the table. Run it again to resume, or
    to add a sitting or a subject.
    """
    wanted = [_task(text) for text in tasks.split(",")]
    if click_window_ms[0] > click_window_ms[1]:
        raise UserError("--click-window-ms takes the earlier time first, as in -400 -100.")
    from gazeflow import launch
    from gazeflow.training.collection import check, count_frames

    output = output / "labels.csv" if output.is_dir() else output
    check(output, subject, sitting)
    before = count_frames(output)
    job = {
        "output": str(output.absolute()),
        "subject": subject,
        "sitting": sitting,
        "tasks": wanted,
        "window_s": [offset_ms / 1000 for offset_ms in click_window_ms],
    }
    options, choices = launch.options(settings, source), {"collect": json.dumps(job)}
    _, failure = _page.attend("Collect", graph, options, port, no_browser, choices, "collect_stop")
    if (now := count_frames(output)) == before:
        raise failure or UserError("No frames were collected.")
    click.echo(f"Added {now - before} frames to {output}, which lists {now}.", err=True)
    if failure:
        raise failure
    click.echo(f"Next: gazeflow review {shlex.quote(str(output))}", err=True)


def _task(text: str) -> tuple[str, int]:
    name, _, count = text.strip().lower().partition("=")
    usual: dict[str, int] = {task: number for task, number in USUAL.items()}  # noqa: C416
    if (name := name.replace("-", "_")) not in usual:
        raise UserError(f"There is no task '{name}'. {suggest(name, usual)}")
    if count and not (re.fullmatch(r"[0-9]{1,6}", count) and 1 <= int(count) <= MAX_TARGETS):
        raise UserError(f"The task {name} takes from 1 to {MAX_TARGETS} targets, not '{count}'.")
    return name, int(count or usual[name])
