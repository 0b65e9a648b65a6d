"""From a file to two rows of ids: one to train on, and one held out."""

import random
import zipfile
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from course_lib.data import sheets
from course_lib.gpt.errors import GPTError, require_whole
from course_lib.gpt.parts import REFERENCE_PARTS, Parts
from course_lib.tokens import BytePairTokenizer, split_chunks, to_bytes
from course_lib.typed import typed_path

MAX_BYTES, MIN_CHARACTERS, MAX_MERGES = sheets.MAX_BYTES, 2_000, 4096
# Encoding a chunk takes time in the square of its length, and a genome is one chunk.
LONGEST_CHUNK = 80
PASSAGE, MOST_PASSAGES, NEW_BYTES_PER_MERGE = 500, 2000, 64


@dataclass(frozen=True, eq=False, repr=False)
class Text:
    """The ids of a text's first nine tenths and of its last tenth, on the CPU."""

    tokenizer: BytePairTokenizer
    train: Tensor
    validation: Tensor

    def __repr__(self) -> str:
        return (
            f"{len(self.train):,} tokens to train on and {len(self.validation):,} held out, "
            f"of {len(self.tokenizer):,} kinds"
        )


def read_text(path: str | Path) -> str:
    """A file's text, from UTF-8, UTF-16 or Windows-1252, with every line ending made a newline."""
    file = typed_path(path)
    if not file.is_file():
        problem = "is a folder, not a text file" if file.is_dir() else "does not exist"
        raise GPTError(f"{path} {problem}.")
    _refuse_large(str(path), file.stat().st_size)
    not_text = GPTError(f"{path} cannot be read as plain text: save it as a UTF-8 .txt file.")
    if zipfile.is_zipfile(file):  # as Word's files and e-books are
        raise not_text
    try:
        text = sheets.read_text(file)
    except sheets.DataError:
        raise not_text from None
    _refuse_short(str(path), text)
    return text


def split_text(text: str) -> tuple[str, str]:
    """The first nine tenths, and the last."""
    cut = len(text) * 9 // 10
    return text[:cut], text[cut:]


def prepare(text: str, merges: int = 768, parts: Parts = REFERENCE_PARTS) -> Text:
    """Hold out the last tenth, learn a tokenizer from the rest, and encode both."""
    require_whole("merges", merges, 0, MAX_MERGES)
    _refuse_large("The text", len(to_bytes(text)))
    _refuse_short("The text", text)
    train, validation = split_text(text)
    learned = parts.train_bpe(_sample(train, NEW_BYTES_PER_MERGE * merges), merges)
    tokenizer = BytePairTokenizer(dict(learned), parts.encode_chunk, parts.decode_ids)
    return Text(tokenizer, _ids(tokenizer, train), _ids(tokenizer, validation))


def _sample(text: str, budget: int) -> str:
    """Random passages, until their different chunks, which set the work, fill `budget` bytes."""
    starts = range(0, len(text), PASSAGE)
    seen: set[str] = set()
    passages = []
    for start in random.Random(0).sample(starts, min(len(starts), MOST_PASSAGES)):
        if budget <= 0:
            break
        passages.append(text[start : start + PASSAGE])
        new = set(split_chunks(passages[-1])) - seen
        budget -= len(to_bytes("".join(new)))
        seen |= new
    return "\n".join(passages)


def _ids(tokenizer: BytePairTokenizer, text: str) -> Tensor:
    chunks = split_chunks(text)
    if max(map(len, chunks)) > LONGEST_CHUNK:
        cut = LONGEST_CHUNK
        chunks = [chunk[at : at + cut] for chunk in chunks for at in range(0, len(chunk), cut)]
    return torch.tensor(tokenizer.encode_chunks(chunks), device="cpu")


def _refuse_large(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise GPTError(
            f"{name} is too large, at {size:,} bytes: use a part of it, "
            f"up to {MAX_BYTES // 10**6} MB."
        )


def _refuse_short(name: str, text: str) -> None:
    length = len(text.strip())
    if not length:
        raise GPTError(f"{name} is empty.")
    if length < MIN_CHARACTERS:
        raise GPTError(
            f"{name} is too short, at {length:,} characters: it needs {MIN_CHARACTERS:,}, "
            "and a whole book is better."
        )
