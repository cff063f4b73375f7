"""What the tracker sees in each row of a labelled set. It is worked out once, and kept on disk.

The file is a run of records, each under a key of its frame and of the tracker's settings. So
rows may be added, removed or reordered, and an interrupted run loses nothing. Records are read
one by one, not mapped, so that memory does not grow with the pictures.
"""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import IO, Any

import msgspec
import numpy as np
from msgspec.structs import astuple
from numpy.typing import NDArray

from gazeflow import offline
from gazeflow.calibration.fitting import Sample
from gazeflow.engine.graph import Graph
from gazeflow.errors import UserError
from gazeflow.messages import Camera, Eyes, Face, Head
from gazeflow.training.labels import Labels
from gazeflow.training.wiring import with_face_crop
from gazeflow.vision.eyes import PATCH_HEIGHT, PATCH_WIDTH
from gazeflow.vision.face import FACE_SIDE

SUFFIX = ".crops1"  # raise the number when a record, or the way that it is cut, changes
FACTS = np.dtype(
    [
        ("key", "<u8"),
        ("found", np.bool_),  # if not, all else is zero
        ("ear", "<f4"),
        ("head", "<f4", 6),
        ("image_px", "<i4", 2),
        ("iris_px", "<f4", (2, 2)),
        ("lids_px", "<f4", (2, 16, 2)),
    ]
)
_RECORD = np.dtype(
    [
        *FACTS.descr,
        ("activations", "<f2", (2, 2048)),
        ("patches", np.uint8, (2, PATCH_HEIGHT, PATCH_WIDTH, 3)),
        ("face_crop", np.uint8, (FACE_SIDE, FACE_SIDE, 3)),
    ]
)


class Crops:
    """Rows are those of the labels. `facts` has a FACTS for each, and is held in memory."""

    def __init__(self, labels: Labels, file: IO[bytes], keys: NDArray[np.uint64]) -> None:
        self.labels, self._file = labels, file
        facts = _read_facts(file)
        order = np.argsort(facts["key"])
        self._places = order[np.searchsorted(facts["key"][order], keys)]
        self.facts = facts[self._places]

    def sample(self, row: int) -> Sample:
        """Return a row in which a face was found. It lacks the mesh and the iris model's crops."""
        self._file.seek(int(self._places[row]) * _RECORD.itemsize)
        [record] = np.frombuffer(self._file.read(_RECORD.itemsize), _RECORD)
        (width_px, height_px), (x, y) = record["image_px"].tolist(), self.labels.targets[row]
        eyes = Eyes(
            iris_px=record["iris_px"],
            lids_px=record["lids_px"],
            ear=float(record["ear"]),
            patches=record["patches"],
            crops=np.empty(0, np.uint8),
            activations=record["activations"].astype(np.float32),
            camera=Camera(width_px, height_px),
            face_crop=record["face_crop"],
        )
        face = Face(np.empty((0, 3), np.float32), (width_px, height_px))
        return Sample(face, Head(*record["head"].tolist()), eyes, (float(x), float(y)))


def crops_path(labels: Path) -> Path:
    return labels.with_name(f".{labels.name}{SUFFIX}")


@contextmanager
def open_crops(graph: Graph, labels: Labels, progress: offline.Progress) -> Iterator[Crops]:
    """Track the rows that were not yet tracked, rejected ones too, and yield the crops of all."""
    graph, path = with_face_crop(graph), crops_path(labels.path)
    ports = [offline.last_port(graph, kind | None) for kind in (Head, Eyes)]
    settings = [graph.nodes[name] for name in graph.feeding(*ports)]
    keys = _keys(labels, msgspec.json.encode([(spec.type, spec.params) for spec in settings]))
    with _store(path) as file:
        stored = _read_facts(file)["key"]
        if 2 * np.isin(stored, keys).sum() < len(stored):  # mostly of frames that are gone
            stored = stored[:0]
        file.truncate(len(stored) * _RECORD.itemsize)
        firsts = np.sort(np.unique(keys, return_index=True)[1])
        if len(rows := firsts[~np.isin(keys[firsts], stored)]):
            for tick, (head, eyes) in offline.run(graph, labels.frames(rows), ports, progress):
                _append(file, _record(keys[rows[tick.frame]], head, eyes), path)
        yield Crops(labels, file, keys)


def _store(path: Path) -> IO[bytes]:
    """It holds faces, so it is private, and lies with the frames, to be deleted with them."""
    try:
        return open(path, "a+b", 0, opener=lambda name, flags: os.open(name, flags, 0o600))
    except OSError:  # a lab's shared data is often read-only
        return tempfile.TemporaryFile("a+b", 0)


def _append(file: IO[bytes], record: bytes, path: Path) -> None:
    try:
        whole = file.write(record) == len(record)
    except OSError:
        whole = False
    if not whole:
        raise UserError(f"Cannot write {path}, which takes 30 kB a frame. Free some disk space.")


def _keys(labels: Labels, settings: bytes) -> NDArray[np.uint64]:
    @cache
    def version(path: Path) -> tuple[int, int]:
        return (stat := path.stat()).st_size, stat.st_mtime_ns

    texts = (repr((settings, e.name, e.frame, version(e.path))) for e in labels.entries)
    digests = (hashlib.blake2b(text.encode(), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(digests), np.uint64)


def _read_facts(file: IO[bytes]) -> NDArray[np.void]:
    """Of each whole record."""
    content = bytearray()
    for place in range(file.seek(0, os.SEEK_END) // _RECORD.itemsize):
        file.seek(place * _RECORD.itemsize)
        content += file.read(FACTS.itemsize)
    return np.frombuffer(content, FACTS)


def _record(key: int, head: Head | None, eyes: Eyes | None) -> bytes:
    record: Any = np.zeros((), _RECORD)
    record["key"] = key
    if head and eyes:
        record["found"], record["head"] = True, astuple(head)
        record["image_px"] = eyes.camera.width_px, eyes.camera.height_px
        for name in ("ear", "iris_px", "lids_px", "activations", "patches", "face_crop"):
            record[name] = getattr(eyes, name)
    return bytes(record.tobytes())
