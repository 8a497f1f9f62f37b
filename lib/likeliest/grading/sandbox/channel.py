"""The frames that pass between the grader and a worker: a length, then JSON."""

import struct
from typing import Any, BinaryIO

from likeliest.checks import codec
from likeliest.files import MB
from likeliest.grading.sandbox.steps import Step

HEADER = struct.Struct("<I")
MAX_FRAME = 16 * MB  # from a worker


def frame(message: object) -> bytes:
    body = codec.dumps(message).encode()
    return HEADER.pack(len(body)) + body


class Channel:
    """The end that trusts the other, and so may wait for it."""

    def __init__(self, incoming: BinaryIO, outgoing: BinaryIO) -> None:
        self._incoming, self._outgoing = incoming, outgoing

    def send(self, *message: object) -> None:
        self._outgoing.write(frame(list(message)))
        self._outgoing.flush()

    def receive(self) -> Any:
        header = self._incoming.read(HEADER.size)
        if len(header) < HEADER.size:
            raise EOFError
        return codec.loads(self._incoming.read(*HEADER.unpack(header)), [Step])
