"""Carry a graph's topics and commands over a WebSocket, as JSON."""

import logging
import socket
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from threading import Event, Thread
from typing import Any

import msgspec
import zmq
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response
from websockets.sync import server
from websockets.sync.server import ServerConnection

from gazeflow import wire
from gazeflow.errors import explain

Answer = Callable[[str, dict[str, Any]], dict[str, Any]]
_GONE_CHECK_MS = 500


class _Ask(msgspec.Struct):
    id: int
    command: str
    arguments: dict[str, Any] = {}


def serve(
    listener: socket.socket,
    admit: Callable[[ServerConnection, Request], Response | None],
    handle: Callable[[ServerConnection], None],
) -> None:
    quiet = logging.Logger("web", logging.CRITICAL)  # browsers open spare connections
    serving = server.serve(
        handle, sock=listener, process_request=admit, compression=None, logger=quiet
    )
    Thread(target=serving.serve_forever, daemon=True).start()


def talk(
    peer: ServerConnection, port: int, topics: Collection[str], answer: Answer, delay_s: float = 0
) -> None:
    """Serve one peer until it leaves. It has its own subscription, so it can slow no other."""
    gone = Event()
    Thread(target=_forward, args=(peer, port, topics, delay_s, gone), daemon=True).start()
    try:
        reply_to(peer, answer)
    finally:
        gone.set()


def reply_to(peer: ServerConnection, answer: Answer) -> None:
    """Answer a peer's commands until it leaves."""
    for text in peer:
        peer.send(msgspec.json.encode(_reply(text, answer)), text=True)


def _reply(text: str | bytes, answer: Answer) -> dict[str, Any]:
    try:
        ask = msgspec.json.decode(text, type=_Ask)
    except (ValueError, RecursionError):
        return {"id": None, "error": "A request is JSON with `id`, `command` and `arguments`."}
    try:
        return {"id": ask.id, "result": answer(ask.command, ask.arguments)}
    except Exception as error:
        return {"id": ask.id, "error": explain(error)}


def _forward(
    peer: ServerConnection, port: int, topics: Collection[str], delay_s: float, gone: Event
) -> None:
    with suppress(ConnectionClosed), wire.subscribe(port, topics) as subscription:
        subscription.rcvtimeo = _GONE_CHECK_MS
        while not gone.is_set():
            with suppress(zmq.Again):
                if delay_s and not subscription.poll(0) and subscription.poll(_GONE_CHECK_MS):
                    time.sleep(delay_s)
                topic, message = wire.receive(subscription)
                if topic in topics:  # ZeroMQ matches prefixes
                    peer.send(msgspec.json.encode({"topic": topic, **message}), text=True)
