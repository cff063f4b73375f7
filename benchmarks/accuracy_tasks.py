"""The gaze score's tasks. As a script, in the peers' environment, it prints a peer's answers."""

import csv
import json
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from peers import PEERS, EyeTrax, frames


class Task(NamedTuple):
    protocol: str
    calibrate: Path
    test: Path
    screen_px: tuple[int, int]


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def read_tasks(data: Path) -> list[Task]:
    return [
        Task(
            f"{path.parent.name}: {row['protocol']}",
            path.parent / row["calibrate"],
            path.parent / row["test"],
            (int(row["width"]), int(row["height"])),
        )
        for path in sorted(data.glob("*/tasks.csv"))
        for row in read_rows(path)
    ]


def _of_still(peer: Any, still: np.ndarray) -> np.ndarray | None:
    """Both peers smooth their landmarks over time, which would blend unrelated stills."""
    if isinstance(peer, EyeTrax):
        peer.features(still)  # it looks for the face where it last was, so let it settle
        peer._estimator._mp_last_ts_ms += 100_000
        return peer.features(still)
    was, peer._align.enable_filter = peer._align.enable_filter, False
    row = peer.features(still)
    peer._align.enable_filter = was
    return row


def peer_answers(name: str, tasks: list[Task]) -> Iterator[list[list[float]]]:
    """Yield each task's points in pixels: the peer's own features, through its default ridge."""
    peer = PEERS[name]()

    @cache
    def features(path: Path, is_video: bool) -> list[np.ndarray | None]:
        if is_video:
            return [peer.features(pixels) for pixels in frames(str(path))]
        return [_of_still(peer, cv2.imread(str(path)))]

    def labelled(path: Path) -> Iterator[tuple[np.ndarray | None, tuple[float, float]]]:
        for row in read_rows(path):
            seen = features(path.parent / row["file"], bool(row.get("frame")))
            yield seen[int(row.get("frame") or 0)], (float(row["x"]), float(row["y"]))

    for task in tasks:
        pairs = [pair for pair in labelled(task.calibrate) if pair[0] is not None]
        peer.fit(*map(np.array, zip(*pairs, strict=True)))
        yield [
            [np.nan, np.nan] if row is None else list(map(float, peer.predict(row)))
            for row, _ in labelled(task.test)
        ]


if __name__ == "__main__":
    print(json.dumps(list(peer_answers(sys.argv[1], read_tasks(Path(sys.argv[2]))))))
