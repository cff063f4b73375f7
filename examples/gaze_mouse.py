"""Steer the pointer by gaze, and click by dwelling: python gaze_mouse.py [PORT]

It needs `pip install pynput screeninfo`, and a calibrated graph. To pause it, look off the screen.
"""

import math
import sys

from pynput.mouse import Button, Controller
from screeninfo import get_monitors

import gazeflow

DWELL_S = 0.8
RADIUS = 0.05  # of the screen's width: gaze may stray so far within one dwell

port = int(sys.argv[1]) if len(sys.argv) > 1 else 5570
mouse, screen = Controller(), max(get_monitors(), key=lambda monitor: bool(monitor.is_primary))
anchor, click_t = None, math.inf

with gazeflow.connect(port=port) as tracker:
    for gaze in tracker:
        if gaze.state != "ok" or not gaze.calibrated:
            click_t = max(click_t, gaze.t + DWELL_S)  # a dwell begins anew
            continue
        point = round(screen.x + gaze.x * screen.width), round(screen.y + gaze.y * screen.height)
        mouse.position = point
        if anchor is None or math.dist(point, anchor) > RADIUS * screen.width:
            anchor, click_t = point, gaze.t + DWELL_S
        elif gaze.t >= click_t:
            mouse.click(Button.left)
            print("click at", *point)
            click_t = math.inf  # once, until the gaze moves on
