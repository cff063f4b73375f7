"""Tell that a video file lacks its end, which FFmpeg takes for an ordinary one.

The number of frames in a header is only a hint, but the lengths of a container's parts are exact.
A part of unknown length, as a stream or a recorder that lost power leaves it, promises nothing.
"""

import os
from typing import BinaryIO

_MAX_PARTS = 200_000
_BLANK_BYTES = 4096
_MP4_PARTS = b"ftyp", b"moov", b"mdat", b"moof", b"free", b"skip", b"wide", b"uuid", b"sidx"
_MATROSKA_PARTS = b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67"  # the header, and a segment
_ASF_PARTS = b"\x30\x26\xb2\x75", b"\x36\x26\xb2\x75"  # the header, and the data


def is_cut_short(file: BinaryIO) -> bool:
    size, start = file.seek(0, os.SEEK_END), 0
    for _ in range(_MAX_PARTS):
        file.seek(start)
        if not (length := _length(file.read(24).ljust(24, b"\0"))):
            return False
        if (start := start + length) > size:
            return True
    return False


def ends_blank(file: BinaryIO) -> bool:
    """A copy or a download that broke off may have its full size, made up with zeros."""
    file.seek(max(file.seek(0, os.SEEK_END) - _BLANK_BYTES, 0))
    return not any(file.read())


def _length(head: bytes) -> int:
    """Return the length of the top-level part that starts so, or 0 if that is unknown."""
    if head[4:8] in _MP4_PARTS:
        short = int.from_bytes(head[:4])
        return int.from_bytes(head[8:16]) if short == 1 else short
    if head[:4] == b"RIFF":
        length = int.from_bytes(head[4:8], "little")
        return 0 if length == 0xFFFFFFFF else 8 + length
    if head[:4] in _ASF_PARTS:
        return int.from_bytes(head[16:24], "little")
    if head[:4] in _MATROSKA_PARTS:
        width = 9 - head[4].bit_length()
        unknown = (1 << 7 * width) - 1
        length = int.from_bytes(head[4 : 4 + width]) & unknown
        return 0 if length == unknown else 4 + width + length
    return 0
