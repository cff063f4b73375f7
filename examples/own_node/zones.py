from gazeflow.messages import Gaze


class Side:
    """Which side of the screen is being watched."""

    def __init__(self, border: float = 0.5) -> None:
        self.border = border

    def process(self, gaze: Gaze) -> str | None:
        if gaze.x is None:
            return None
        return "left" if gaze.x < self.border else "right"
