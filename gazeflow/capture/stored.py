"""Frames on disk, for offline work: a video, a folder of images, or a CSV list of either."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple, cast

import cv2
import numpy as np

from gazeflow.capture.video import OVER_THE_LIMIT, Video, check_size
from gazeflow.engine.node import Tick
from gazeflow.errors import UserError
from gazeflow.messages import Pixels
from gazeflow.tables import Table, read_table

IMAGE_SUFFIXES = {
    ".avif",
    ".bmp",
    ".jpeg",
    ".jpg",
    ".pgm",
    ".png",
    ".ppm",
    ".tif",
    ".tiff",
    ".webp",
}
LIST_SUFFIXES = {".csv", ".tsv", ".txt"}
STILL_PERIOD_S = 1.0  # stills have no times, but `t` must still rise
MAX_GAP_S = 0.5  # listed frames of a video that lie closer are tracked as one stretch


class Entry(NamedTuple):
    name: str  # as the user wrote it
    path: Path
    frame: int | None = None  # None for an image


@dataclass(frozen=True)
class Stored:
    frames: Iterator[tuple[Tick, Pixels]]
    count_hint: int
    entries: Sequence[Entry] = ()  # one for each frame, unless the input is a video
    fault: Callable[[], str | None] = lambda: None  # after the last frame: why some are missing
    unmirrored: bool = False  # known to be as a camera sees, whatever the graph's source shows


def open_stored(path: Path) -> Stored:
    if not path.exists():
        raise UserError(f"There is no file or folder {path}.")
    if path.is_dir():
        return from_entries(_folder_entries(path))
    if path.suffix.lower() in IMAGE_SUFFIXES:
        return from_entries([Entry(path.name, path)])
    if path.suffix.lower() in LIST_SUFFIXES:
        return from_entries(read_list(path)[0])
    video = Video(str(path))
    frames = ((Tick(n, t), video.pixels()) for n, t in enumerate(video))
    return Stored(frames, video.frames_hint, fault=video.fault)


def from_entries(entries: Sequence[Entry]) -> Stored:
    return Stored(_listed_frames(entries), len(entries), entries)


def read_list(path: Path, numbers: Sequence[str] = ()) -> tuple[list[Entry], Table]:
    """Read `file[,frame]`, and further columns of numbers that must be there."""
    table = read_table(
        path, text=["file"], numbers=["frame", *numbers], required=["file", *numbers]
    )
    if not len(table):
        raise UserError(f"{path} lists no files.")
    frames = table.numbers.get("frame", np.full(len(table), np.nan)).tolist()
    entries = []
    for row, (name, frame) in enumerate(zip(table.text["file"], frames, strict=True)):
        if not (file := find_file(path.parent, name)):
            problem = (
                f"There is no file {str(path.parent / name)!r}. Paths start at the list's folder."
            )
            raise table.error(row, problem)
        if file.suffix.lower() in IMAGE_SUFFIXES:
            entries.append(Entry(name, file))
        elif frame >= 0 and frame.is_integer():
            entries.append(Entry(name, file, int(frame)))
        else:
            raise table.error(row, f"'{name}' is no image, so it needs a `frame`, counted from 0.")
    return entries, table


def find_file(folder: Path, name: str) -> Path | None:
    """A list works anywhere, though Windows has other slashes, and macOS other accents."""
    name = name.replace("\\", "/")
    for spelling in chain([name], (unicodedata.normalize(form, name) for form in ("NFC", "NFD"))):
        if os.path.isfile(file := folder / spelling):  # noqa: PTH113, which never raises
            return file
    return None


def read_image(path: Path) -> Pixels:
    """Return BGR, upright by its EXIF tag, whether the file is grey, deep or has alpha."""
    try:
        pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    except cv2.error as error:
        if "CV_IO_MAX_IMAGE" in str(error):  # the command line sets it, and the header decides
            raise UserError(f"{path} is {OVER_THE_LIMIT}") from error
        pixels = None
    if pixels is None or pixels.dtype not in (np.uint8, np.uint16):
        raise UserError(
            f"{path} is not an image that can be read. It may be cut short, or have other than 8 or"
            " 16 bits. Replace it, or leave it out."
        )
    check_size(str(path), pixels.shape[1], pixels.shape[0])
    if pixels.dtype == np.uint16:  # a camera's 10 or 12 bits may lie at the low end
        bits = next(bits for bits in (8, 10, 12, 16) if int(pixels.max()) < 1 << bits)
        pixels = (cast(Pixels, pixels) >> (bits - 8)).astype(np.uint8)
    return cast(Pixels, pixels)


def _folder_entries(folder: Path) -> list[Entry]:
    def by_number(path: Path) -> tuple[list[int | str], str]:
        parts = re.split(r"(\d+)", path.name.casefold())
        return [int(part) if n % 2 else part for n, part in enumerate(parts)], path.name

    files = [path for path in folder.iterdir() if path.name[0] != "." and path.is_file()]
    images = [path for path in files if path.suffix.lower() in IMAGE_SUFFIXES]
    if not images:
        raise UserError(
            f"{folder} holds no images ({', '.join(sorted(IMAGE_SUFFIXES))}). To track a folder of"
            " videos, give a folder after -o."
        )
    return [Entry(path.name, path) for path in sorted(images, key=by_number)]


def _listed_frames(entries: Sequence[Entry]) -> Iterator[tuple[Tick, Pixels]]:
    """Yield the entries file by file, so that each video is decoded once. `frame` is the row."""
    rows_by_file: dict[Path, list[int]] = {}
    for row, entry in enumerate(entries):
        rows_by_file.setdefault(entry.path, []).append(row)
    for path, rows in rows_by_file.items():
        if entries[rows[0]].frame is None:
            pixels = read_image(path)
            yield from ((Tick(row, row * STILL_PERIOD_S, cut=True), pixels) for row in rows)
        else:
            yield from _video_frames(path, sorted((entries[row].frame or 0, row) for row in rows))


def _video_frames(path: Path, wanted: list[tuple[int, int]]) -> Iterator[tuple[Tick, Pixels]]:
    video = Video(str(path))
    times, number, t_s, last_s = iter(video), -1, 0.0, -np.inf
    for frame, row in wanted:
        while number < frame:
            if (t_s := next(times, -1.0)) < 0:
                advice = video.fault() or "Mend the list."
                raise UserError(f"{path} has no frame {frame}: its last is {number}. {advice}")
            number += 1
        if video.damaged_s:  # the frames after it have other numbers than when they were listed
            raise UserError(video.fault())
        yield Tick(row, t_s, cut=not 0 < t_s - last_s <= MAX_GAP_S), video.pixels()
        last_s = t_s
