"""Put stored frames through a graph: to track them, calibrate on them or score them."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from operator import itemgetter
from pathlib import Path
from typing import Any, Protocol, TypeVar

from gazeflow.calibration import fitting, profile
from gazeflow.calibration.quality import Quality, Watch, assess
from gazeflow.capture.stored import Entry, Stored
from gazeflow.capture.video import as_frame
from gazeflow.engine import catalog
from gazeflow.engine.graph import Graph, Port
from gazeflow.engine.inline import run_inline
from gazeflow.engine.node import Tick
from gazeflow.errors import UserError
from gazeflow.messages import Eyes, Face, Gaze, Head, Pupil, Screen
from gazeflow.storage import refuse_overwriting
from gazeflow.training.labels import read_labels
from gazeflow.training.wiring import model_of
from gazeflow.vision.network import open_network

MAX_CALIBRATION_FRAMES = 30_000
GAZE_COLUMNS = ("x", "y", "valid", "state", "ear", "calibrated", "confidence", "raw_x", "raw_y")
HEAD_COLUMNS = Head.__struct_fields__

T = TypeVar("T")


class Progress(Protocol):
    def __call__(self, items: Iterable[T], total: int) -> Iterable[T]: ...


def _silent(items: Iterable[T], total: int) -> Iterable[T]:
    return items


def track(graph: Graph, stored: Stored, progress: Progress = _silent) -> Iterator[list[Any]]:
    """Yield a header, then a row for each input frame, in order."""
    if "pupil" in graph.publish and "gaze" not in graph.publish:
        parts = [(last_port(graph, Pupil, prefer="pupil"), "", Pupil.__struct_fields__)]
    else:
        parts = [
            (last_port(graph, Gaze, prefer="gaze"), "", GAZE_COLUMNS),
            (last_port(graph, Head | None, prefer="head"), "head_", HEAD_COLUMNS),
        ]
    ports, _, columns = zip(*parts, strict=True)
    listed = ["file", "file_frame"] if stored.entries else []
    yield ["frame", "t", *(prefix + name for _, prefix, names in parts for name in names), *listed]
    rows = (
        [
            tick.frame,
            tick.t,
            *(getattr(v, n, None) for v, names in zip(values, columns, strict=True) for n in names),
        ]
        for tick, values in run(graph, stored, ports, progress)
    )
    if not listed:
        yield from rows
        return
    for row, entry in zip(sorted(rows, key=itemgetter(0)), stored.entries, strict=True):
        yield [*row, entry.name, entry.frame]


def calibrate(
    graph: Graph, path: Path, screen: Screen, output: Path, progress: Progress = _silent
) -> tuple[int, int]:
    """Write a profile. Return how many frames it used, and how many it was offered."""
    labels = read_labels(path, screen, most_on_screen=False)
    rows = labels.aimed
    if len(rows) > MAX_CALIBRATION_FRAMES:
        raise UserError(
            f"{path} lists over {MAX_CALIBRATION_FRAMES} frames. A few hundred will do."
        )
    refuse_overwriting(
        output, [labels.path, model_of(graph), *{entry.path for entry in labels.entries}]
    )
    targets = [(x, y) for x, y in labels.targets[rows].tolist()]
    fitting.check_targets(targets)
    network = open_network(model_of(graph))
    ports = [last_port(graph, kind | None) for kind in (Face, Head, Eyes)]
    samples = [
        profile.Sample(face, head, eyes, targets[tick.frame])
        for tick, (face, head, eyes) in run(graph, labels.frames(rows), ports, progress)
        if face and head and eyes
    ]
    if not samples:
        raise UserError(f"No face was found in the frames of {path}. Check that they show one.")
    samples = fitting.with_open_eyes(samples)
    marks = [_mark(labels.entries[row]) for row in rows]
    profile.save(output, fitting.fit(samples, screen, network), samples, marks)
    return len(samples), len(rows)


def evaluate(
    graph: Graph, path: Path, screen: Screen, fitted_on: Sequence[int], progress: Progress
) -> tuple[Quality, int]:
    """Return the quality on labelled frames, and how many were the calibration's own."""
    labels = read_labels(path, screen, most_on_screen=False)
    own, kept = set(fitted_on), labels.aimed.tolist()
    fresh = [row for row in kept if _mark(labels.entries[row]) not in own]
    if not fresh:
        raise UserError(
            f"The profile was fitted on every frame of {path}, so its error there says nothing."
            " Give other frames."
        )
    ports, watches = [last_port(graph, Gaze, prefer="gaze")], list[Watch]()
    for tick, (gaze,) in run(graph, labels.frames(fresh), ports, progress):
        x, y = labels.targets[fresh[tick.frame]].tolist()
        if tick.cut or watches[-1].target != (x, y):
            watches.append(Watch((x, y), []))
        watches[-1].samples.append(gaze)
    return assess(watches, screen), len(kept) - len(fresh)


def _mark(entry: Entry) -> int:
    """Tell a stored frame from others, even once its file is moved or renamed."""
    with entry.path.open("rb") as file:
        content = file.read(-1 if entry.frame is None else 65_536)
    return zlib.crc32(f"{entry.path.stat().st_size} {entry.frame}".encode(), zlib.crc32(content))


def run(
    graph: Graph, stored: Stored, ports: Sequence[Port], progress: Progress
) -> Iterator[tuple[Tick, list[Any]]]:
    mirrored = graph.nodes[graph.source].params.get("mirrored", False) and not stored.unmirrored
    frames = ((tick, as_frame(pixels, mirrored)) for tick, pixels in stored.frames)
    with closing(run_inline(graph, frames, ports)) as results:
        yield from progress(results, stored.count_hint)


def last_port(graph: Graph, wanted: Any, prefer: str = "") -> Port:
    """Return the port of this type that a topic names, or else the one furthest down the graph."""
    ports = [
        Port(name, port)
        for name, spec in graph.nodes.items()
        for port, annotation in catalog.load(spec.address).outputs.items()
        if catalog.fits(annotation, wanted)
    ]
    if not ports:
        raise UserError(f"This needs a graph with a node that gives {catalog.type_name(wanted)}.")
    return port if (port := graph.publish.get(prefer)) and port in ports else ports[-1]
