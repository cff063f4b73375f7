"""Keep this process's LSL streams on this machine.

liblsl's settings govern only how streams are found. It opens their ports on every interface.
"""

import socket
import sys
from contextlib import suppress
from threading import Thread

import psutil

from gazeflow.errors import UserError
from gazeflow.wire import LOOPBACK

READER_CONFIG = "[log]\nlevel = -2\n[ports]\nIPv6 = disable\n[multicast]\nResolveScope = machine\n"
OUTLET_CONFIG = READER_CONFIG + "MachineAddresses = {}\n"  # `_pass_on` listens in its place
_QUERY_PORT, _STREAM_PORTS = 16571, range(16572, 16604)  # LSL's defaults
_IP_BOUND_IF = 25  # of macOS


def close_to_network() -> None:
    """Call this once the streams are open."""
    for connection in psutil.Process().net_connections("inet"):
        if connection.laddr and connection.laddr[0] == "0.0.0.0":
            try:
                _tie_to_loopback(connection.fd, connection.type)
            except OSError as error:
                raise UserError(
                    f"This system cannot keep LSL to this machine ({error}). To stream all the"
                    " same, open to the network unless a firewall forbids: --set lsl.network=true"
                ) from error
    queries = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    queries.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, True)
    try:
        queries.bind((LOOPBACK, _QUERY_PORT))
    except OSError as error:
        raise UserError(f"Cannot open LSL's port {_QUERY_PORT}: {error.strerror}.") from error
    Thread(target=_pass_on, args=(queries,), daemon=True).start()


def _tie_to_loopback(descriptor: int, kind: int) -> None:
    with socket.fromfd(descriptor, socket.AF_INET, kind) as twin:
        if sys.platform == "linux":
            twin.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
        elif sys.platform == "darwin":
            twin.setsockopt(socket.IPPROTO_IP, _IP_BOUND_IF, socket.if_nametoindex("lo0"))
        else:
            raise OSError("only Linux and macOS can")


def _pass_on(queries: socket.socket) -> None:
    """Without multicast, a search reaches only one listener. So have that one tell every stream."""
    while True:
        with suppress(OSError):
            query = queries.recv(65536)
            for port in _STREAM_PORTS:
                queries.sendto(query, (LOOPBACK, port))
