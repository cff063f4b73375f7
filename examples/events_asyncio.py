"""Print fixations and blinks from an event loop: python events_asyncio.py [PORT]"""

import asyncio
import sys

import gazeflow


async def main(port):
    with gazeflow.connect("fixation", "blink", port=port) as tracker:
        async for event in tracker:
            match event:
                case gazeflow.Fixation(phase="end"):
                    print(f"gaze at {event.x:.2f}, {event.y:.2f} for {event.duration_s:.2f} s")
                case gazeflow.Blink(phase="end"):
                    print(f"blink of {event.duration_s:.2f} s")


asyncio.run(main(int(sys.argv[1]) if len(sys.argv) > 1 else 5570))
