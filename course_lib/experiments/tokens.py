"""Lesson 12's experiments."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from tokenizers import Tokenizer

from course_lib.data.python_texts import manual
from course_lib.experiments.scale import sized
from course_lib.gpt.text import split_text
from course_lib.pretrained import GPT2, Unavailable
from course_lib.pretrained.files import find
from course_lib.tokens import BytePairTokenizer, Ids, Merges, to_bytes
from course_lib.tokens.files import read_merges
from course_lib.typed import well_formed

# Model-written translations of one sentence.
TRANSLATIONS = {
    "English": "The children are playing in the garden behind the house.",
    "German": "Die Kinder spielen im Garten hinter dem Haus.",
    "French": "Les enfants jouent dans le jardin derrière la maison.",
    "Japanese": "子供たちは家の裏の庭で遊んでいます。",
    "Russian": "Дети играют в саду за домом.",
    "Greek": "Τα παιδιά παίζουν στον κήπο πίσω από το σπίτι.",
    "Hindi": "बच्चे घर के पीछे बगीचे में खेल रहे हैं।",
}


@dataclass(frozen=True)
class Published:
    """GPT-2's merges in a learner's tokenizer, beside the library that GPT-2 is used with."""

    tokenizer: BytePairTokenizer
    numbers: list[int]  # GPT-2's id for each of ours
    library: Tokenizer

    def ids(self, text: str) -> list[int]:
        """What the learner's encoder gives, with the 256 bytes in GPT-2's order."""
        return [self.numbers[token] for token in self.tokenizer.encode(well_formed(text))]

    def library_ids(self, text: str) -> list[int]:
        """What `tokenizers` gives."""
        return self.library.encode(well_formed(text)).ids


def english() -> tuple[str, str]:
    """Nine tenths of Python's manual to learn from, and a tenth held out."""
    return split_text(manual()[: sized(None, 40_000)])


def print_letters_and_words(text: str, held_out: str) -> None:
    """For each kind of token: how many there are, and how the held-out text fares."""
    print(f"{'tokens':8}{'vocabulary':>12}{'held-out length':>18}{'never seen':>13}")
    for name, pattern in (("letters", r"(?s)."), ("words", r"\w+|[^\w\s]")):
        known, tokens = set(re.findall(pattern, text)), re.findall(pattern, held_out)
        unseen = sum(token not in known for token in tokens) / len(tokens)
        print(f"{name:8}{len(known):>12,}{len(tokens):>18,}{unseen:>13.1%}")


def shown(piece: bytes) -> str:
    """A token as a reader can see it: · for a space, and hex for a part of a character."""
    text = piece.decode("utf-8", "backslashreplace").replace("\n", "↵").replace(" ", "·")
    return re.sub(r"\\x(..)", lambda match: f"<{match[1].upper()}>", text)


def pieces(tokenizer: BytePairTokenizer, ids: Iterable[int]) -> list[str]:
    """Each of the tokens, as it is shown."""
    return [shown(tokenizer.pieces[token]) for token in ids]


def print_tokens(tokenizer: BytePairTokenizer, *texts: str) -> None:
    """A line for each text, with bars between its tokens."""
    for text in texts:
        print("|".join(pieces(tokenizer, tokenizer.encode(well_formed(text)))))


def lengths(merges: Merges, text: str, sizes: Iterable[int]) -> list[float]:
    """The text's tokens for each hundred of its bytes, under the first few of the merges."""
    tokenizers = (BytePairTokenizer(dict(islice(merges.items(), size))) for size in sizes)
    return [100 * len(each.encode(text)) / len(to_bytes(text)) for each in tokenizers]


def try_gpt2(
    encode_chunk: Callable[[str, Merges], Ids], name: str | Path = GPT2
) -> Published | None:
    """GPT-2's tokenizer on this encoder, or a printed reason and None."""
    try:
        path = find(name, "tokenizer.json")
    except Unavailable as error:
        print(f"{error}\nCells that need GPT-2's merges will show nothing. The exercises all work.")
        return None
    merges, numbers = read_merges(path)
    library = Tokenizer.from_file(str(path))
    library.encode_special_tokens = True  # a typed "<|endoftext|>" is ordinary text
    return Published(BytePairTokenizer(merges, encode_chunk), numbers, library)
