"""A recording of the rendered demo, and its graph, as gazeflow 0.1.0 stored them."""

from pathlib import Path

from running import gazeflow

from gazeflow.messages import Screen
from gazeflow.recording import folder

RELEASED = Path(__file__).with_name("released")


def test_a_recording_of_version_1_opens_whole():
    path = RELEASED / "version1"
    manifest = folder.read_manifest(path)
    assert (manifest.subject, manifest.screen) == ("rendered", Screen())
    messages = {topic: list(folder.read_messages(path, topic)) for topic in folder.topics(path)}
    counts = {topic: len(each) for topic, each in messages.items()}
    assert counts == {"fixation": 4, "gaze": 48, "head": 48, "saccade": 2, "status": 1}
    assert [(gaze["frame"], gaze["valid"]) for gaze in messages["gaze"]] == [
        (frame, True) for frame in range(48)
    ]


def test_a_stored_graph_still_passes_its_check():
    assert "record" in gazeflow("check", RELEASED / "graph.yaml", "--mermaid").stdout
