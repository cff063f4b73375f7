"""A rendered person is calibrated through each interface that can."""

import math
import warnings

from running import address_of, settled_gaze, wait_for

import gazeflow

TARGETS = [(0.5, 0.5), (0.1, 0.1), (0.9, 0.1), (0.9, 0.9), (0.1, 0.9)]


def test_pygaze_calibrates_and_reads_gaze_on_the_targets(person, tmp_path):
    with warnings.catch_warnings(action="ignore"):
        from pygaze._eyetracker.opengaze import OpenGazeTracker

    port = int(address_of(person, "opengaze").split(":")[1])
    tracker = OpenGazeTracker(port=port, logfile=tmp_path / "log.tsv")
    try:
        wait_for(lambda: tracker.enable_send_data(True))  # until data flows, it starves its sender
        assert tracker.calibrate_delay(0.3) and tracker.calibrate_timeout(1.2)
        assert tracker.calibrate_clear()
        assert all(tracker.calibrate_addpoint(*target) for target in TARGETS)
        assert tracker.get_calibration_points() == TARGETS
        person.node("capture")
        assert tracker.calibrate_start(True)
        for _ in TARGETS:
            _, (x, y) = tracker.wait_for_calibration_point_start(60)
            person.ask("look", x=x, y=y)
        result = wait_for(tracker.get_calibration_result)
        assert [(p["CALX"], p["CALY"]) for p in result] == TARGETS
        valid = [p for p in result if p["LV"]]
        assert len(valid) == int(tracker.calibrate_result_summary()[1]) >= 4
        assert all(math.dist((p["LX"], p["LY"]), (p["CALX"], p["CALY"])) < 0.3 for p in valid)
        for target in [(0.3, 0.3), (0.7, 0.7)]:
            settled_gaze(person, *target)
            seen = wait_for(lambda: (point := tracker.sample()) != (0, 0) and point)
            assert math.dist(seen, target) < 0.12
        tracker.log("trial <1>")
        assert person.next("marker")["text"] == "trial <1>"
        assert (tracker.pupil_size(), tracker.get_camera_size()) == (None, ["640", "480"])
    finally:
        tracker.close()


def test_the_client_calibrates_and_validates(person, tmp_path):
    with gazeflow.connect(port=person.port) as tracker:

        def show(x, y):
            tracker.request("look", x=x, y=y)

        tracker.request("load_profile", profile=None)
        output = tmp_path / "own.profile"
        tracker.calibrate(show, (1920, 1080), output=output, targets=TARGETS, target_s=1.2)
        assert tracker.request("profile")["path"] == str(output)
        assert tracker.validate(show, targets=[(0.7, 0.3)])["accuracy"]["deg"] < 4
