"""The sizes that the system reports for its monitors. A browser cannot tell millimetres."""

from contextlib import suppress
from typing import Any


def monitors() -> dict[str, Any]:
    found = []
    # Without a display, or on macOS, there is no answer, and the page offers a bank card.
    with suppress(Exception):
        from screeninfo import get_monitors

        found = [
            {"px": (m.width, m.height), "mm": (m.width_mm, m.height_mm)}
            for m in get_monitors()
            if m.width_mm and m.height_mm
        ]
    return {"monitors": found}
