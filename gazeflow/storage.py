"""Where gazeflow keeps things, and how it writes them without harming what is there."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import platformdirs

from gazeflow.errors import UserError


def cache_folder() -> Path:
    return platformdirs.user_cache_path("gazeflow", appauthor=False)


def default_profile_path() -> Path:
    return platformdirs.user_data_path("gazeflow", appauthor=False) / "default.profile"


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
