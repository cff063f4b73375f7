"""Turn each frame's gaze and events into the groups of a REC message."""

import time
from collections import deque
from collections.abc import Sequence

from gazeflow.bridges.opengaze.elements import attributes
from gazeflow.messages import Blink, Fixation, Gaze

TICKS_HZ = 10**9  # of `perf_counter`, which on Windows is the clock that PsychoPy compares with

# What a webcam does not measure is zero and flagged invalid, or left out where there is no flag.
_INVALID = {
    "PUPIL_LEFT": "LPCX LPCY LPD LPS LPV",
    "PUPIL_RIGHT": "RPCX RPCY RPD RPS RPV",
    "EYE_LEFT": "LEYEX LEYEY LEYEZ LPUPILD LPUPILV",
    "EYE_RIGHT": "REYEX REYEY REYEZ RPUPILD RPUPILV",
    "PUPILMM": "LPMM LPMMV RPMM RPMMV",
    "DIAL": "DIAL DIALV",
    "GSR": "GSR GSRV",
    "HR": "HR HRV",
    "TTL": "TTLV",
    "PIX": "PIXX PIXY PIXS PIXV",
    **dict.fromkeys(("CURSOR", "KB", "HR_PULSE", "HR_IBI"), ""),
}
_UNMEASURED = {group: attributes(dict.fromkeys(n.split(), 0)) for group, n in _INVALID.items()}
# There is one point for both eyes. Clients need it under each eye's name.
_POINTS = {"POG_LEFT": "L", "POG_RIGHT": "R", "POG_BEST": "B", "POG_AAC": "A"}
GROUPS = ("COUNTER", "TIME", "TIME_TICK", "POG_FIX", *_POINTS, "BLINK", *_UNMEASURED, "USER_DATA")


class Records:
    def __init__(self) -> None:
        self._start_s, self._count = time.perf_counter(), 0
        self._fixations, self._fixated_frames = 0, 0
        self._onset_s: float | None = None  # of the fixation under way
        self._span_s = 0.0, 0.0  # the last fixation's onset and duration
        self._x, self._y = 0.0, 0.0
        self._blinks, self._blink_s, self._shut = 0, 0.0, False
        self._blink_starts_s: deque[float] = deque()

    def next(
        self, t: float, gaze: Gaze, fixations: Sequence[Fixation], blinks: Sequence[Blink]
    ) -> dict[str, str]:
        """Return each group's attributes as text, but for USER_DATA, which is each client's own."""
        self._count += 1
        point = f' _POGX="{gaze.x or 0:.5f}" _POGY="{gaze.y or 0:.5f}" _POGV="{gaze.valid:d}"'
        return {
            "COUNTER": f' CNT="{self._count}"',
            "TIME": f' TIME="{t - self._start_s:.5f}"',
            "TIME_TICK": f' TIME_TICK="{round(t * TICKS_HZ)}"',
            "POG_FIX": self._fixation(t, gaze, fixations),
            **{group: point.replace("_", letter) for group, letter in _POINTS.items()},
            "BLINK": self._blink(t, blinks),
            **_UNMEASURED,
        }

    def _fixation(self, t: float, gaze: Gaze, events: Sequence[Fixation]) -> str:
        """PsychoPy takes FPOG for the gaze even when it is invalid, so it follows the gaze then."""
        for event in events:
            self._fixations += event.phase == "start"
            self._onset_s = event.start if event.phase == "start" else None
            self._fixated_frames = 0
        valid = False
        if gaze.x is not None and gaze.y is not None:
            if self._onset_s is not None:
                valid, self._span_s = True, (self._onset_s - self._start_s, t - self._onset_s)
                self._fixated_frames += 1
            weight = 1 / max(self._fixated_frames, 1)
            self._x += weight * (gaze.x - self._x)
            self._y += weight * (gaze.y - self._y)
        return (
            f' FPOGX="{self._x:.5f}" FPOGY="{self._y:.5f}" FPOGS="{self._span_s[0]:.5f}"'
            f' FPOGD="{self._span_s[1]:.5f}" FPOGID="{self._fixations}" FPOGV="{valid:d}"'
        )

    def _blink(self, t: float, events: Sequence[Blink]) -> str:
        starts_s = self._blink_starts_s
        for event in events:
            self._shut = event.phase == "start"
            if self._shut:
                self._blinks += 1
                starts_s.append(event.start)
            self._blink_s = event.duration_s or self._blink_s
        while starts_s and starts_s[0] < t - 60:
            starts_s.popleft()
        number = self._blinks if self._shut else 0
        return f' BKID="{number}" BKDUR="{self._blink_s:.5f}" BKPMIN="{len(starts_s)}"'
