"""Offer a graph's two sockets to other machines: encrypted, and only to the holder of one key."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from ipaddress import IPv4Address
from types import SimpleNamespace

import zmq
from zmq.auth.thread import ThreadAuthenticator

from gazeflow.engine.control import MAX_REQUEST_BYTES
from gazeflow.engine.outlet import DOMAIN, Proxy, bind_public
from gazeflow.errors import UserError
from gazeflow.keys import Keys
from gazeflow.wire import LOOPBACK, Place, control_port


@contextmanager
def sharing(host: str, port: int, keys: Keys) -> Iterator[None]:
    """It is a client like any other, so encryption costs local subscribers nothing."""
    _check(host)
    graph = Place(port)
    with zmq.Context() as context, ExitStack() as stack:
        guard = ThreadAuthenticator(context)
        guard.start()
        stack.callback(guard.stop)
        only_peer = SimpleNamespace(callback=lambda _domain, key: key == keys.peer)
        guard.configure_curve_callback(DOMAIN.decode(), only_peer)
        bind = partial(bind_public, context, host=host, secret_key=keys.secret)
        topics = stack.enter_context(graph.subscribe(context, [""]))
        outlet = stack.enter_context(bind(port))
        commands = stack.enter_context(context.socket(zmq.DEALER))
        graph.connect(commands, control_port(port))
        control = stack.enter_context(bind(control_port(port), zmq.ROUTER, MAX_REQUEST_BYTES))
        stack.enter_context(closing(Proxy(topics, outlet)))
        stack.enter_context(closing(Proxy(control, commands)))
        yield


def _check(host: str) -> None:
    try:
        if not (IPv4Address(host).is_unspecified or host == LOOPBACK):
            return
    except ValueError:
        pass
    raise UserError(f"--share takes this machine's IPv4 address on its network, not '{host}'.")
