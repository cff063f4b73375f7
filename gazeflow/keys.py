"""The CURVE keys with which a graph and a program on another machine know each other."""

import os
import re
from typing import NamedTuple

import zmq

from gazeflow.errors import UserError

_Z85 = rb"([0-9a-zA-Z.\-:+=^!/*?&<>()\[\]{}@%$#]{40})"
_FILE = rb"public %s\s+secret %s\s+peer %s" % (_Z85, _Z85, _Z85)


class Keys(NamedTuple):
    """One side's file: a line for each key, with its name and its 40 characters of Z85."""

    public: bytes
    secret: bytes
    peer: bytes  # the other side's public key

    @staticmethod
    def make_both() -> tuple["Keys", "Keys"]:
        one, other = zmq.curve_keypair(), zmq.curve_keypair()
        return Keys(*one, other[0]), Keys(*other, one[0])

    @staticmethod
    def read(path: str | os.PathLike[str]) -> "Keys":
        try:
            with open(path, "rb") as file:  # noqa: PTH123, as pathlib is slow to import
                match = re.search(_FILE, file.read(1000))
        except OSError as error:
            raise UserError(f"Cannot read the key {path}: {error.strerror}.") from error
        try:
            if match and zmq.curve_public(match[2]) == match[1]:
                zmq.curve_public(match[3])  # refuses what is not Z85
                return Keys(*match.groups())
        except zmq.ZMQError:
            pass
        raise UserError(f"{path} is damaged, or is not a key from `gazeflow keys`.")

    def encode(self) -> bytes:
        return b"public %s\nsecret %s\npeer %s\n" % self
