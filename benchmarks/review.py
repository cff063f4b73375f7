"""How many shuffled labels `gazeflow review` ranks among its worst fifth.

    python benchmarks/review.py DATA/randomdots DATA/clickdot DATA/skilteee

Each folder has a tasks.csv, as for accuracy.py. All the frames that it names for one screen make
one set, in the order of their names, with no subject or sitting.
"""

import csv
import re
import sys
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from gazeflow.cli._options import load_graph, progress
from gazeflow.messages import Screen
from gazeflow.storage import write_csv
from gazeflow.training import doubts
from gazeflow.training.crops import open_crops
from gazeflow.training.labels import read_labels

SEEDS = range(10)


def records(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def sets(folder):
    found = defaultdict(dict)
    for task in records(folder / "tasks.csv"):
        for row in records(folder / task["calibrate"]) + records(folder / task["test"]):
            size = int(task["width"]), int(task["height"])
            found[size][str((folder / row["file"]).absolute())] = row["x"], row["y"]
    for size, rows in found.items():
        names = sorted(rows, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(9), name))
        yield Screen.of(size, None, 600), [(name, *rows[name]) for name in names]


def caught(crops, labels, seed):
    """A tenth of the rows pass their labels round. Return the share of all, and of the changed."""
    wrong = np.random.default_rng(seed).permutation(len(labels))[: len(labels) // 10]
    targets = labels.targets.copy()
    targets[wrong] = targets[np.roll(wrong, 1)]
    order = doubts.assess(replace(labels, targets=targets), crops).order
    found = np.isin(wrong, order[: len(labels) // 5])
    return found.mean(), found[(targets != labels.targets).any(axis=1)[wrong]].mean()


def main():
    graph = load_graph("webcam", no_profile=True)
    print("| Set | Frames | Flagged as it is | Caught (worst) | Of those that changed (worst) |")
    print("|---|---|---|---|---|")
    for folder in map(Path, sys.argv[1:]):
        for screen, rows in sets(folder):
            with tempfile.TemporaryDirectory() as work:
                write_csv(table := Path(work, "labels.csv"), [("file", "x", "y"), *rows])
                labels = read_labels(table, screen)
                with open_crops(graph, labels, progress) as crops:
                    flagged = doubts.assess(labels, crops).flagged.mean()
                    shares = [caught(crops, labels, seed) for seed in SEEDS]
            name = f"`{folder.name}`, {screen.width_px}x{screen.height_px}"
            figures = (f"{one.mean():.0%} ({one.min():.0%})" for one in np.transpose(shares))
            print(f"| {name} | {len(rows)} | {flagged:.0%} | {' | '.join(figures)} |", flush=True)


if __name__ == "__main__":
    main()
