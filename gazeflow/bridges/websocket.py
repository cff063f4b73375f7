"""Serve a graph's topics to the web pages that the user has listed."""

import re
from collections.abc import Collection
from http import HTTPStatus
from threading import Semaphore
from typing import Any
from urllib.parse import parse_qs

from websockets.frames import CloseCode
from websockets.http11 import Request, Response
from websockets.sync.server import ServerConnection

from gazeflow import wire
from gazeflow.errors import UserError, suggest
from gazeflow.web import relay

MAX_CLIENTS = 64
_ORIGIN = re.compile(r"[a-z][a-z\d+.-]*://[^/\s*]+")
_DEFAULT_PORT = re.compile(r"^(http:.*):80$|^(https:.*):443$")


class WebSocketServer:
    def __init__(
        self,
        port: int,
        graph_port: int,
        origins: Collection[str],
        topics: Collection[str],
        commands: Collection[str],
    ) -> None:
        self._graph_port, self._topics, self._commands = graph_port, topics, commands
        self._origins, self._room = set(map(_as_browsers_send, origins)), Semaphore(MAX_CLIENTS)
        listener = wire.listen(port, "websocket.port")
        self.url = f"ws://{wire.LOOPBACK}:{listener.getsockname()[1]}/"
        relay.serve(listener, self._admit, self._talk)

    def _admit(self, connection: ServerConnection, request: Request) -> Response | None:
        # Every browser names the page's origin. A program that names none could use ZeroMQ too.
        if not self._origins.issuperset(request.headers.get_all("Origin")):
            return connection.respond(HTTPStatus.FORBIDDEN, "List this page in `origins`.\n")
        for topic in _wanted(request):
            if topic not in self._topics:
                hint = suggest(topic, self._topics)
                return connection.respond(HTTPStatus.NOT_FOUND, f"No such topic. {hint}\n")
        return None

    def _talk(self, peer: ServerConnection) -> None:
        if not self._room.acquire(blocking=False):
            return peer.close(CloseCode.TRY_AGAIN_LATER, f"{MAX_CLIENTS} clients are connected.")
        assert peer.request
        try:
            topics = _wanted(peer.request) or self._topics
            return relay.talk(peer, self._graph_port, topics, self._answer)
        finally:
            self._room.release()

    def _answer(self, command: str, arguments: dict[str, Any]) -> dict[str, Any]:
        if command not in self._commands:
            raise UserError(f"'{command:.80}' is not among the websocket node's `commands`.")
        return wire.request(self._graph_port, command, **arguments)


def _wanted(request: Request) -> list[str]:
    lists = parse_qs(request.path.partition("?")[2]).get("topics", [])
    return [topic for names in lists for topic in names.split(",")]


def _as_browsers_send(origin: str) -> str:
    if not _ORIGIN.fullmatch(plain := origin.lower().removesuffix("/")):
        raise UserError(
            f"'{origin}' is not one origin, such as http://localhost:8000. Any site can pose as a"
            " page from a file, so serve yours, as with `python -m http.server -b 127.0.0.1`."
        )
    return _DEFAULT_PORT.sub(r"\1\2", plain)
