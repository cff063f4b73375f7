from contextlib import closing, suppress
from pathlib import Path

import click

from gazeflow.cli import _options, _page
from gazeflow.errors import UserError


@click.command()
@click.argument("path", metavar="LABELS", type=_options.PATH)
@click.option("--screen", type=_options.Size(), help="In pixels.  [default: as the table says]")
@click.option("-o", "--output", type=_options.PATH, help="[default: LABELS, as .ranking.csv]")
@click.option("--reject-flagged", is_flag=True, help="Reject what is flagged and not approved.")
@click.option("--no-page", is_flag=True, help="Only write the ranking.")
@_options.graph
@_options.settings
@click.option("--port", type=_options.PORT, help="Of the page.  [default: a free one]")
@_page.no_browser
def command(
    path: Path,
    screen: tuple[float, float] | None,
    output: Path | None,
    reject_flagged: bool,
    no_page: bool,
    graph: str,
    settings: tuple[str, ...],
    port: int | None,
    no_browser: bool,
) -> None:
    """Find bad samples among labelled frames, and reject them.

    It writes a ranking, most doubtful first, and opens a page on which to decide. Decisions are
    stored beside LABELS, and no picture is deleted. `train`, `calibrate` and `evaluate` leave out
    what is rejected.
    """
    from gazeflow.messages import Screen
    from gazeflow.storage import refuse_overwriting, write_csv
    from gazeflow.training import decisions, doubts
    from gazeflow.training.crops import open_crops
    from gazeflow.training.labels import read_labels
    from gazeflow.training.review import Review

    labels = read_labels(path, screen and Screen.of(screen, None, Screen().distance_mm))
    stored = decisions.path_for(labels.path)
    output = output or labels.path.with_name(f"{labels.path.stem}.ranking.csv")
    if output.resolve() == stored.resolve():
        raise UserError(f"{output} is where the decisions go. Name another file with -o.")
    refuse_overwriting(output, [labels.path, *{entry.path for entry in labels.entries}])
    checked = _options.load_graph(graph, settings, no_profile=True)
    with open_crops(checked, labels, _options.progress) as crops:
        found = doubts.assess(labels, crops, _options.progress)
        review = Review(labels, crops, found)
        write_csv(output, review.ranking())
        summary = review.summary()
        why = ", ".join(f"{count} {flag}" for flag, count in summary["flags"].items() if count)
        flagged = f"{summary['flagged']} of {len(labels)} frames are flagged"
        click.echo(f"Wrote {output}. {flagged}{why and ': '}{why}.", err=True)
        for remark in doubts.remarks(labels, found):
            click.echo(remark, err=True)
        if reject_flagged:
            review.reject_flagged()
        if not no_page:
            from gazeflow.web.review import ReviewServer

            with closing(ReviewServer(review, port or 0)) as server, suppress(KeyboardInterrupt):
                _page.browse(server.url, no_browser)
                click.echo("Review in that page, then close it or press Ctrl-C.", err=True)
                server.wait()
    if stored.exists():
        summary = review.summary()
        counts = f"{summary['rejected']} are rejected and {summary['approved']} approved"
        click.echo(f"{counts}, in {stored}.", err=True)
