"""Helpers that need a package, written again without it for the file that a learner takes away."""

import re
import unicodedata

_CHUNK_OF_KINDS = re.compile(
    r"'(?:[stmd]|re|ve|ll)| ?(?:[a-zA-Z]+|\d+|[^\sa-zA-Z\d]+)|\s+(?!\S)|\s+", re.ASCII
)


def _kind_of(character: str) -> str:
    """An ASCII character of the same kind: a letter, a digit, a space or a sign."""
    if character.isascii():
        return character
    kind = unicodedata.category(character)[0]
    return "\t" if character.isspace() else {"L": "a", "N": "0"}.get(kind, "!")


def split_chunks(text: str) -> list[str]:
    """The stretches of `text` that no token may cross, by GPT-2's rule."""
    kinds = "".join(map(_kind_of, text))
    return [text[slice(*chunk.span())] for chunk in _CHUNK_OF_KINDS.finditer(kinds)]
