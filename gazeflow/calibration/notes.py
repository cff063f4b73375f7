"""What a profile says of itself, and changes to a profile that leave its fit alone."""

import shutil
from collections.abc import Collection
from pathlib import Path
from zipfile import ZipFile

import msgspec

from gazeflow.calibration.profile import NOTES, Notes, archive
from gazeflow.messages import Camera
from gazeflow.storage import replacing

_PICTURES = ("patches.npy", "crops.npy", "face_crops.npy", "mesh_px.npy")  # a mesh identifies too


def read(path: Path) -> Notes:
    with archive(path) as arrays:
        return msgspec.json.decode(arrays[NOTES], type=Notes) if NOTES in arrays else Notes()


def has_pictures(path: Path) -> bool:
    with archive(path) as arrays:
        return not set(_PICTURES).isdisjoint(arrays.zip.namelist())


def write(path: Path, notes: Notes) -> None:
    _rewrite(path, path, notes, without=())


def strip(path: Path, output: Path) -> None:
    _rewrite(path, output, read(path), without=_PICTURES)


def camera_warning(calibrated: Camera | None, now: Camera) -> str | None:
    """Another size of the same view is fine. Another shape is another view."""
    if calibrated is None:
        return None
    renamed = calibrated.name and now.name and calibrated.name != now.name
    reshaped = abs(calibrated.width_px * now.height_px / calibrated.height_px / now.width_px - 1)
    if renamed or reshaped > 0.02:
        return f"The profile was made with {calibrated}, and this is {now}. Calibrate again."
    return None


def _rewrite(path: Path, output: Path, notes: Notes, without: Collection[str]) -> None:
    # In this order, the old file is closed before it is replaced, as Windows demands.
    with replacing(output, private=True) as file, archive(path) as old, ZipFile(file, "w") as new:
        for member in old.zip.infolist():
            if member.filename not in (NOTES, *without):
                with old.zip.open(member) as source, new.open(member, "w") as copy:
                    shutil.copyfileobj(source, copy)
        new.writestr(NOTES, msgspec.json.encode(notes))
