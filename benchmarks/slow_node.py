import time

from gazeflow.messages import Gaze


class Slow:
    """Takes longer than a frame lasts."""

    def __init__(self, delay_s: float = 0.05) -> None:
        self.delay_s = delay_s

    def process(self, gaze: Gaze) -> Gaze:
        time.sleep(self.delay_s)
        return gaze
