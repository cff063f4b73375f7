"""One client: what it has switched on, and the answers to its requests."""

import socket
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from threading import Event, Lock, Thread
from typing import Any

from gazeflow.bridges.opengaze import elements
from gazeflow.bridges.opengaze.calibration import DEFAULT_POINTS, Calibration, Plan
from gazeflow.bridges.opengaze.elements import Values, attributes, element
from gazeflow.bridges.opengaze.records import GROUPS
from gazeflow.errors import UserError

MAX_POINTS = 64
MAX_POINT_S = 20.0
_SWITCHES = {f"ENABLE_SEND_{group}": group for group in ("DATA", *GROUPS)}
_NO_TEXT = "", "0"  # clients clear USER with these

Given = Mapping[str, str] | None  # the attributes of a SET, or None for a GET


@dataclass
class Shared:
    ask: Callable[..., dict[str, Any]]
    calibration: Calibration
    facts: dict[str, Values]  # the answers that no client can change


class Session:
    def __init__(self, peer: socket.socket, shared: Shared) -> None:
        self._peer, self._shared, self._sending = peer, shared, Lock()
        self._on: set[str] = set()
        self._user, self._tags = "0", deque[str](maxlen=100)
        self._plan, self._corner_px = Plan(), (0, 0)
        self._idle = Event()  # set unless this client calibrates
        self._idle.set()
        peer.setblocking(False)
        peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)

    def serve(self) -> None:
        try:
            with suppress(OSError):
                for line in elements.lines(self._peer):
                    self._take(line)
        finally:
            self._idle.set()
            with self._sending:
                self._peer.close()

    def tag(self, text: str) -> None:
        """Put a marker in the next record that has none."""
        if "DATA" in self._on:
            self._tags.append(text)

    def record(self, groups: Mapping[str, str]) -> None:
        if "DATA" in self._on:
            text = "".join([fields for group, fields in groups.items() if group in self._on])
            user = self._tags.popleft() if self._tags else self._user
            if "USER_DATA" in self._on:
                text += attributes({"USER": user})
            self._send(f"<REC{text} />\r\n".encode())

    def _send(self, message: bytes) -> None:
        """Never wait. A client that has let the system's buffers fill up is hung up on."""
        with self._sending, suppress(OSError):
            with suppress(BlockingIOError):
                if self._peer.send(message) == len(message):
                    return
            self._peer.shutdown(socket.SHUT_RDWR)

    def _take(self, line: bytes) -> None:
        name, was_idle = "UNKNOWN", self._idle
        try:
            tag, given = elements.parse(line)
            name = given["ID"][:80]
            reply = element(
                "ACK", {"ID": name, **self._answer(name, given if tag == "SET" else None)}
            )
        except (ValueError, KeyError, UserError):
            reply = element("NACK", {"ID": name})
        self._send(reply)
        if self._idle is not was_idle:  # only now: PyGaze ignores a point that precedes the ACK
            job = self._plan, lambda values: self._send(element("CAL", values)), self._idle
            Thread(target=self._shared.calibration.run, args=job, daemon=True).start()

    def _answer(self, name: str, given: Given) -> Values:
        if group := _SWITCHES.get(name):
            if given:
                (self._on.add if _state(given) else self._on.discard)(group)
            return {"STATE": group in self._on}
        if name in ("CALIBRATE_SHOW", "TRACKER_DISPLAY"):
            return {"STATE": 0}  # there is no such window
        if name.startswith("CALIBRATE_"):
            return self._calibrate(name.removeprefix("CALIBRATE_"), given)
        if name == "USER_DATA":
            return self._user_data(given)
        if name == "SCREEN_SIZE":
            return self._screen_size(given)
        return self._shared.facts[name]

    def _user_data(self, given: Given) -> Values:
        if not given:
            return {"VALUE": self._user}
        text, once = given["VALUE"], int(given.get("DUR", 0)) > 0
        if text not in _NO_TEXT:
            self._shared.ask("marker", text=text)  # which comes back to `tag`
        self._user = "0" if once else text or "0"
        return {"VALUE": text, "DUR": once}

    def _screen_size(self, given: Given) -> Values:
        if given:
            x, y = (round(_number(given[key], -1e5, 1e5)) for key in "XY")
            width, height = (round(_number(given[key], 100, 1e5)) for key in ("WIDTH", "HEIGHT"))
            self._plan, self._corner_px = replace(self._plan, screen_px=(width, height)), (x, y)
        elif self._plan.screen_px:
            width, height = self._plan.screen_px
        else:
            screen = self._shared.ask("profile")["screen"]
            width, height = screen["width_px"], screen["height_px"]
        return {"X": self._corner_px[0], "Y": self._corner_px[1], "WIDTH": width, "HEIGHT": height}

    def _calibrate(self, name: str, given: Given) -> Values:
        self._shared.calibration.prepare()
        match name:
            case "DELAY" | "TIMEOUT":
                field = f"{name.lower()}_s"
                if given:
                    change: dict[str, Any] = {field: _number(given["VALUE"], 0, MAX_POINT_S)}
                    self._plan = replace(self._plan, **change)
                return {"VALUE": getattr(self._plan, field)}
            case "CLEAR" | "RESET":
                if given:
                    self._plan = replace(self._plan, points=DEFAULT_POINTS * (name == "RESET"))
                return {"PTS": len(self._plan.points)}
            case "ADDPOINT":
                return self._add_point(given)
            case "START":
                if given:  # PyGaze starts anew without stopping first
                    starting = _state(given)
                    self._idle.set()
                    self._idle = Event() if starting else self._idle
                return {"STATE": not self._idle.is_set()}
            case "RESULT_SUMMARY":
                return self._shared.calibration.summary
        raise KeyError(name)

    def _add_point(self, given: Given) -> Values:
        if given:
            if len(self._plan.points) >= MAX_POINTS:
                raise ValueError
            point = _number(given["X"], 0, 1), _number(given["Y"], 0, 1)
            self._plan = replace(self._plan, points=(*self._plan.points, point))
        values: dict[str, object] = {"PTS": len(self._plan.points)}
        for number, (x, y) in enumerate(self._plan.points, 1):
            values |= {f"X{number}": x, f"Y{number}": y}
        return values


def _state(given: Mapping[str, str]) -> bool:
    return {"0": False, "1": True}[given["STATE"]]


def _number(text: str, low: float, high: float) -> float:
    if not low <= (number := float(text)) <= high:
        raise ValueError
    return number
