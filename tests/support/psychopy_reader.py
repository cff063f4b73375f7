"""Run by PsychoPy's own Python: print what its Gazepoint plug-in reads from HOST and PORT."""

import json
import sys

from psychopy import core, plugins, visual
from psychopy.iohub import launchHubServer

plugins.activatePlugins()
network = {"ip_address": sys.argv[1], "port": int(sys.argv[2])}
device = {
    "eyetracker.hw.gazepoint.gp3.EyeTracker": {"name": "tracker", "network_settings": network}
}
window = visual.Window(fullscr=True, units="norm", checkTiming=False)
hub = launchHubServer(window=window, **device)
tracker = hub.devices.tracker
tracker.setRecordingState(True)
core.wait(6, hogCPUperiod=0)
events = [{"kind": type(event).__name__, **event._asdict()} for event in tracker.getEvents()]
print(json.dumps({"now": core.getTime(), "position": tracker.getPosition(), "events": events}))
hub.quit()
window.close()
