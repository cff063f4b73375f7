"""Record two PsychoPy trials with markers: python psychopy_trial.py [PORT]

First: gazeflow run record --set record.wait=true
Then:  gazeflow analyze FOLDER --trial-start 'word (?P<condition>.*)' --trial-end blank -o results
"""

import sys

from psychopy import core, visual

import gazeflow

port = int(sys.argv[1]) if len(sys.argv) > 1 else 5570
window = visual.Window(fullscr=True, units="norm", checkTiming=False)
dot = visual.Circle(window, radius=0.01, fillColor="yellow")

with gazeflow.connect(port=port) as tracker:
    tracker.start_recording(subject="s01")
    for word, x in [("left", -0.5), ("right", 0.5)]:
        text = visual.TextStim(window, word, pos=(x, 0))
        window.callOnFlip(tracker.mark, f"word {word}")  # stamped as the word appears
        timer = core.CountdownTimer(2)
        while timer.getTime() > 0:
            text.draw()
            if (gaze := tracker.latest()) and gaze.valid:
                dot.pos = 2 * gaze.x - 1, 1 - 2 * gaze.y
                dot.draw()
            window.flip()
        window.callOnFlip(tracker.mark, "blank")
        window.flip()
        core.wait(0.5)
    print("Recorded in", tracker.stop_recording())
window.close()
