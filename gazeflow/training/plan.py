"""What a person is asked to look at in one sitting. It is the same whenever that is resumed."""

import math
import random
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

Task = Literal["grid", "dots", "pursuit", "click", "off_screen"]
Point = tuple[float, float]  # fractions of the screen

OFF_SCREEN: Task = "off_screen"
# How many targets each task has, unless the user says.
USUAL: dict[Task, int] = {"grid": 20, "dots": 40, "pursuit": 4, "click": 20, OFF_SCREEN: 8}
MAX_TARGETS = 2000
_EDGE = 0.03
_BEYOND = 0.3  # about a hand's length, at a desktop monitor


class Step(NamedTuple):
    task: Task
    number: int  # within its task
    points: list[Point]  # one, or the corners of a sweep

    @property
    def name(self) -> str:
        return f"{self.task}-{self.number}"


def plan(tasks: Sequence[tuple[Task, int]], seed: str) -> list[Step]:
    return [
        Step(task, number, points)
        for task, count in dict(tasks).items()
        for number, points in enumerate(_LAYOUTS[task](count, random.Random(f"{seed} {task}")))
    ]


def _inside(share: float) -> float:
    return _EDGE + (1 - 2 * _EDGE) * share


def _scattered(count: int, chance: random.Random) -> list[list[Point]]:
    """Roberts's R2 sequence leaves no gaps, wherever it is cut short. Jitter hides its order."""
    x, y, jitter = chance.random(), chance.random(), 0.15
    return [
        [
            (
                _inside((x + 0.754877666 * n + jitter * chance.random()) % 1),
                _inside((y + 0.569840291 * n + jitter * chance.random()) % 1),
            )
        ]
        for n in range(count)
    ]


def _grid(count: int, chance: random.Random) -> list[list[Point]]:
    """A whole grid of at least `count` dots, in a shuffled order."""
    columns = max(math.ceil(math.sqrt(count)), 2)
    rows = max(math.ceil(count / columns), 2)
    dots = [
        [(_inside(column / (columns - 1)), _inside(row / (rows - 1)))]
        for column in range(columns)
        for row in range(rows)
    ]
    return chance.sample(dots, len(dots))


def _sweeps(count: int, chance: random.Random) -> list[list[Point]]:
    """Across and back, then down and back, in turn. Each leg lies in another third."""
    sweeps = []
    for n in range(count):
        thirds = [_inside((third + chance.random()) / 3) for third in range(3)]
        corners = [(_inside((leg + n // 2) % 2), third) for leg, third in enumerate(thirds)]
        sweeps.append([(y, x) if n % 2 else (x, y) for x, y in corners])
    return sweeps


def _around(count: int, chance: random.Random) -> list[list[Point]]:
    """Beyond each edge in turn."""
    places = []
    for n in range(count):
        along, beyond = chance.uniform(0.15, 0.85), (-_BEYOND, 1 + _BEYOND)[n // 2 % 2]
        places.append([(along, beyond) if n % 2 else (beyond, along)])
    return places


_LAYOUTS: dict[Task, Callable[[int, random.Random], list[list[Point]]]] = {
    "grid": _grid,
    "dots": _scattered,
    "pursuit": _sweeps,
    "click": _scattered,
    OFF_SCREEN: _around,
}
