"""Our own parsers, each with a sound input. Whatever the bytes, only UserError may escape.

tests/test_fuzz.py mutates the inputs briefly. For a long search, guided by coverage:

    pip install atheris && python tests/support/fuzzing.py TARGET -max_total_time=600
"""

import io
import socket
import sys
import tempfile
from contextlib import closing, nullcontext, suppress
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import msgpack
import numpy as np

import gazeflow.events.offline  # noqa: F401, as Numba cannot compile instrumented code

if __name__ == "__main__":
    import atheris

with atheris.instrument_imports(["gazeflow"]) if __name__ == "__main__" else nullcontext():
    from gazeflow import wire
    from gazeflow.analysis import markers, settings, study, summary, trials
    from gazeflow.bridges.opengaze.calibration import Calibration
    from gazeflow.bridges.opengaze.session import Session, Shared
    from gazeflow.calibration import profile
    from gazeflow.calibration.features import FEATURES
    from gazeflow.calibration.mapping import Mapping
    from gazeflow.capture import containers, stored
    from gazeflow.engine import checker, draft
    from gazeflow.engine.control import Control
    from gazeflow.errors import UserError
    from gazeflow.events.settings import BlinkSettings, IvtSettings
    from gazeflow.messages import Screen
    from gazeflow.recording import folder
    from gazeflow.vision.lens import MeasuredLens
    from gazeflow.vision.network import GazeNetwork
    from gazeflow.web import relay

SCREEN = Screen(1600, 1000, 480, 270, 600)
TOKENS = [
    *(bytes([byte]) for byte in b"\0\n\r\t\"',;|:.-~*&!<>{}[]\\\xff"),
    *b"nan inf 1e999 -1 0 1e300 99999999999999999999 null true <<: !!set !!binary &a *a".split(),
    "é\u2028²".encode(),
    b"[" * 3000,
    b"9" * 5000,
]
MANIFEST = b"""{"version": 1, "gazeflow": "0.1.0", "started": "2030-01-02T09:30", "started_t": 1.5,
"screen": {"width_px": 160, "height_px": 90, "width_mm": 48, "height_mm": 27, "distance_mm": 60}}"""
GAZE = b'frame,t,x,y,valid,extra\n0,1.5,0.5,0.25,true,\n1,1.6,,,0,"{""a"":1}"\n2,1.7,0,1,true,\n'
MARKERS = b't,text,extra\n1.5,show a,\n1.65,"""=1""",\n'
TARGETS = {}


def target(seed):
    def register(function):
        TARGETS[function.__name__] = function, seed
        return function

    return register


def attempt(name, content, place):
    """Give a target these bytes. `place` is a folder for its files."""
    with suppress(UserError):
        TARGETS[name][0](content, place)


def _file(place, content, name="input.csv"):
    (place / name).write_bytes(content)
    return place / name


def _analyse(path, screen=SCREEN, **layout):
    inputs = trials.read_study([path], screen, settings.StudyLayout(**layout))
    study.examine(inputs, ["ivt"], IvtSettings(), BlinkSettings(), 1)


@target(b'Title\nSubject;t;x px;y px;ear\na;0;1 200,5;3;0,3\na;0,1;;;\n"b\n";0,2;-4;5;0,1\n')
def spreadsheet(content, place):
    _analyse(_file(place, content))


@target(b"t,x,y,valid\n0,0.5,0.5,1\n0.01,0.5,0.6,1\n0.02,,,0\n0.03,0.1,0.6,1\n")
def samples(content, place):
    _analyse(_file(place, content))


@target(b'subject,known\nann,true,1.5,2,3,4\n"b o",,5,6,,,7,8,,\n')
def ragged(content, place):
    _analyse(_file(place, content), ragged_hz=100)


@target(b"name,left,top,right,bottom\na,0,0,10,20\nb,5,5,1000,20.5\n")
def areas(content, place):
    summary.read_areas(_file(place, content), [SCREEN])


@target(b"file,frame,x,y\ninput.csv,3,1,2\n.\\input.csv,10,-1,2.5\n")
def labels(content, place):
    stored.read_list(_file(place, content), ["x", "y"])


@target(b"""include: pupil
nodes:
  capture: {params: &p {source: ~/a.mp4, fps: 30, mirrored: no}}
  bridge: {type: websocket, inputs: {after: capture.out}, params: {origins: [a, b]}}
  record: {<<: {type: record}, inputs: {frame: capture}, params: {subject: 2030-01-02}}
publish: {more: pupil}
port: 6000
""")
def graph(content, place):
    checker.check(draft.read(str(_file(place, content, "g.yaml")))).mermaid()


@target(b"capture.fps=1.5\nrecord.folder=~/a\nrecord.subject=[a, {b: 1}]\nivt.merge_s=")
def setting(content, _):
    for line in content.decode(errors="replace").split("\n"):
        with suppress(UserError):
            sketch = draft.read("record")
            sketch.set(line)
            checker.check(sketch)


@target(b"""<GET ID="SCREEN_SIZE" />\r\n<SET ID="SCREEN_SIZE" X="0" Y="1" WIDTH="800" HEIGHT="600"/>
<SET ID="USER_DATA" VALUE="a<b" DUR="1" />\r\n<SET ID="CALIBRATE_ADDPOINT" X="0.5" Y="1" />
<SET ID="ENABLE_SEND_DATA" STATE="1" />\r\n<SET ID="CALIBRATE_DELAY" VALUE="&#48;.5" />\r\n""")
def opengaze(content, _):
    def ask(*_, **__):
        raise UserError

    with socket.create_server((wire.LOOPBACK, 0)) as listener:
        client, (peer, _) = socket.create_connection(listener.getsockname()), listener.accept()
    with client, suppress(ConnectionResetError), client.makefile("rb") as replies:
        client.sendall(content)
        client.shutdown(socket.SHUT_WR)
        Session(peer, Shared(ask, Calibration(ask, "", print), {})).serve()
        for reply in replies:
            assert ElementTree.fromstring(reply).tag in ("ACK", "NACK", "CAL")


@target(msgpack.packb({"command": "marker", "text": "é", "t": None, "more": [{"a": 1.5}]}))
def control(content, _):
    with closing(Control(wire.spare_port(), lambda *_: {}, lambda _, m: msgpack.packb(m))) as ours:
        msgpack.packb(ours._take([b"peer"], content))


@target(b'{"id": 1, "command": "marker", "arguments": {"text": "\\u00e9", "t": [1.5]}}')
def websocket(content, _):
    assert "id" in relay._reply(content, lambda _, arguments: arguments)


def _recording(place, **changed):
    (place := place / "recording").mkdir(exist_ok=True)
    files = {"recording.json": MANIFEST, "gaze.csv": GAZE, "marker.csv": MARKERS}
    for name, content in files.items():
        _file(place, changed.get(name.partition(".")[0], content), name)
    for topic in folder.topics(place):
        list(folder.read_messages(place, topic))
    markers.marked_spans(place, "", None)
    _analyse(place, None)


@target(MANIFEST)
def manifest(content, place):
    _recording(place, recording=content)


@target(GAZE)
def recorded_gaze(content, place):
    _recording(place, gaze=content)


@target(MARKERS)
def recorded_markers(content, place):
    _recording(place, marker=content)


_network = cache(GazeNetwork)


def _profile():
    mapping = Mapping(np.zeros((4, FEATURES), np.float32), np.zeros(4))
    with tempfile.TemporaryDirectory() as place:
        fitted = profile.Profile(SCREEN, mapping, np.ones((2, 6)), _network().crc32)
        profile.save(Path(place, "p"), fitted, [])
        with np.load(Path(place, "p")) as arrays:
            np.savez_compressed(file := io.BytesIO(), **arrays)
    return file.getvalue()


@target(_profile())
def stored_profile(content, place):
    profile.load(_file(place, content), _network())


@target(b"""%YAML:1.0
image_width: 640
image_height: 480
camera_matrix: !!opencv-matrix {rows: 3, cols: 3, dt: d, data: [500, 0, 320, 0, 500, 240, 0, 0, 1]}
""")
def lens(content, place):
    assert np.isfinite(MeasuredLens.load(_file(place, content)).ray(1, 2, (640, 480))).all()


@target(b"\0\0\0\x08ftypRIFF\2\0\0\0..\x1a\x45\xdf\xa3\x81.\0\0\0\1mdat\0\0\0\0\0\0\0\x10")
def container(content, _):
    containers.is_cut_short(io.BytesIO(content))


def mutated(seed, rng):
    content = bytearray(seed)
    for _ in range(rng.choice([1, 1, 2, 4])):
        start, other = (rng.randrange(len(content) + 1) for _ in "ab")
        parts = [b"", rng.randbytes(1), content[other : other + 12], *rng.sample(TOKENS, 4)]
        part = rng.choice(parts)
        content[start : start + rng.choice([0, 1, 3, len(part)])] = part
    return bytes(content)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as corpus, tempfile.TemporaryDirectory() as scratch:
        _file(Path(corpus), TARGETS[sys.argv[1]][1])
        atheris.Setup(
            [sys.argv[0], corpus, *sys.argv[2:]],
            lambda content: attempt(sys.argv[1], content, Path(scratch)),
        )
        atheris.Fuzz()
