"""A message is refused at its header, or at its limit: the rest is never waited for, or kept."""

import socket
from contextlib import closing, suppress

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode
from websockets.sync.client import connect

from gazeflow import wire
from gazeflow.web.server import PageServer

PAST_THE_LIMIT = (1 << 20) + 1
WITHIN_S = 20  # a server that waited for the rest would wait for ever
ZMTP_GREETING = b"\xff" + bytes(8) + b"\x7f\3\0" + b"NULL".ljust(52, b"\0")
ZMTP_READY = b"\4\x1c\5READY\x0bSocket-Type\0\0\0\6DEALER"


def hangs_up(port, *parts):
    with closing(socket.create_connection((wire.LOOPBACK, port), WITHIN_S)) as peer:
        try:
            with suppress(ConnectionError):
                for part in parts:
                    peer.sendall(part)
                while peer.recv(4096):
                    pass
        except TimeoutError:
            return False
    return True


@pytest.mark.parametrize("claimed", [PAST_THE_LIMIT, 1 << 40])
def test_the_control_socket(run, claimed):
    port = wire.control_port(run.port)
    assert hangs_up(port, ZMTP_GREETING + ZMTP_READY, b"\2" + claimed.to_bytes(8))
    assert run.ask("clock", padding="x" * 1_000_000)["t"]


@pytest.mark.parametrize("server", ["websocket", "page"])
def test_a_websocket(run, server):
    url, origin = run.addresses["websocket"], None
    if server == "page":
        page = PageServer(0, run.port, dict, lambda _: None).url
        url, origin = f"{page.replace('http', 'ws')}socket", page.rsplit("/", 2)[0]
    with connect(url, origin=origin, proxy=None) as peer:
        peer.socket.sendall(b"\x81\xff" + PAST_THE_LIMIT.to_bytes(8) + bytes(4))
        with pytest.raises(ConnectionClosed) as closed:
            for _ in range(1000):
                peer.recv(WITHIN_S)
    assert closed.value.rcvd.code == CloseCode.MESSAGE_TOO_BIG


def test_open_gaze(run):
    port = int(run.addresses["opengaze"].split(":")[1])
    with closing(socket.create_connection((wire.LOOPBACK, port), WITHIN_S)) as peer:
        request = b'<GET ID="API_ID"%s/>\r\n'
        peer.sendall(request % (b" " * 16_000))
        assert peer.recv(100).startswith(b"<ACK")
        with suppress(ConnectionError):
            peer.sendall(request % (b" " * 17_000))
            assert not peer.recv(100)
