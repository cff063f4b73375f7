"""Take connections, and hand each client every frame."""

import socket
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Thread
from typing import Any

from gazeflow import wire
from gazeflow.bridges.opengaze.calibration import Calibration
from gazeflow.bridges.opengaze.elements import Values
from gazeflow.bridges.opengaze.records import TICKS_HZ
from gazeflow.bridges.opengaze.session import Session, Shared

MAX_CLIENTS = 64
_FACTS: dict[str, Values] = {
    "TIME_TICK_FREQUENCY": {"FREQ": TICKS_HZ},
    "CAMERA_SIZE": {"WIDTH": 0, "HEIGHT": 0},  # until the first status
    "PRODUCT_ID": {"VALUE": "gazeflow"},
    "COMPANY_ID": {"VALUE": "gazeflow"},
    "SERIAL_ID": {"VALUE": 0},
    "API_ID": {"VALUE": "2.4"},
    "AAC_FILTER": {"VALUE": 1},
}


class Server:
    def __init__(
        self, port: int, graph_port: int, output: Path, warn: Callable[[str | None], None]
    ) -> None:
        ask = partial(wire.request, graph_port)
        self._shared = Shared(ask, Calibration(ask, str(output), warn), dict(_FACTS))
        self._sessions: set[Session] = set()
        listener = wire.listen(port, "opengaze.port")
        self.address = f"{wire.LOOPBACK}:{listener.getsockname()[1]}"
        wire.follow(graph_port, ("marker", "status"), self._hear)
        Thread(target=self._accept, args=(listener,), daemon=True).start()

    def record(self, groups: Mapping[str, str]) -> None:
        for session in self._sessions.copy():
            session.record(groups)

    def _accept(self, listener: socket.socket) -> None:
        while True:
            with suppress(OSError):  # it hung up at once
                peer, _ = listener.accept()
                if len(self._sessions) >= MAX_CLIENTS:
                    peer.close()
                    continue
                self._sessions.add(session := Session(peer, self._shared))
                Thread(target=self._serve, args=(session,), daemon=True).start()

    def _serve(self, session: Session) -> None:
        try:
            session.serve()
        finally:
            self._sessions.discard(session)

    def _hear(self, topic: str, message: dict[str, Any]) -> None:
        if topic == "marker":
            for session in self._sessions.copy():
                session.tag(str(message.get("text", "")))
        elif size := next(iter(message["nodes"].values()))["info"].get("size"):
            width, _, height = str(size).partition("x")
            self._shared.facts["CAMERA_SIZE"] = {"WIDTH": width, "HEIGHT": height}
