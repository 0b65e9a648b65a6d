"""Whole messages over plain descriptors, which is all that a confined process may use."""

import os
import struct

_LENGTH = struct.Struct("!I")


class TooLong(Exception):
    """The other end announced a message over the limit. None of it was read."""


class Channel:
    """It owns its descriptors: the two ends of two pipes, or one socket given twice."""

    def __init__(self, incoming: int, outgoing: int) -> None:
        self.descriptors = {incoming, outgoing}
        self._incoming, self._outgoing = incoming, outgoing

    def send(self, message: bytes) -> None:
        rest = memoryview(_LENGTH.pack(len(message)) + message)
        while rest:
            rest = rest[os.write(self._outgoing, rest) :]

    def receive(self, limit: int | None = None) -> bytes:
        """The next message. Raises EOFError once the other end has gone."""
        (length,) = _LENGTH.unpack(self._read(_LENGTH.size))
        if limit is not None and length > limit:
            raise TooLong
        return self._read(length)

    def _read(self, length: int) -> bytes:
        parts = []
        while length:
            if not (part := os.read(self._incoming, length)):
                raise EOFError
            parts.append(part)
            length -= len(part)
        return b"".join(parts)

    def close(self) -> None:
        while self.descriptors:
            os.close(self.descriptors.pop())
