"""Where gazeflow keeps things, and how it writes them without harming what is there."""

import csv
import io
import os
import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import platformdirs

from gazeflow.errors import UserError

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def cache_folder() -> Path:
    return platformdirs.user_cache_path("gazeflow", appauthor=False)


def default_profile_path() -> Path:
    own = platformdirs.user_data_path("gazeflow", appauthor=False) / "default.profile"
    return Path(os.environ.get("GAZEFLOW_PROFILE") or own)


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` only once it is whole."""
    try:
        if path.exists() and not path.is_file():  # a pipe or a device must never be replaced
            with path.open("wb") as file:
                yield file
            return
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_name(f".{secrets.token_hex(8)}.part")
        mode = 0o600 if private else 0o666
        try:
            with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}.") from error


def append_whole(file: io.FileIO, entry: bytes, *, sync: bool) -> None:
    """Add all of it or nothing, even on a full disk."""
    size, rest = file.seek(0, os.SEEK_END), memoryview(entry)
    try:
        while rest:
            rest = rest[file.write(rest) :]
        if sync:
            os.fsync(file.fileno())
    except OSError:
        file.truncate(size)
        raise


def refuse_overwriting(output: Path, inputs: Iterable[Path | None]) -> None:
    if output.is_file() and any(p and p.exists() and output.samefile(p) for p in inputs):
        raise UserError(f"{output} is also an input. Name another file with -o.")


def write_csv(path: Path, rows: Iterable[Sequence[object]]) -> int:
    """Write a table whole or not at all, and return its number of rows."""
    count = 0
    with replacing(path) as file:
        text = io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="", write_through=True)
        table = csv.writer(text, lineterminator="\n")
        for row in rows:
            table.writerow(map(_cell, row))
            count += 1
        text.detach()
    return count


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return int(value)
    if isinstance(value, float):
        return f"{value:.6f}"
    if isinstance(value, str) and value.startswith(FORMULA_STARTS):
        return f"'{value}"  # a spreadsheet would run it as a formula
    return value
