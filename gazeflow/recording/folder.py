"""The format: a manifest, and a CSV for each topic. docs/recording.md describes it."""

import csv
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import msgspec

from gazeflow.errors import UserError
from gazeflow.messages import Screen
from gazeflow.storage import FORMULA_STARTS, replacing
from gazeflow.tables import line_error, opened, read_table

VERSION = 1
MANIFEST = "recording.json"
EXTRA = "extra"  # a last column, for the fields that a topic's first message lacked
VIDEO, VIDEO_TIMES = "video/frames.mkv", "video/frames.csv"

Message = dict[str, Any]


class _Versioned(msgspec.Struct):
    version: int


class Manifest(_Versioned, kw_only=True):
    gazeflow: str
    started: str  # ISO 8601
    started_t: float  # the same moment, on the clock of `t`
    subject: str | None = None
    condition: str | None = None
    screen: Screen | None = None
    validation: dict[str, Any] | None = None
    graph: dict[str, Any] = {}


def write_manifest(folder: Path, manifest: Manifest) -> None:
    with replacing(folder / MANIFEST) as file:
        file.write(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        inner = next(folder.glob(f"*/{MANIFEST}"), None)
        hint = f" Did you mean {inner.parent}?" if inner else ""
        raise UserError(f"{folder} is not a recording: it has no {MANIFEST}.{hint}")
    with opened(path) as file:
        text = file.read()
    try:
        if (version := msgspec.json.decode(text, type=_Versioned).version) > VERSION:
            raise UserError(f"{folder} has version {version}, from a newer gazeflow. Upgrade.")
        manifest = msgspec.json.decode(text, type=Manifest)
        if manifest.screen and min(msgspec.structs.astuple(manifest.screen)) <= 0:
            raise msgspec.ValidationError("the screen's sizes must be above zero")
        return manifest
    except (msgspec.DecodeError, RecursionError) as error:
        raise UserError(f"{path} is damaged: {error}.") from error


def table_path(folder: Path, topic: str) -> Path:
    return folder / f"{quote(topic, safe='')}.csv"


def topics(folder: Path) -> list[str]:
    """Return the topics with a table. Other tables may lie beside them."""
    found = []
    for path in sorted(folder.glob("*.csv")):
        with path.open("rb") as file:
            if file.readline().rstrip().endswith(f",{EXTRA}".encode()):
                found.append(unquote(path.stem))
    return found


def column_names(path: Path) -> list[Any]:
    with opened(path) as file:
        return _header(csv.reader(file))


def _header(rows: Iterator[list[str]]) -> list[Any]:
    return [from_cell(cell) for cell in next(rows, [])[:-1]]


def read_messages(folder: Path, topic: str) -> Iterator[Message]:
    """Yield a topic's messages as they were sent."""
    return read_rows(table_path(folder, topic))


def read_rows(path: Path) -> Iterator[Message]:
    """A power cut may have torn the last line."""
    csv.field_size_limit(2**31 - 1)
    with opened(path) as file:
        rows = csv.reader(last := line for line in file)
        names = _header(rows)
        for row in (row for row in rows if "".join(row).strip()):
            try:
                *values, extra = map(from_cell, row)
                message = dict(zip(names, values, strict=True)) | (extra or {})
                message["t"] += 0.0
                int(message["t"])  # refuses NaN and infinity
            except (ValueError, TypeError, KeyError, OverflowError):
                if not last.endswith("\n"):
                    return
                problem = "the row is damaged. Mend it, or remove it."
                raise line_error(path, rows.line_num, problem) from None
            yield message


def read_markers(folder: Path) -> list[tuple[float, str]]:
    """Return each marker's time, and its other fields as text."""
    path = table_path(folder, "marker")
    if "marker" not in topics(folder) and path.is_file() and path.stat().st_size > len("t,text"):
        table = read_table(path, text=["text"], numbers=["t"], required=["t", "text"])
        table.require("t")  # a spreadsheet has saved it
        return list(zip(table.numbers["t"].tolist(), table.text["text"], strict=True))
    return [
        (
            m["t"],
            " ".join(str(v) for k, v in m.items() if k not in ("frame", "t") and v is not None),
        )
        for m in (read_messages(folder, "marker") if "marker" in topics(folder) else ())
    ]


def to_cell(value: Any) -> str:
    """Return JSON, but nothing for None, and bare text where nothing could mistake it."""
    if value is None:
        return ""
    plain = isinstance(value, str) and value.isprintable() and from_cell(value) == value
    if plain and not value.lstrip().startswith(FORMULA_STARTS):
        return str(value)
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=list)


def from_cell(cell: str) -> Any:
    try:
        return json.loads(cell) if cell else None
    except (ValueError, RecursionError):
        return cell
