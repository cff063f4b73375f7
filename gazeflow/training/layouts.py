"""Other collectors' sets. They hold faces that are cut out, and each is put back into a frame.

So the one face tracker cuts every crop, here as live, and their own pictures of eyes go unread.
"""

from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import NamedTuple, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from gazeflow.capture.stored import Entry, find_file, read_list
from gazeflow.errors import UserError
from gazeflow.messages import Pixels
from gazeflow.tables import Table, columns_among, read_table

FACE_COLUMN = "file_path_face_image"
_GAZEL_PLACES = ["facex", "facey", "lefteyeleft", "lefteyeright", "righteyeleft", "righteyeright"]
_GAZEL_SIDE_PX, _GRID_CELLS, _GRIDS_SAMPLED = 224, 25, 200
_DEEPEST = 64  # folders in a path
_USUAL_FACE_PX, _USUAL_FRAME_PX = 190, (640, 480)  # a webcam at arm's length

Doubles = NDArray[np.float64]


class Listing(NamedTuple):
    entries: list[Entry]
    table: Table
    targets_px: Doubles
    framed: Callable[[int, Pixels], Pixels]  # from a row and its picture to a camera's frame


def read_listing(path: Path) -> Listing:
    """Tell the layout by the table's header."""
    names = columns_among(path, ["file", FACE_COLUMN, "gazex"])
    if "file" not in names and FACE_COLUMN in names:
        table = _rows(path, [FACE_COLUMN], ["x", "y"])
        return Listing(_find_faces(table), table, _columns(table, "x", "y"), _centred)
    if "file" not in names and "gazex" in names:
        table = _rows(path, [], ["count", "gazex", "gazey", *_GAZEL_PLACES])
        entries = _numbered_faces(table)
        return Listing(entries, table, _columns(table, "gazex", "gazey"), _Phone(table, entries))
    entries, table = read_list(path, ["x", "y"])
    return Listing(entries, table, _columns(table, "x", "y"), lambda row, pixels: pixels)


def _rows(path: Path, text: list[str], numbers: list[str]) -> Table:
    if not len(table := read_table(path, text=text, numbers=numbers, required=text + numbers)):
        raise UserError(f"{path} lists no files.")
    return table


def _columns(table: Table, *names: str) -> Doubles:
    return np.column_stack([table.numbers[name] for name in names])


def _find_faces(table: Table) -> list[Entry]:
    """The paths are those of the machine that collected, and the files have moved since."""
    folders: dict[PurePosixPath, Path] = {}
    written: dict[Path, PurePosixPath] = {}
    entries = []
    for row, name in enumerate(table.text[FACE_COLUMN]):
        given = PurePosixPath(name.replace("\\", "/"))
        if given.parent not in folders and (found := _places(table.path, given)):
            if len(found) > 1:
                raise table.error(row, f"'{name}' may be {found[0]} or {found[1]}. Give its path.")
            folders[given.parent] = found[0].parent
        folder = folders.get(given.parent)
        if not (file := folder and find_file(folder, given.name)):
            raise table.error(row, f"There is no file {name!r:.300}, nor one near this table.")
        if written.setdefault(file, given) != given:
            raise table.error(row, f"There is no file '{name}': {file} is '{written[file]}'.")
        entries.append(Entry(name, file))
    return entries


def _places(table: Path, given: PurePosixPath) -> list[Path]:
    """Return the files near the table that share the longest end of their path with `given`."""
    home = table.absolute().parent
    parts = given.parts[-_DEEPEST:]
    for tail in (Path(*parts[n:]) for n in range(len(parts))):
        # A bare name above the table is too likely to be another set's.
        for root in (home, home / table.stem, *[home.parent] * (len(tail.parts) > 1)):
            if file := find_file(root, str(tail)):
                return [file]
    return sorted(file for folder in home.iterdir() if (file := find_file(folder, given.name)))


def _centred(row: int, face: Pixels) -> Pixels:
    height, width = face.shape[:2]
    if width > 1.25 * height:  # no face is: this is a whole frame
        return face
    scale = min(height / _USUAL_FACE_PX, 2)
    size = np.round(scale * np.array(_USUAL_FRAME_PX))
    return _paste(face, size, size / 2, scale * _USUAL_FACE_PX)


def _paste(face: Pixels, size_px: Doubles, centre_px: Doubles, height_px: float) -> Pixels:
    scale = height_px / face.shape[0]
    corner = np.round(centre_px - scale * np.array(face.shape[1::-1]) / 2)
    affine = np.column_stack([scale * np.eye(2), corner])
    width, height = size_px.astype(int).tolist()
    return cast(Pixels, cv2.warpAffine(face, affine, (width, height), borderValue=cv2.mean(face)))


def _numbered_faces(table: Table) -> list[Entry]:
    entries: dict[float, Entry] = {}
    for row, count in enumerate(table.numbers["count"].tolist()):
        if not (count >= 0 and count.is_integer()):
            raise table.error(row, "count must be a whole number: that of the row's pictures.")
        if count in entries:
            problem = f"count {count:.0f} comes twice, but has one picture. Remove the older row."
            raise table.error(row, problem)
        name = f"face/{int(count):05d}.jpg"
        if not (file := find_file(table.path.parent, name)):
            raise table.error(row, f"There is no file '{table.path.parent / name}'.")
        entries[count] = Entry(name, file)
    return list(entries.values())


class _Phone:
    """Puts GAZEL's faces back where they were, and undoes the mirror.

    The face's grid says where that is, to a 25th of a frame of unknown shape. The log is exact,
    but in pixels of a preview that is scaled and cropped. So the grids set the log's scale. The
    eyes' grids, tops and bottoms mix the two units, and are no use.
    """

    def __init__(self, table: Table, entries: list[Entry]) -> None:
        self._table, self._entries = table, entries
        rows = np.unique(np.linspace(0, len(table) - 1, _GRIDS_SAMPLED).astype(int))
        centre, extent = np.mean([self._grid(row) for row in rows], axis=0)
        self._size_px = np.round(_GAZEL_SIDE_PX / np.maximum(extent, 0.15))  # faces are square
        logged = _columns(table, "facex", "facey")
        apart = abs(_columns(table, *_GAZEL_PLACES[2:]) @ (1, 1, -1, -1))  # the eyes, twice
        with np.errstate(all="ignore"):
            usual = logged[rows].mean(axis=0)
            zoom = max(usual / (centre * self._size_px))  # along the side that is not cropped
            self._centres = centre + (logged - usual) / (zoom * self._size_px)
            self._extents = np.outer(apart / apart[rows].mean(), extent)

    def __call__(self, row: int, face: Pixels) -> Pixels:
        rough, exact = self._grid(row), np.array([self._centres[row], self._extents[row]])
        slack = 0.75 / _GRID_CELLS
        fine = np.where(np.isfinite(exact), np.clip(exact, rough - slack, rough + slack), rough)
        centre_px, extent_px = fine * self._size_px
        frame = _paste(face, self._size_px, centre_px, extent_px.mean())
        return cast(Pixels, cv2.flip(frame, 1))

    def _grid(self, row: int) -> Doubles:
        """Return the face's centre and extent, as fractions of the mirrored frame."""
        path = self._table.path.parent / "facegrid" / f"{self._entries[row].path.stem}.csv"
        try:
            cells = np.array(path.read_text("utf-8-sig").replace(",", " ").split(), float)
            ys, xs = np.nonzero(cells.reshape(_GRID_CELLS, _GRID_CELLS))
            # The app marks one cell too many: below, and to the left once it is mirrored.
            low, high = np.array([(xs.min() + 1, ys.min()), (xs.max() + 1, ys.max())]) / _GRID_CELLS
        except OSError as error:
            raise self._table.error(row, f"Cannot read {path}: {error.strerror}.") from error
        except ValueError as error:
            raise self._table.error(row, f"{path} is no 25×25 grid that marks a face.") from error
        return np.array([(low + high) / 2, np.maximum(high - low, 1 / _GRID_CELLS)])
