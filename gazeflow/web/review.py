"""Serve the page that approves and rejects labelled frames."""

from threading import Event, Lock
from typing import Annotated, Any, Literal

import msgspec
from websockets.sync.server import ServerConnection

from gazeflow.errors import UserError
from gazeflow.training.decisions import VERDICTS
from gazeflow.training.review import Review
from gazeflow.web import relay
from gazeflow.web.server import Site

_RELOAD_S = 3.0

_Rank = Annotated[int, msgspec.Meta(ge=0)]


class _Cards(msgspec.Struct):
    start: _Rank
    count: Annotated[int, msgspec.Meta(ge=1, le=200)]


class _Decide(msgspec.Struct):
    ranks: list[_Rank]
    decision: Literal["approved", "rejected", ""]


class ReviewServer:
    def __init__(self, review: Review, port: int) -> None:
        self._review, self._turn = review, Lock()
        self._opened, self._closed = Event(), Event()
        self.url = Site(port, "--port", "review.html", self._talk, self._count).url

    def wait(self) -> None:
        """Until the page has been opened, and has been closed for longer than a reload takes."""
        while not self._closed.wait(0.5) or self._opened.wait(_RELOAD_S):
            pass  # a wait without an end would keep Ctrl-C out on Windows

    def close(self) -> None:
        """Let a decision that is being saved finish, and take no more."""
        self._turn.acquire()

    def _count(self, browsers: int) -> None:
        (self._closed if browsers else self._opened).clear()
        (self._opened if browsers else self._closed).set()

    def _talk(self, browser: ServerConnection) -> None:
        relay.reply_to(browser, self._answer)

    def _answer(self, command: str, arguments: dict[str, Any]) -> dict[str, Any]:
        with self._turn:
            if command == "cards":
                wanted = msgspec.convert(arguments, _Cards)
                return {"cards": self._review.cards(wanted.start, wanted.count)}
            if command == "decide":
                made = msgspec.convert(arguments, _Decide)
                self._review.decide(made.ranks, VERDICTS[made.decision])
            elif command == "reject_flagged":
                return {"ranks": self._review.reject_flagged()} | self._review.summary()
            elif command != "summary":
                raise UserError(f"There is no command '{command:.80}'.")
            return self._review.summary()
