"""The frames of a recording: JPEGs at their true times, in a live Matroska stream (RFC 9559).

OpenCV's writer knows only a fixed rate, hides a full disk, and holds back seconds of small frames.
"""

from pathlib import Path

import cv2

from gazeflow.engine.node import Tick
from gazeflow.messages import Pixels
from gazeflow.recording.folder import VIDEO, VIDEO_TIMES, read_rows
from gazeflow.recording.writer import Journal, Table

_OPEN_SEGMENT = bytes.fromhex("18538067 01FFFFFFFFFFFFFF")  # of unknown size, so always whole
_CLUSTER = "1F43B675"
_KEY_FRAME = bytes.fromhex("81 0000 80")  # on track 1, at its cluster's time


class VideoWriter:
    """Goes on with the video that is there."""

    def __init__(self, folder: Path, tick: Tick, pixels: Pixels) -> None:
        (folder / VIDEO).parent.mkdir(exist_ok=True)
        self._header = _header(pixels.shape[1], pixels.shape[0])
        listed = list(read_rows(folder / VIDEO_TIMES)) if (folder / VIDEO_TIMES).exists() else []
        self._first_t = listed[0]["t"] if listed else tick.t
        whole_bytes = _end_of(folder / VIDEO, len(self._header), len(listed)) if listed else 0
        self._video = Journal(folder / VIDEO, whole_bytes)
        self._times = Table(folder / VIDEO_TIMES, ["frame", "t"])

    def add(self, tick: Tick, pixels: Pixels) -> None:
        self._times.flush()  # if the last frame's row found no room, no other frame goes before it
        jpeg = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()
        time_ms = _element("E7", max(round(1000 * (tick.t - self._first_t)), 0))
        cluster = _element(_CLUSTER, time_ms, _element("A3", _KEY_FRAME, jpeg))
        self._video.append(cluster if self._video.size_bytes else self._header + cluster)
        self._times.add({"frame": tick.frame, "t": tick.t})
        self._times.flush()

    def close(self) -> None:
        self._video.close()
        self._times.close()


def _end_of(path: Path, header_bytes: int, frames: int) -> int:
    """Return where so many frames end. One more may follow, torn or without its row."""
    end = header_bytes
    with path.open("rb") as file:
        for _ in range(frames):
            file.seek(end + len(_CLUSTER) // 2 + 1)
            end = int.from_bytes(file.read(7)) + file.tell()
    return end


def _header(width_px: int, height_px: int) -> bytes:
    doc_type = _element("4282", b"matroska"), _element("4287", 2), _element("4285", 2)
    writers = _element("4D80", b"gazeflow"), _element("5741", b"gazeflow")
    track = (
        _element("D7", 1),  # its number
        _element("73C5", 1),  # its identifier
        _element("83", 1),  # video
        _element("86", b"V_MJPEG"),
        _element("E0", _element("B0", width_px), _element("BA", height_px)),
    )
    info, tracks = _element("1549A966", *writers), _element("1654AE6B", _element("AE", *track))
    return _element("1A45DFA3", *doc_type) + _OPEN_SEGMENT + info + tracks


def _element(identifier: str, *parts: bytes | int) -> bytes:
    body = b"".join(part.to_bytes(8) if isinstance(part, int) else part for part in parts)
    return bytes.fromhex(identifier) + (1 << 56 | len(body)).to_bytes(8) + body
