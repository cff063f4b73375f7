"""Print gaze until the graph ends: python print_gaze.py [PORT]"""

import sys

import gazeflow

port = int(sys.argv[1]) if len(sys.argv) > 1 else 5570

with gazeflow.connect(port=port) as tracker:
    for gaze in tracker:
        if gaze.valid:
            print(f"gaze at {gaze.x:.2f}, {gaze.y:.2f}")
