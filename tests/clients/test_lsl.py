import json
import math
import re
import socket
import time

import psutil
import pylsl
import pytest
from running import PATIENCE_S

import gazeflow
from gazeflow.bridges.lsl_fence import READER_CONFIG

from .conftest import AWKWARD

pylsl.set_config_content(READER_CONFIG)


def open_inlet(source_id):
    stream = pylsl.resolve_byprop("source_id", source_id, timeout=PATIENCE_S)[0]
    inlet = pylsl.StreamInlet(stream)
    inlet.open_stream(PATIENCE_S)
    return inlet


def lsl_ahead_s():
    """A pause between the two readings can only make it smaller."""
    return max(pylsl.local_clock() - time.perf_counter() for _ in range(100))


def test_samples_are_described_and_carry_their_capture_times(run):
    with gazeflow.connect(port=run.port) as tracker:
        tracker.receive()
        inlet = open_inlet(run.addresses["lsl"])
        info = inlet.info(PATIENCE_S)
        assert (info.type(), info.get_channel_types()[:2]) == ("Gaze", ["ScreenX", "ScreenY"])
        for _ in range(20):
            values, stamp_s = inlet.pull_sample(PATIENCE_S)
            sample = dict(zip(info.get_channel_labels(), values, strict=True))
            gaze = next(gaze for gaze in tracker if gaze.frame == sample["frame"])
            assert stamp_s - lsl_ahead_s() == pytest.approx(gaze.t, abs=1e-3)
            assert sample["x"] == gaze.x if gaze.valid else math.isnan(sample["x"])


def test_events_and_markers_are_stamped_with_when_they_happened(run):
    inlet, last = open_inlet(f"{run.addresses['lsl']}-events"), {}
    marked_s = run.ask("marker", text=AWKWARD, t=time.perf_counter() - 5)["t"]
    while not {"marker", "fixation"} <= set(last):
        [text], stamp_s = inlet.pull_sample(PATIENCE_S)
        last[json.loads(text)["topic"]] = json.loads(text) | {"stamp_s": stamp_s}
    assert last["marker"]["text"] == AWKWARD
    assert last["marker"]["stamp_s"] - lsl_ahead_s() == pytest.approx(marked_s, abs=1e-3)
    assert last["fixation"]["stamp_s"] == last["fixation"][last["fixation"]["phase"]]


def test_the_streams_ports_take_no_connection_but_on_loopback(run):
    own = [a for each in psutil.net_if_addrs().values() for a in each if a.family == socket.AF_INET]
    if not (outer := [a.address for a in own if not a.address.startswith("127.")]):
        pytest.skip("needs a network interface")
    sockets = psutil.Process(run.pids["lsl"]).net_connections("inet")
    ports = [s.laddr.port for s in sockets if s.status == psutil.CONN_LISTEN]
    assert len(ports) == 2
    assert {s.family for s in sockets} == {socket.AF_INET}
    for port in ports:
        socket.create_connection(("127.0.0.1", port)).close()
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection((outer[0], port), PATIENCE_S).close()


def test_a_search_without_multicast_finds_both_streams(run):
    """Older versions of liblsl ask only at this one port."""
    wanted = {run.addresses["lsl"], f"{run.addresses['lsl']}-events"}
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as asker:
        asker.bind(("127.0.0.1", 0))
        asker.settimeout(PATIENCE_S)
        query = f"starts-with(source_id,'{min(wanted)}')\r\n{asker.getsockname()[1]} 1\r\n"
        asker.sendto(f"LSL:shortinfo\r\n{query}".encode(), ("127.0.0.1", 16571))
        answers = [asker.recv(65536).decode() for _ in wanted]
    assert {re.search("<source_id>(.*)<", answer)[1] for answer in answers} == wanted
