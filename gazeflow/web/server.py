"""Serve the page's files and its WebSocket, to a browser that knows the secret address."""

import secrets
from collections.abc import Callable
from http import HTTPStatus
from importlib.resources import files
from pathlib import PurePath
from threading import Lock
from typing import Any

from websockets.datastructures import Headers
from websockets.http11 import Request, Response
from websockets.sync.server import ServerConnection

from gazeflow import wire
from gazeflow.web import relay
from gazeflow.web.monitors import monitors

_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
    "Connection": "close",
}
_TOPICS = "gaze", "fixation", "blink", "status"
_RELAY_DELAY_S = 0.004  # lets other subscribers have a sample before a browser wakes for it


class Site:
    """`option` is what the user would change if the port is taken. `index` is the first file."""

    def __init__(
        self,
        port: int,
        option: str,
        index: str,
        talk: Callable[[ServerConnection], None],
        on_browsers: Callable[[int], None],
    ) -> None:
        self._talk, self._on_browsers = talk, on_browsers
        self._token, self._browsers = secrets.token_urlsafe(24), set[ServerConnection]()
        self._files = {f.name: f.read_bytes() for f in (files(__package__) / "static").iterdir()}
        self._index, self._counting = index, Lock()
        listener = wire.listen(port, option)
        self._host = f"127.0.0.1:{listener.getsockname()[1]}"
        self.url = f"http://{self._host}/{self._token}/"
        relay.serve(listener, self._admit, self._attend)

    def _admit(self, connection: ServerConnection, request: Request) -> Response | None:
        token, _, name = request.path.partition("?")[0][1:].partition("/")
        own_origin = [f"http://{self._host}"]
        origins = request.headers.get_all("Origin")
        if (
            request.headers.get_all("Host") != [self._host]  # a site's name may lead here
            or (origins != own_origin and (origins or name == "socket"))
            or not secrets.compare_digest(token.encode(errors="replace"), self._token.encode())
        ):
            return connection.respond(HTTPStatus.FORBIDDEN, "Use the address that gazeflow gave.\n")
        if name == "socket":
            return None
        if (body := self._files.get(name := name or self._index)) is None:
            return connection.respond(HTTPStatus.NOT_FOUND, "Not found.\n")
        about = {
            "Content-Type": f"{_TYPES[PurePath(name).suffix]}; charset=utf-8",
            "Content-Length": str(len(body)),
        }
        return Response(HTTPStatus.OK, "OK", Headers(_HEADERS | about), body)

    def _attend(self, browser: ServerConnection) -> None:
        self._count(self._browsers.add, browser)
        try:
            self._talk(browser)
        finally:
            self._count(self._browsers.discard, browser)

    def _count(self, change: Callable[[ServerConnection], None], browser: ServerConnection) -> None:
        with self._counting:  # a reload opens and closes at once
            change(browser)
            self._on_browsers(len(self._browsers))


class PageServer:
    def __init__(
        self,
        port: int,
        graph_port: int,
        preview: Callable[[], dict[str, Any]],
        on_browsers: Callable[[int], None],
    ) -> None:
        self._graph_port = graph_port
        self._own_commands = {"preview": preview, "monitors": monitors}
        self.url = Site(port, "page.port", "index.html", self._talk, on_browsers).url

    def _talk(self, browser: ServerConnection) -> None:
        relay.talk(browser, self._graph_port, _TOPICS, self._answer, _RELAY_DELAY_S)

    def _answer(self, command: str, arguments: dict[str, Any]) -> dict[str, Any]:
        if own := self._own_commands.get(command):
            return own()
        return wire.request(self._graph_port, command, **arguments)
