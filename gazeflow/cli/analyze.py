from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from gazeflow.analysis.settings import StudyLayout
from gazeflow.cli import _options, _samples
from gazeflow.events.settings import BlinkSettings, IvtSettings


@click.command()
@click.argument("sources", metavar="INPUT...", nargs=-1, required=True, type=_options.PATH)
@click.option("-o", "--output", type=_options.PATH, required=True, help="The folder to write in.")
@_samples.screen(required=False)
@_samples.method(
    "methods", multiple=True, default=["ivt"], help="Give both to set them side by side."
)
@click.option("--areas", type=_options.PATH, help="A CSV of name,left,top,right,bottom in pixels.")
@click.option("--stimulus", type=_options.PATH, help="An image that filled the screen.")
@click.option(
    "--show", type=click.IntRange(0), default=24, show_default=True, help="Trials to draw."
)
@_samples.options_for(StudyLayout, IvtSettings, BlinkSettings)
def command(
    sources: tuple[Path, ...],
    output: Path,
    methods: tuple[str, ...],
    areas: Path | None,
    stimulus: Path | None,
    show: int,
    **options: Any,
) -> None:
    """Write a study's tables and its HTML report.

    Each INPUT is a recording, or a table of any tracker's samples, which needs the screen's sizes
    and distance. Columns `subject`, `condition` and `trial` divide a table.
    """
    from gazeflow.analysis import plots, report, study, summary, trials
    from gazeflow.capture.stored import read_image
    from gazeflow.storage import refuse_overwriting, replacing
    from gazeflow.tables import write_table

    for name in ("summary.csv", "events.csv", "dwell.csv", "report.html"):
        refuse_overwriting(output / name, [*sources, areas, stimulus])
    image = read_image(stimulus) if stimulus else None
    ivt, blink = _samples.build(IvtSettings, options), _samples.build(BlinkSettings, options)
    layout = _samples.build(StudyLayout, options)
    inputs = trials.read_study(sources, _samples.geometry(options), layout)
    found = study.examine(inputs, list(dict.fromkeys(methods)), ivt, blink, show)
    boxes = summary.read_areas(areas, found.screens) if areas else []
    tables = {"summary": summary.summarise(found), "events": found.events} if found.screens else {}
    if boxes:
        tables["dwell"] = summary.dwell(found, boxes)
    settings = {"preset": ivt.preset} | ivt.resolved() | asdict(blink)
    page = report.render(found, tables, plots.Backdrop(image, boxes), settings)
    for name, table in tables.items():
        write_table(output / f"{name}.csv", table if found.compares else table.drop("method"))
    with replacing(output / "report.html") as file:
        file.write(page.encode(errors="backslashreplace"))
    written = ", ".join([*(f"{name}.csv" for name in tables), "report.html"])
    click.echo(f"Wrote {written} in {output}.", err=True)
