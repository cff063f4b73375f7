"""A person's calibration on disk: a NumPy `.npz` archive. docs/calibration.md has the format."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any
from zipfile import BadZipFile, ZipFile

import msgspec
import numpy as np
from msgspec.structs import astuple

from gazeflow.calibration.features import FEATURES
from gazeflow.calibration.fitting import Profile, Sample, fit, thinned
from gazeflow.calibration.mapping import Mapping
from gazeflow.calibration.quality import Quality
from gazeflow.errors import UserError
from gazeflow.messages import Camera, Eyes, Face, Floats, Head, Screen
from gazeflow.storage import replacing
from gazeflow.vision.eyes import EyeReader
from gazeflow.vision.network import GazeNetwork, Network

__all__ = [
    "NOTES",
    "Notes",
    "Profile",
    "Sample",
    "archive",
    "load",
    "load_samples",
    "save",
    "screen_of",
]

VERSION = 1  # raise it when the features change, too
NOTES = "notes.json"
_EYES = ("iris_px", "lids_px", "ear", "patches", "crops")
# NumPy parses an array's header as Python, and believes the size that it gives.
_DAMAGE = (
    *(BadZipFile, zlib.error, EOFError, RuntimeError, TokenError, SyntaxError),
    *(AttributeError, KeyError, TypeError, ValueError, MemoryError),
)
_FIT = {"weights": (4, FEATURES), "offsets": (4,), "postures": (2, 6)}


class Notes(msgspec.Struct):
    camera: Camera | None = None
    validation: Quality | None = None
    labelled: list[int] = []  # a mark for each stored frame that it was fitted on


def save(
    path: Path, profile: Profile, samples: Sequence[Sample], labelled: Sequence[int] = ()
) -> None:
    """The samples go in too, for a later network."""
    samples = thinned(samples)
    arrays: dict[str, Any] = {
        "gazeflow_profile_version": VERSION,
        "network_crc32": profile.network_crc32,
        "screen": msgspec.json.encode(profile.screen),
        **profile.mapping._asdict(),
        "postures": profile.postures,
        "targets": [sample.target for sample in samples],
        "heads": [astuple(sample.head) for sample in samples],
        "image_px": [sample.face.image_px for sample in samples],
        "mesh_px": [sample.face.points_px for sample in samples],
    }
    for name in _EYES:
        arrays[name] = [getattr(sample.eyes, name) for sample in samples]
    if all(sample.eyes.face_crop is not None for sample in samples):
        arrays["face_crops"] = [sample.eyes.face_crop for sample in samples]
    notes = Notes(samples[0].eyes.camera if samples else None, labelled=list(labelled))
    with replacing(path, private=True) as file, ZipFile(file, "w") as packed:
        for name, values in arrays.items():
            with packed.open(f"{name}.npy", "w") as member:
                np.save(member, values)
        packed.writestr(NOTES, msgspec.json.encode(notes))


def load(path: Path, network: Network | None = None) -> Profile:
    """A profile from an older gazeflow or another network is fitted anew. The file stays."""
    screen, network = screen_of(path), network or GazeNetwork()
    with archive(path) as arrays:
        made_by = int(arrays["gazeflow_profile_version"]), int(arrays["network_crc32"])
        if made_by == (VERSION, network.crc32):
            weights, offsets, postures = (_checked(arrays[n], shape) for n, shape in _FIT.items())
            return Profile(screen, Mapping(weights, offsets), postures, network.crc32)
        if "patches" not in arrays:
            lack = "no samples to fit again"
        elif network.reads_face and "face_crops" not in arrays:
            lack = "no pictures of the face, which this one reads"
        else:
            return fit(_samples(arrays), screen, network)
    raise UserError(
        f"{path} was made for another model or release than {network.name}, and holds {lack}."
        " Run `gazeflow calibrate` with the same --model as here, or give --no-profile."
    )


def screen_of(path: Path) -> Screen:
    """Read no more than this, which needs no network."""
    with archive(path) as arrays:
        return msgspec.json.decode(arrays["screen"].item(), type=Screen)


def load_samples(path: Path) -> list[Sample]:
    """Return none for a profile whose pictures were stripped."""
    with archive(path) as arrays:
        return _samples(arrays)


def _checked(values: Floats, shape: tuple[int, ...]) -> Floats:
    if values.shape != shape or not np.isfinite(values).all():
        raise ValueError
    return values


def _samples(arrays: Any) -> list[Sample]:
    if "patches" not in arrays:
        return []
    reader, samples = EyeReader(), []
    plain = [arrays[name].tolist() for name in ("image_px", "heads", "targets")]
    faces = arrays.get("face_crops", [None] * len(plain[0]))
    rows = zip(*plain, faces, *(arrays[name] for name in ("mesh_px", *_EYES)), strict=True)
    for size_px, head, (x, y), face, mesh_px, iris_px, lids_px, ear, patches, crops in rows:
        activations, camera = reader.activations(crops), Camera(*size_px)
        eyes = Eyes(iris_px, lids_px, float(ear), patches, crops, activations, camera, face)
        samples.append(Sample(Face(mesh_px, tuple(size_px)), Head(*head), eyes, (x, y)))
    return samples


@contextmanager
def archive(path: Path) -> Iterator[Any]:
    advice = "Make one with `gazeflow calibrate`."
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
            if (version := int(arrays["gazeflow_profile_version"])) > VERSION:
                raise UserError(
                    f"{path} is a profile of version {version}, from a newer gazeflow. Upgrade."
                )
            yield arrays
    except OSError as error:
        raise UserError(f"Cannot read the profile {path}: {error.strerror}. {advice}") from error
    except _DAMAGE as error:
        raise UserError(f"{path} is not a gazeflow profile, or is damaged. {advice}") from error
