"""NumPy records, for samples, events and the kernels' state: Numba works on them in place."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Record: TypeAlias = Any  # one element of a structured array, whose fields are attributes in kernels
Records: TypeAlias = NDArray[Any]


def layout(floats: str, ints: str = "", **others: Any) -> np.dtype[np.void]:
    """Return a record type with the fields named, between spaces, in `floats` and `ints`."""
    fields = [(name, "f8") for name in floats.split()] + [(name, "i8") for name in ints.split()]
    return np.dtype([*fields, *others.items()], align=True)


def blank(dtype: np.dtype[np.void]) -> Record:
    """Return a record of zeros, which is every kernel's state before its first sample."""
    return np.zeros(1, dtype)[0]


def joined(parts: Sequence[Records]) -> Records:
    """Join them as bytes. NumPy would copy them field by field."""
    return np.concatenate([part.view(np.uint8) for part in parts]).view(parts[0].dtype)


def as_record(**values: float) -> Record:
    return np.array([tuple(values.values())], layout(" ".join(values)))[0]


# Times are in seconds. The I-VT only carries `x` and `y` along, to place events in the same units.
SAMPLE = layout("t x y x_deg y_deg", "shut")
# A fixation's start holds its figures so far. Fields that a kind lacks are NaN.
EVENT = layout(
    "start end x y x_deg y_deg dispersion_deg "
    "from_x from_y to_x to_y amplitude_deg peak_velocity_deg_s",
    "kind",
)
FIXATION_START, FIXATION_END, SACCADE, BLINK = range(4)
