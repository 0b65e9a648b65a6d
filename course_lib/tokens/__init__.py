"""A byte-level BPE tokenizer, as GPT-2 has."""

from course_lib.tokens.bpe import Ids, Merges, Pair
from course_lib.tokens.chunks import split_chunks, to_bytes, to_text
from course_lib.tokens.tokenizer import BytePairTokenizer

__all__ = ["BytePairTokenizer", "Ids", "Merges", "Pair", "split_chunks", "to_bytes", "to_text"]
