"""What a learner's process says to the grader: typed plain data, never a pickle."""

from typing import Any

import msgspec

from autograder.spec.evidence import Evidence

# The exit status of a process that has used up its memory.
OUT_OF_MEMORY = 77


class Ready(msgspec.Struct, tag=True):
    """Sent before any submitted code has run, so it is the one message to be believed."""

    pid: int  # on Windows, the process that the grader started may only be a wrapper
    problem: str = ""


class Position(msgspec.Struct, tag=True, frozen=True, order=True):
    """The top-level statement that is about to run. Statement 0 is the parsing of the snippet."""

    snippet: int
    statement: int = 0
    line: int = 1


class Loaded(msgspec.Struct, tag=True):
    """The whole program has run, but for these statements, which raised an error."""

    errors: list[str]


class Probed(msgspec.Struct, tag=True):
    evidence: Evidence


Message = Ready | Position | Loaded | Probed
decode = msgspec.msgpack.Decoder(Message).decode


def encode(message: object) -> bytes:
    try:
        return msgspec.msgpack.encode(message)
    except UnicodeEncodeError:  # half of a surrogate pair, in a print or an error
        plain = msgspec.to_builtins(message, builtin_types=[bytes])
        return msgspec.msgpack.encode(_encodable(plain))


def _encodable(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _encodable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_encodable(item) for item in value]
    return value.encode("utf-8", "replace").decode() if isinstance(value, str) else value
