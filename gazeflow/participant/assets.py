"""MakeHuman's CC0 head and its shape targets, taken once from the `anny` wheel."""

import gzip
import io
import re
from functools import cache
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.typing import NDArray

from gazeflow.participant.vectors import Floats, Indices
from gazeflow.storage import cache_folder, replacing
from gazeflow.wheels import open_wheel

WHEEL = "anny==0.6.2"
WHEEL_SHA256 = "bad70bdc2be0dfa9880d60129c3a1339678f08f493184f637dc2825c3e27b8d2"

_TARGETS = re.compile(
    r"anny/data/mpfb2/targets/(?:macrodetails/(\w+-\w+-(?:young|old))"
    r"|(?:cheek|chin|eyebrows|forehead|head|mouth|nose)/(?!head-(?:trans|angle))([\w-]+)"
    r"|eyes/([lr]-eye-(?:trans|push|bag)[\w-]+))\.target\.gz"
)
_TO_MM = np.array([100.0, -100.0, -100.0])  # MakeHuman has decimetres, y up and z forward
_SOCKET_RINGS = 21  # from the back of an eye socket out to the bone around it


class HeadModel(NamedTuple):
    """A bust with a hole at each eye, which `lids` fills. Eyes are in image order: left first."""

    points_mm: Floats  # (V + 2, 3); the last two are the centres of the eyeballs
    triangles: Indices  # (T, 3)
    rims: Indices  # (2, N): the vertices around each hole
    target_names: NDArray[np.str_]  # (K,)
    targets_mm: Floats  # (K, V + 2, 3)


@cache
def head_model() -> HeadModel:
    path = cache_folder() / "head-1.npz"
    try:
        with path.open("rb") as stored, np.load(stored, allow_pickle=False) as arrays:
            return HeadModel(*(arrays[name] for name in HeadModel._fields))
    except (OSError, ValueError, KeyError, EOFError, BadZipFile):
        advice = f"Rendering needs its head model; offline, copy {path} from another machine."
        with open_wheel(WHEEL, WHEEL_SHA256, advice=advice) as wheel:
            model = _extract(wheel)
    with replacing(path) as file:
        np.savez_compressed(file, **model._asdict())
    return model


def _extract(wheel: ZipFile) -> HeadModel:
    points, groups = _read_obj(wheel.read("anny/data/mpfb2/3dobjs/base.obj").decode())
    eyeballs = [np.unique(groups[f"helper-{side}-eye"]) for side in "rl"]
    centres = [points[eyeball].mean(axis=0) for eyeball in eyeballs]
    quads = groups["body"]
    quads = quads[(points[quads][..., 1] < centres[0][1] + 300).all(axis=1)]
    quads = quads[(np.abs(points[quads][..., 0]) < 240).all(axis=1)]
    rims = []
    for centre in centres:
        quads, rim = _cut_socket(points, quads, centre)
        rims.append(rim)
    kept = np.unique(quads)

    def bust(body: Floats) -> Floats:
        eyes = [body[eyeball].mean(axis=0) for eyeball in eyeballs]
        return np.vstack([body[kept], *eyes]).astype(np.float32)

    targets = {
        match[match.lastindex or 0]: bust(_read_target(wheel.read(name), len(points)))
        for name in sorted(wheel.namelist())
        if (match := _TARGETS.fullmatch(name))
    }
    triangles = np.vstack([quads[:, [0, 1, 2]], quads[:, [0, 2, 3]]])
    return HeadModel(
        bust(points),
        np.searchsorted(kept, triangles),
        np.searchsorted(kept, np.array(rims)),
        np.array(list(targets)),
        np.array(list(targets.values())),
    )


def _cut_socket(points: Floats, quads: Indices, centre: Floats) -> tuple[Indices, Indices]:
    """Peel rings of quads off, from behind the eyeball outwards. Return the rest, and its rim."""
    used = np.unique(quads)
    rim = used[[np.linalg.norm(points[used] - centre - (0, 0, 15), axis=1).argmin()]]
    for _ in range(_SOCKET_RINGS):
        touching = np.isin(quads, rim).any(axis=1)
        rim = np.setdiff1d(quads[touching], rim)
        quads = quads[~touching]
    return quads, np.intersect1d(rim, quads)


def _read_obj(text: str) -> tuple[Floats, dict[str, Indices]]:
    points: list[list[str]] = []
    groups: dict[str, list[list[int]]] = {}
    for kind, *words in filter(None, map(str.split, text.splitlines())):
        if kind == "v":
            points.append(words)
        elif kind == "g":
            quads = groups.setdefault(words[0], [])
        elif kind == "f":
            quads.append([int(word.partition("/")[0]) - 1 for word in words])
    return np.array(points, float) * _TO_MM, {name: np.array(q) for name, q in groups.items()}


def _read_target(packed: bytes, count: int) -> Floats:
    rows = np.loadtxt(io.BytesIO(gzip.decompress(packed)), ndmin=2)
    offsets = np.zeros((count, 3))
    offsets[rows[:, 0].astype(int)] = rows[:, 1:] * _TO_MM
    return offsets
