"""Tables and notices for a person at a terminal."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self

from rich import box
from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text


def table(header: Sequence[str], rows: Iterable[Sequence[object]], left: int = 1) -> Table:
    """The first `left` columns hold words, and the rest numbers."""
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for number, name in enumerate(header):
        grid.add_column(name, justify="left" if number < left else "right", overflow="fold")
    for row in rows:
        grid.add_row(*map(_cell, row))
    return grid


def _cell(value: object) -> Text:
    return Text("" if value is None else f"{value:.2f}" if isinstance(value, float) else str(value))


class StatusDisplay:
    """A live table on a terminal; in a log, only what changes.

    A thread of its own prints, as a terminal may be paused or gone, and a log's disk full.
    """

    def __init__(self) -> None:
        self._console = Console(stderr=True, markup=False, highlight=False, emoji=False)
        self._live = Live(console=self._console, auto_refresh=False, transient=True)
        self._facts: dict[str, str] = {}
        self._printer = ThreadPoolExecutor(1)

    def __enter__(self) -> Self:
        if self._console.is_terminal:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._printer.submit(self._live.stop)
        self._printer.shutdown()

    def say(self, text: str) -> None:
        self._printer.submit(self._console.print, text, soft_wrap=True)

    def show(self, status: dict[str, Any]) -> None:
        self._say_news(status)
        if self._live.is_started:
            header = "node", "FPS", "work ms", "since capture ms", "drops", "restarts"
            rows = [
                (
                    name,
                    f"{node['rate_hz']:.1f}",
                    *((node[key] or {}).get("median", "") for key in ("work_ms", "latency_ms")),
                    node["drops"],
                    node["restarts"],
                )
                for name, node in status["nodes"].items()
            ]
            self._printer.submit(self._live.update, table(header, rows), refresh=True)

    def sum_up(self, status: dict[str, Any]) -> None:
        self._say_news(status)
        source = next(iter(status["nodes"].values()))
        self.say(f"{source['frames']} frames processed, {source['drops']} dropped.")

    def _say_news(self, status: dict[str, Any]) -> None:
        for name, node in status["nodes"].items():
            facts = ", ".join(f"{k} {v}" for k, v in node["info"].items() if v not in (None, ""))
            if facts != self._facts.get(name, ""):
                self._facts[name] = facts
                self.say(f"{name}: {facts}")
