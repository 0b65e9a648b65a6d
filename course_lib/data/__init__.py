"""Data sets for the lessons. Nothing here is downloaded."""

from course_lib.data.corpus import (
    END_ID,
    PAD_ID,
    START_ID,
    Corpus,
    Example,
    Vocabulary,
    make_corpus,
    pad,
    right_to_left,
)
from course_lib.data.pronunciations import load_pronunciations
from course_lib.data.sheets import DataError
from course_lib.data.two_columns import load_pairs

__all__ = [
    "END_ID",
    "PAD_ID",
    "START_ID",
    "Corpus",
    "DataError",
    "Example",
    "Vocabulary",
    "load_pairs",
    "load_pronunciations",
    "make_corpus",
    "pad",
    "right_to_left",
]
