"""Between fractions of the screen and visual angle, for an eye in front of the screen's centre.

Each axis has its own scale. Both functions take numbers or arrays.
"""

from typing import Any

import numpy as np

from gazeflow.messages import Screen


def to_degrees(screen: Screen, x: Any, y: Any) -> tuple[Any, Any]:
    """Return the angles right of and below the screen's centre."""
    return (
        np.degrees(np.arctan((x - 0.5) * (screen.width_mm / screen.distance_mm))),
        np.degrees(np.arctan((y - 0.5) * (screen.height_mm / screen.distance_mm))),
    )


def to_fractions(screen: Screen, x_deg: Any, y_deg: Any) -> tuple[Any, Any]:
    return (
        0.5 + np.tan(np.radians(x_deg)) * (screen.distance_mm / screen.width_mm),
        0.5 + np.tan(np.radians(y_deg)) * (screen.distance_mm / screen.height_mm),
    )
