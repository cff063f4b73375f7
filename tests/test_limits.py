"""Input past a limit is refused by a process that has too little memory and time to read it."""

import struct
import zlib

import footage
import numpy as np
import pytest
import zmq
from running import refusal, running
from scanpaths import GEOMETRY

from gazeflow import wire

resource = pytest.importorskip("resource")
BYTES, CPU_S = 700 << 20, 8
NODE = "nodes: {capture: {type: capture, params: {source: %s}}}"


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (BYTES, BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_S, CPU_S))


@pytest.fixture
def refuse(tmp_path, monkeypatch):
    for pool in ("POLARS_MAX_THREADS", "OPENCV_FFMPEG_THREADS"):  # each thread's stack counts
        monkeypatch.setenv(pool, "2")
    return lambda *arguments: refusal(*arguments, cwd=tmp_path, preexec_fn=capped)


DOUBLINGS = ", ".join(f"&a{n + 1} [{f'*a{n},' * 9}]" for n in range(15))
GRAPHS = {
    "deep": NODE % ("[" * 45_000 + "]" * 45_000),
    "aliases": NODE % f"[&a0 [x], {DOUBLINGS}]",
    "aliased text": NODE % f"[&a {'x' * 60_000}, {'*a,' * 13_000}]",
    "many nodes": "nodes:\n" + "".join(f"  n{n}: {{type: ivt}}\n" for n in range(3000)),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_a_graph_of_too_many_parts(refuse, tmp_path, name):
    (tmp_path / "g.yaml").write_text(GRAPHS[name])
    assert ("1 to 64" if name == "many nodes" else "nests over 20") in refuse("check", "g.yaml")


def test_an_endless_graph_and_a_long_chain_of_them(refuse, tmp_path):
    assert "over 100 kB" in refuse("check", "/dev/zero")
    for n in range(500):
        (tmp_path / f"{n}.yaml").write_text(f"include: {n + 1}.yaml")
    assert "over 20 deep" in refuse("check", "0.yaml")


def test_an_image_whose_header_claims_gigabytes(refuse, tmp_path):
    chunks = [b"IHDR" + struct.pack(">IIBBBBB", 30_000, 30_000, 8, 2, 0, 0, 0)]
    chunks += [b"IDAT" + zlib.compress(bytes(1000)), b"IEND"]
    body = (struct.pack(f">I{len(c)}sI", len(c) - 4, c, zlib.crc32(c)) for c in chunks)
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(body))
    assert "limit of 4096x4096" in refuse("track", "a.png", "--graph=pupil", "-o", "out.csv")


def test_a_video_of_too_large_frames(refuse, tmp_path):
    footage.write_video(tmp_path / "a.mp4", [np.zeros((4112, 4096, 3), np.uint8)])
    assert "4096x4112, over the limit" in refuse("track", "a.mp4", "--graph=pupil", "-o", "out.csv")


def test_a_table_whose_short_rows_would_fill_the_memory(refuse, tmp_path):
    (tmp_path / "a.csv").write_text("t,x,y" + ",c" * 20_000 + "\n1" * 500_000)
    assert "lack most of the header's" in refuse("events", "a.csv", *GEOMETRY, "-o", "out.csv")


def test_a_command_of_a_gigabyte(toy_graph):
    graph = toy_graph('nodes: {source: {type: "toys.py:Counter"}}')
    with running(graph, preexec_fn=capped) as run, zmq.Context() as context:
        run.next("status")
        with context.socket(zmq.DEALER) as sender:
            with sender.get_monitor_socket(zmq.EVENT_DISCONNECTED) as monitor:
                wire.Place(run.port).connect(sender, wire.control_port(run.port))
                sender.send(np.zeros(1 << 30, np.uint8), copy=False)
                assert monitor.poll(60_000)
                sender.disable_monitor()
            assert not sender.poll(0)
        assert run.ask("marker", text="still here")
