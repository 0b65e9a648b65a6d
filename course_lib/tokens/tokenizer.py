"""Merges, and the functions that use them, as one object."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from course_lib.tokens import bpe
from course_lib.tokens.bpe import Ids, Merges
from course_lib.tokens.chunks import split_chunks

BYTES = 256


@dataclass(frozen=True, eq=False, repr=False)
class BytePairTokenizer:
    """Text to ids and back. The two functions are named for their exercises."""

    merges: Merges
    encode_chunk: Callable[[str, Merges], Ids] = bpe.encode_chunk
    decode_ids: Callable[[list[int], Merges], str] = bpe.decode_ids

    def __len__(self) -> int:
        return BYTES + len(self.merges)

    def __repr__(self) -> str:
        return f"a tokenizer of {len(self):,} tokens"

    def encode(self, text: str) -> list[int]:
        """The ids of a text. Each different chunk is worked out once."""
        return self.encode_chunks(split_chunks(text))

    def encode_chunks(self, chunks: list[str]) -> list[int]:
        """The ids of a text that is already in chunks."""
        known = {chunk: self.encode_chunk(chunk, self.merges) for chunk in set(chunks)}
        return [token for chunk in chunks for token in known[chunk]]

    def decode(self, ids: Iterable[int]) -> str:
        """The text of some ids."""
        ids = [int(token) for token in ids]
        if strays := [token for token in ids if not 0 <= token < len(self)]:
            raise ValueError(f"There is no token {strays[0]}: the ids are 0 to {len(self) - 1}.")
        return self.decode_ids(ids, self.merges)

    @cached_property
    def pieces(self) -> list[bytes]:
        """The bytes of each token, by id."""
        pieces = [bytes([byte]) for byte in range(BYTES)]
        for left, right in sorted(self.merges, key=self.merges.__getitem__):
            pieces.append(pieces[left] + pieces[right])
        return pieces
