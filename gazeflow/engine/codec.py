"""Messages as msgpack. Arrays travel as their bytes, or as their place in the ring."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from msgspec import Raw, Struct, msgpack, to_builtins

from gazeflow.engine.board import SLOT_BYTES, Board
from gazeflow.engine.node import Tick
from gazeflow.errors import UserError

_ARRAY = 1
_SHARED_FROM_BYTES = 65_536


class Envelope(Struct, array_like=True):
    """One input of one frame. Without a tick, it says that all frames up to `seq` are lost."""

    seq: int
    tick: Tick | None = None
    input: str = ""
    value: Raw = Raw(b"\xc0")


class _Array(Struct, array_like=True):
    dtype: str
    shape: tuple[int, ...]
    data: bytes | None = None
    seq: int = 0
    offset: int = 0


class OverwrittenError(Exception):
    """A node off the path came too late for a frame."""


def _listed(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise UserError(
        f"A node cannot send a {type(value).__name__}. Send plain values, arrays, dataclasses"
        " or msgspec structs."
    )


class Encoder:
    """The source puts its large arrays in the ring, and a node that passes them on leaves them."""

    def __init__(self, board: Board, *, fills_slots: bool) -> None:
        self._board, self._fills_slots = board, fills_slots
        self._encoder = msgpack.Encoder(enc_hook=self._hook)

    def __call__(self, seq: int, value: Any) -> Raw:
        self._seq, self._used_bytes = seq, 0
        return Raw(self._encoder.encode(value))

    def _hook(self, value: Any) -> Any:
        if not isinstance(value, np.ndarray) or value.dtype.kind not in "biufc":
            return _listed(value)
        array = _Array(value.dtype.str, value.shape)
        if value.nbytes >= _SHARED_FROM_BYTES and (offset := self._offset(value)) is not None:
            array.seq, array.offset = self._seq, offset
        else:
            array.data = value.tobytes()
        return msgpack.Ext(_ARRAY, msgpack.encode(array))

    def _offset(self, value: np.ndarray) -> int | None:
        if not self._fills_slots:
            offset: int = value.ctypes.data - self._board.slot(self._seq).ctypes.data
            return offset if 0 <= offset < SLOT_BYTES and value.flags.c_contiguous else None
        offset = self._used_bytes
        if offset + value.nbytes > SLOT_BYTES:
            raise UserError(f"A frame may hold at most {SLOT_BYTES >> 20} MiB.")
        self._used_bytes += -(-value.nbytes // 64) * 64
        np.ndarray(value.shape, value.dtype, self._board.claim(self._seq), offset)[...] = value
        return offset


class Decoder:
    """The ring does not wait for a node off the path, so that node reads a `copy`."""

    def __init__(self, annotation: Any, board: Board, *, copy: bool) -> None:
        self._board, self._copy = board, copy
        self._array = msgpack.Decoder(_Array).decode
        self.decode = msgpack.Decoder(annotation, ext_hook=self._hook).decode

    def _hook(self, _code: int, data: memoryview) -> Any:
        array = self._array(data)
        if array.data is not None:
            return np.ndarray(array.shape, array.dtype, array.data)
        value = np.ndarray(array.shape, array.dtype, self._board.slot(array.seq), array.offset)
        if self._copy:
            value = value.copy()
            if not self._board.holds(array.seq):
                raise OverwrittenError
        value.setflags(write=False)
        return value


def public(tick: Tick, value: Any) -> Iterator[bytes]:
    """Yield what subscribers get of an output: a plain map for each item, and none for None."""
    for item in value if isinstance(value, list) else [value]:
        if item is not None:
            yield msgpack.encode({"frame": tick.frame, "t": tick.t, **plain(item)})


def plain(value: Any) -> dict[str, Any]:
    fields = to_builtins(value, enc_hook=_listed, builtin_types=(bytes,))
    return fields if isinstance(fields, dict) else {"value": fields}
