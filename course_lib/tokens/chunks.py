"""What comes before byte-pair encoding: text into chunks, and chunks into bytes."""

import regex

# GPT-2's rule: an English ending, or a run of letters, of digits or of signs with the one space
# before it, or white space. The standard `re` has no classes for the letters of all alphabets.
_CHUNK = regex.compile(r"'(?:[stmd]|re|ve|ll)| ?(?:\p{L}+|\p{N}+|[^\s\p{L}\p{N}]+)|\s+(?!\S)|\s+")


def split_chunks(text: str) -> list[str]:
    """The stretches of `text` that no token may cross. Joined, they are the text again."""
    return _CHUNK.findall(text)


def to_bytes(text: str) -> bytes:
    """The UTF-8 bytes of any string, even one that holds half of a surrogate pair."""
    return text.encode("utf-8", "surrogatepass")


def to_text(data: bytes) -> str:
    """Undo to_bytes. Bytes that do not make a whole character become the replacement sign."""
    try:
        return data.decode("utf-8", "surrogatepass")
    except UnicodeDecodeError:
        return data.decode("utf-8", "replace")
