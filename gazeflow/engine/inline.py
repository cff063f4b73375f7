"""Run a graph in this process: lossless, repeatable, and as fast as the frames come."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from gazeflow.engine.catalog import ONLY_OUTPUT
from gazeflow.engine.graph import Graph, Port
from gazeflow.engine.node import Tick
from gazeflow.engine.stage import Stage, fetch_files
from gazeflow.errors import UserError, explain
from gazeflow.threads import ahead

Row = tuple[Tick, dict[Port, Any]]


def run_inline(
    graph: Graph, frames: Iterable[tuple[Tick, Any]], ports: Sequence[Port]
) -> Generator[tuple[Tick, list[Any]], None, None]:
    """Put `frames` in the source's place, and yield the values of `ports` for each.

    Each node has a thread, and models and decoders release the GIL, so they run side by side.
    """
    names = graph.feeding(*ports)[1:]
    fetch_files(graph.nodes[name] for name in names)
    source = Port(graph.source, ONLY_OUTPUT)
    with ExitStack() as stack:
        rows = stack.enter_context(closing(ahead((t, {source: value}) for t, value in frames)))
        for name in names:
            with _blaming(name):
                stage = stack.enter_context(closing(Stage(graph.nodes[name])))
            steps = _steps(name, stage, graph.nodes[name].inputs, rows)
            rows = stack.enter_context(closing(ahead(steps)))
        for tick, values in rows:
            yield tick, [values[port] for port in ports]


def _steps(name: str, stage: Stage, wires: dict[str, Port], rows: Iterator[Row]) -> Iterator[Row]:
    for tick, values in rows:
        with _blaming(name):
            outputs = stage.step(tick, {key: values[port] for key, port in wires.items()})
        yield tick, values | {Port(name, port): value for port, value in outputs.items()}


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        raise UserError(f"Node '{name}' failed: {explain(error)}") from error
