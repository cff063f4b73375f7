import click

from gazeflow.cli import _options


@click.command()
@click.argument("graph")
@_options.settings
@click.option("--mermaid", is_flag=True, help="Draw the graph as a Mermaid flowchart.")
def command(graph: str, settings: tuple[str, ...], mermaid: bool) -> None:
    """Check a graph without running it, or draw it."""
    checked = _options.load_graph(graph, settings)
    topics = ", ".join([*checked.publish, "status"])
    summary = f"{graph} is sound: {len(checked.nodes)} nodes. It publishes {topics}."
    click.echo(checked.mermaid() if mermaid else summary)
