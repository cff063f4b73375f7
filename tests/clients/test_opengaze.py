import socket
from contextlib import contextmanager, suppress
from xml.etree.ElementTree import fromstring
from xml.sax.saxutils import quoteattr

import pytest
from running import PATIENCE_S
from scripted import LEFT, RIGHT

import gazeflow
from gazeflow.bridges.opengaze import elements
from gazeflow.bridges.opengaze.records import GROUPS

from .conftest import AWKWARD


class Client:
    def __init__(self, peer, lines):
        self.peer, self.lines = peer, lines

    def next(self, *tags, wanted=lambda values: True):
        for line in self.lines:
            assert line.endswith(b" />\r\n")
            # As PsychoPy takes it apart.
            assert all(word.count(b"=") == 1 for word in line.split()[1:-1])
            if (found := fromstring(line)).tag in tags and wanted(found.attrib):
                return {"tag": found.tag, **found.attrib}
        raise EOFError

    def send(self, text):
        self.peer.sendall(text.encode(errors="surrogateescape") + b"\r\n")
        return self.next("ACK", "NACK")

    def set(self, name, **values):
        given = "".join(f" {key}={quoteattr(str(value))}" for key, value in values.items())
        return self.send(f'<SET ID="{name}"{given} />')

    def get(self, name):
        return self.send(f'<GET ID="{name}" />')

    def enable(self, *groups):
        for group in (*groups, "DATA"):
            assert self.set(f"ENABLE_SEND_{group}", STATE=1)["STATE"] == "1"


@contextmanager
def connected(run):
    address = run.addresses["opengaze"].split(":")
    with socket.create_connection(address, PATIENCE_S) as peer, peer.makefile("rb") as lines:
        yield Client(peer, lines)


@pytest.fixture
def client(run):
    with connected(run) as client:
        yield client


def test_records_hold_what_is_measured_and_flag_the_rest(run, client):
    with gazeflow.connect(port=run.port) as tracker:
        tracker.receive()
        client.enable(*GROUPS)
        records = [client.next("REC") for _ in range(60)]
        gaze = next(gaze for gaze in tracker if gaze.t > int(records[0]["TIME_TICK"]) / 1e9 - 1e-6)
    assert float(records[0]["BPOGX"]) == pytest.approx(gaze.x or 0, abs=1e-5)
    assert int(records[0]["TIME_TICK"]) / 1e9 == pytest.approx(gaze.t, abs=1e-6)
    assert int(records[-1]["CNT"]) - int(records[0]["CNT"]) == 59
    fixated = [r for r in records if r["FPOGV"] == "1"]
    for record in fixated:
        point = float(record["FPOGX"]), float(record["FPOGY"])
        assert point in [pytest.approx(p, abs=0.1) for p in (LEFT, RIGHT)]
        end_s = float(record["FPOGS"]) + float(record["FPOGD"])
        assert end_s == pytest.approx(float(record["TIME"]), abs=1e-4)
    assert len({record["FPOGID"] for record in fixated}) > 1
    assert {r["BPOGV"] + r["FPOGV"] for r in records if r["BKID"] != "0"} == {"00"}
    assert {r[flag] for r in records for flag in ("LPV", "RPV", "LPUPILV", "LPMMV", "HRV")} == {"0"}
    assert "CX" not in records[0]


def test_each_client_has_its_own_switches(run, client):
    client.enable("COUNTER")
    with connected(run) as other:
        assert other.get("ENABLE_SEND_DATA")["STATE"] == "0"
        assert other.get("TIME_TICK_FREQUENCY")["FREQ"] == "1000000000"
        assert other.get("SCREEN_SIZE")["WIDTH"] == "1920"
        assert other.set("SCREEN_SIZE", X=-800, Y=0, WIDTH=800, HEIGHT=600)["X"] == "-800"
    assert set(client.next("REC")) == {"tag", "CNT"}


def test_user_data_and_markers_are_one_and_stay_text(run, client):
    def tagged():
        return client.next("REC", wanted=lambda values: values["USER"] != "0")["USER"]

    client.enable("USER_DATA")
    with gazeflow.connect("marker", port=run.port) as tracker:
        tracker.mark(AWKWARD + "\0")
        assert (tagged(), tracker.receive().text) == (AWKWARD + "\ufffd", AWKWARD + "\0")
        assert client.next("REC")["USER"] == "0"
        assert client.set("USER_DATA", VALUE=AWKWARD)["VALUE"] == AWKWARD
        assert tagged() == tagged() == tagged() == tracker.receive().text == AWKWARD
        client.send('<SET ID="USER_DATA" VALUE="say "a" < b\nc" DUR="1" />')  # as PyGaze would
        assert tracker.receive().text == 'say "a" < b\nc'


def test_a_wrong_request_is_refused(client):
    for text in [
        '<GET ID="NO_SUCH" />',
        "<GET />",
        '<GET ID="API_ID"',
        '<GET ID="\udcff" />',
        '<!DOCTYPE a [<!ENTITY b "API_ID">]><GET ID="&b;" />',
        '<SET ID="ENABLE_SEND_DATA" STATE="yes" />',
        '<SET ID="CALIBRATE_DELAY" VALUE="nan" />',
        '<SET ID="CALIBRATE_ADDPOINT" X="2" Y="0" />',
        f'<SET ID="USER_DATA" VALUE="{"x" * 1001}" />',
    ]:
        assert client.send(text)["tag"] == "NACK", text
    assert client.get("API_ID")["tag"] == "ACK"


def test_a_calibration_that_cannot_work_ends_with_no_valid_point(client):
    assert client.set("CALIBRATE_CLEAR")["PTS"] == "0"
    assert client.set("CALIBRATE_ADDPOINT", X=0.5, Y=0.25)["Y1"] == "0.25000"
    assert client.set("CALIBRATE_START", STATE=1)["STATE"] == "1"
    result = client.next("CAL", wanted=lambda values: values["ID"] == "CALIB_RESULT")
    assert (len(result), result["LV1"], result["RV1"]) == (2 + 8, "0", "0")
    assert client.get("CALIBRATE_RESULT_SUMMARY")["VALID_POINTS"] == "0"
    assert client.get("CALIBRATE_START")["STATE"] == "0"


def test_http_and_oversized_requests_end_the_connection_and_run_nothing(run):
    command = b'<SET ID="USER_DATA" VALUE="foreign" />\r\n'
    with gazeflow.connect("marker", port=run.port) as tracker:
        for start in (b"POST / HTTP/1.1\r\n\r\n", b"<GET " + b" " * 50_000 + b"/>\r\n"):
            with connected(run) as client, suppress(ConnectionError):
                client.peer.sendall(start + command)
                assert client.lines.read() == b""
        tracker.mark("own")
        assert tracker.receive().text == "own"


def test_a_request_may_come_in_pieces_but_not_stay_half_sent(monkeypatch):
    monkeypatch.setattr(elements, "HALF_SENT_S", 0.3)
    near, far = socket.socketpair()
    with near, far:
        lines = elements.lines(near)
        far.sendall(b"<a/>\r\n<b/>\r")
        assert next(lines) == b"<a/>"
        far.sendall(b"\n<c")
        assert list(lines) == [b"<b/>"]
