"""Nodes that know nothing of eyes, for testing the engine."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazeflow.engine.node import Tick, keep, report, want_frames
from gazeflow.errors import UserError


@dataclass
class Picture:
    number: int
    pixels: np.ndarray  # all equal to `number`, and large enough for the ring


@dataclass
class Reading:
    number: int
    whole: bool


class Counter:
    def __init__(self, count: int = 10**9, fps: float = 100) -> None:
        self.count, self.fps = count, fps

    def frames(self, start_s: float) -> Iterator[tuple[float, Picture]]:
        for number in range(self.count):
            yield start_s + number / self.fps, Picture(number, np.full(50_000, number))


class Reader:
    """Checks a picture, slowly."""

    def __init__(self, delay_s: float = 0, log: Path | None = None, label: str = "") -> None:
        self.delay_s, self.log = delay_s, log
        report(label=label)

    def process(self, picture: Picture) -> Reading:
        time.sleep(self.delay_s)
        reading = Reading(picture.number, bool((picture.pixels == picture.number).all()))
        if self.log:
            with self.log.open("a") as log:
                print(reading.number, reading.whole, file=log)
        return reading

    def on_hang(self) -> None:
        self.delay_s = 600

    def on_ponder(self, for_s: float) -> None:
        time.sleep(for_s)

    def on_relabel(self, label: str) -> dict[str, str]:
        keep(label=label)
        report(label=label)
        return {"label": label}


class Tally:
    def __init__(self) -> None:
        self.count = 0

    def process(self, picture: Picture, reading: Reading) -> None:
        self.count += picture.number == reading.number

    def on_count(self, rest: bool = False) -> int:
        want_frames(not rest)
        return self.count

    def on_crash(self) -> None:
        os._exit(3)


class Compared(NamedTuple):
    same: bool
    evens: list[int]


class Compare:
    def process(self, tick: Tick, one: Reading, other: Reading) -> Compared:
        same = one == other == Reading(tick.frame, whole=True)
        return Compared(same, [] if one.number % 2 else [one.number])

    def finish(self) -> dict[str, list[int]]:
        return {"evens": [-2]}


class Faulty:
    def __init__(self, fault: str) -> None:
        self.fault = fault
        if fault == "start":
            raise KeyError("no such thing")
        if fault == "dawdle":
            subprocess.run([sys.executable, "-c", "import time; time.sleep(600)"])

    def process(self, reading: Reading) -> Reading:
        if self.fault == "refuse":
            raise UserError("Turn it off and on.")
        if self.fault == "exit":
            os._exit(3)
        return Reading(reading.number // 0, True)


class Tardy:
    """Never comes back from a restart."""

    def __init__(self, again: bool = False) -> None:
        keep(again=True)
        time.sleep(600 * again)

    def process(self, reading: Reading) -> Reading:
        return reading
