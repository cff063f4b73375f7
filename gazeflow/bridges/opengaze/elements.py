"""The protocol's messages: one empty XML element a line."""

import re
import socket
import time
from collections.abc import Iterator, Mapping
from selectors import EVENT_READ, DefaultSelector
from xml.etree import ElementTree

MAX_REQUEST_BYTES = 16_384
HALF_SENT_S = 5.0

Values = Mapping[str, object]

_END = re.compile(rb"\r\n|(?<=>)\n")
_REQUEST = re.compile(r"<(GET|SET)\s")
_BARE_TEXT = re.compile(r'<SET ID="USER_DATA"\s+VALUE="(.*?)"(?:\s+DUR="(\d+)")?\s*/>', re.DOTALL)
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# More than XML needs: PsychoPy splits at spaces and `=`, and clients decode each packet alone.
_UNSAFE = re.compile(r"""[^!-~]|["'<>&=]""")


def attributes(values: Values) -> str:
    return "".join(f' {name}="{_text(value)}"' for name, value in values.items())


def element(tag: str, values: Values) -> bytes:
    return f"<{tag}{attributes(values)} />\r\n".encode()


def _text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.5f}"
    if isinstance(value, int):
        return f"{value:d}"
    return _UNSAFE.sub(lambda match: f"&#{ord(match[0])};", _NOT_IN_XML.sub("\ufffd", str(value)))


def parse(line: bytes) -> tuple[str, dict[str, str]]:
    """Return a request's tag and attributes, or raise ValueError."""
    if not _REQUEST.match(text := line.decode().strip()):  # so it can declare no entities
        raise ValueError
    try:
        request = ElementTree.fromstring(text)
    except ElementTree.ParseError:
        if bare := _BARE_TEXT.fullmatch(text):  # PyGaze does not escape what it logs
            return "SET", {"ID": "USER_DATA", "VALUE": bare[1], "DUR": bare[2] or "0"}
        raise ValueError from None
    return request.tag, request.attrib


def lines(peer: socket.socket) -> Iterator[bytes]:
    """Yield requests until the peer leaves, or sends one that is too long, too slow or not XML."""
    unread, began_s = b"", 0.0
    with DefaultSelector() as selector:
        selector.register(peer, EVENT_READ)
        while selector.select(began_s + HALF_SENT_S - time.monotonic() if unread else None):
            if not (data := peer.recv(MAX_REQUEST_BYTES)):
                return
            *whole, rest = _END.split(unread + data)
            if whole or not unread:
                began_s = time.monotonic()
            unread = rest.lstrip()
            for line in filter(None, map(bytes.strip, whole)):
                if _is_foreign(line):
                    return
                yield line
            if unread and _is_foreign(unread):
                return


def _is_foreign(line: bytes) -> bool:
    """A web page can send HTTP here, with commands as its body. But its method comes first."""
    return not line.startswith(b"<") or len(line) > MAX_REQUEST_BYTES
