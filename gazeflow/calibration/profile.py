"""A person's calibration, and its file, a NumPy archive. docs/calibration.md has the format."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import msgspec
import numpy as np
from msgspec.structs import astuple

from gazeflow.calibration.mapping import Mapping
from gazeflow.errors import UserError
from gazeflow.messages import Eyes, Face, Floats, Head, Screen
from gazeflow.storage import replacing

VERSION = 1


class Sample(NamedTuple):
    """One frame of a person who looks at a known point."""

    face: Face
    head: Head
    eyes: Eyes
    target: tuple[float, float]  # fractions of the screen


class Profile(NamedTuple):
    screen: Screen
    mapping: Mapping
    postures: Floats  # (2, 6): the low and high end of what the calibration saw


def save(path: Path, profile: Profile, samples: Sequence[Sample]) -> None:
    """The samples go in too, so that a later model can be fitted without the person."""
    arrays: dict[str, Any] = {
        "gazeflow_profile_version": VERSION,
        "screen": msgspec.json.encode(profile.screen),
        **profile.mapping._asdict(),
        "postures": profile.postures,
        "targets": [sample.target for sample in samples],
        "heads": [astuple(sample.head) for sample in samples],
        "image_px": [sample.face.image_px for sample in samples],
        "mesh_px": [sample.face.points_px for sample in samples],
    }
    for name in ("iris_px", "lids_px", "patches", "crops"):
        arrays[name] = [getattr(sample.eyes, name) for sample in samples]
    with replacing(path, private=True) as file:
        np.savez(file, **arrays)


def load(path: Path) -> Profile:
    with archive(path) as arrays:
        if (version := int(arrays["gazeflow_profile_version"])) > VERSION:
            raise UserError(
                f"{path} is a profile of version {version}, from a newer gazeflow. Upgrade."
            )
        screen = msgspec.json.decode(arrays["screen"].item(), type=Screen)
        mapping = Mapping(*(arrays[name] for name in Mapping._fields))
        return Profile(screen, mapping, arrays["postures"])


@contextmanager
def archive(path: Path) -> Iterator[Any]:
    advice = "Make one with `gazeflow calibrate`."
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
            yield arrays
    except OSError as error:
        raise UserError(f"Cannot read the profile {path}: {error.strerror}. {advice}") from error
    except (BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError) as error:
        raise UserError(f"{path} is not a gazeflow profile, or is damaged. {advice}") from error
