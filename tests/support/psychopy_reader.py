"""Run by PsychoPy's own Python: print what its Gazepoint plug-in reads from HOST and PORT.

With a third argument, it first calibrates on red targets.
"""

import json
import sys

from psychopy import core, plugins, visual
from psychopy.hardware.eyetracker import EyetrackerCalibration
from psychopy.iohub import launchHubServer

plugins.activatePlugins()
network = {"ip_address": sys.argv[1], "port": int(sys.argv[2])}
device = {
    "eyetracker.hw.gazepoint.gp3.EyeTracker": {"name": "tracker", "network_settings": network}
}
window = visual.Window(fullscr=True, units="norm", checkTiming=False)
hub = launchHubServer(window=window, **device)
tracker, result = hub.devices.tracker, None
if sys.argv[3:]:
    red = {"fillColor": "red", "borderColor": "red", "innerFillColor": "red"}
    target = visual.TargetStim(window, radius=0.03, innerRadius=0.01, units="norm", **red)
    calibration = EyetrackerCalibration(
        window, tracker, target, units="norm", targetLayout="FIVE_POINTS"
    )
    calibration.run()
    result = calibration.last
tracker.setRecordingState(True)
core.wait(6, hogCPUperiod=0)
events = [{"kind": type(event).__name__, **event._asdict()} for event in tracker.getEvents()]
print(json.dumps({"now": core.getTime(), "calibration": result, "events": events}))
hub.quit()
window.close()
