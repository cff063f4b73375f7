import os
from pathlib import Path

import click

from gazeflow.cli import _options
from gazeflow.errors import UserError


@click.command()
@click.argument("source", metavar="INPUT", type=_options.PATH)
@click.option(
    "-o", "--output", type=_options.PATH, required=True, help="A CSV, or a folder for a study."
)
@_options.profile
@_options.model
@_options.graph
@_options.settings
@click.option("--jobs", type=click.IntRange(1), help="Videos at a time.  [default: one a core]")
@click.option("--scheduler", metavar="ADDRESS", help="Track a study on your own Dask cluster.")
def command(
    source: Path,
    output: Path,
    profile: Path | None,
    no_profile: bool,
    model: Path | None,
    graph: str,
    settings: tuple[str, ...],
    jobs: int | None,
    scheduler: str | None,
) -> None:
    """Track stored frames, and write a row of gaze for each.

    INPUT is a video, an image, a folder of images, or a CSV list with the columns `file[,frame]`.
    It may also be a study: a folder of videos, at any depth. Each gets its own table, with the
    profile that lies beside it, and those that are done already are left as they are.
    """
    from gazeflow import study

    if source.is_dir() and output.suffix.lower() != ".csv" and study.videos_in(source):
        _track_study(source, output, profile, no_profile, model, graph, settings, jobs, scheduler)
        return
    if scheduler:
        raise UserError("--scheduler needs a folder of videos as INPUT, and a folder after -o.")
    from gazeflow import offline
    from gazeflow.capture.stored import open_stored
    from gazeflow.storage import refuse_overwriting, write_csv
    from gazeflow.training.wiring import model_of

    checked = _options.load_graph(
        graph, settings, profile=profile, no_profile=no_profile, model=model
    )
    stored = open_stored(source)
    files = {entry.path for entry in stored.entries}
    refuse_overwriting(output, [source, profile, model_of(checked), *files])
    count = write_csv(output, offline.track(checked, stored, _options.progress)) - 1
    if fault := stored.fault():
        raise UserError(f"{fault} The {count} frames that it has are tracked in {output}.")
    profiles = [
        node.params["profile"] for node in checked.nodes.values() if node.params.get("profile")
    ]
    how = f", with the profile {profiles[0]}" if profiles else ", uncalibrated"
    how = how if "gaze" in checked.publish else ""
    click.echo(f"Tracked {count} frames into {output}{how}.", err=True)


def _track_study(
    folder: Path,
    output: Path,
    profile: Path | None,
    no_profile: bool,
    model: Path | None,
    graph: str,
    settings: tuple[str, ...],
    jobs: int | None,
    scheduler: str | None,
) -> None:
    import msgspec

    from gazeflow import launch, study
    from gazeflow.engine.stage import fetch_files
    from gazeflow.training.wiring import model_of

    if any(setting.partition("=")[0].endswith(".profile") for setting in settings):
        raise UserError("For a study, give a profile with --profile.")
    # A study is of other people, so your own profile is no default here.
    checked = _options.load_graph(
        graph, settings, profile=profile, no_profile=no_profile or not profile, model=model
    )
    fetch_files(checked.nodes.values())
    beside = not (profile or no_profile) and "gaze" in checked.publish
    weights = path.read_bytes() if (path := model_of(checked)) else b""  # it may be trained anew
    tasks = study.plan(
        folder, output, profile, beside=beside, graph=msgspec.msgpack.encode(checked) + weights
    )
    todo, failed = [task for task in tasks if not task.done], 0
    options = [f"--graph={graph}", *launch.options(settings, None, model=model)]
    ended = study.track(todo, options, jobs or os.cpu_count() or 1, scheduler, Path.cwd())
    for number, (task, error) in enumerate(ended, 1):
        failed += bool(error)
        how = f"with {task.profile.name}" if task.profile else "with no profile"
        name = task.video.relative_to(folder.absolute())
        click.echo(
            f"[{number}/{len(todo)}] {name}: {f'FAILED. {error}' if error else how}", err=True
        )
    summary = f"{len(tasks) - failed} of {len(tasks)} videos are tracked in {output}"
    summary += f" ({len(tasks) - len(todo)} were already)." if len(todo) < len(tasks) else "."
    if failed:
        raise UserError(f"{summary} Mend those that failed, and run this again.")
    click.echo(summary, err=True)
