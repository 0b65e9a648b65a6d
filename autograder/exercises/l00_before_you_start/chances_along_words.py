"""Slices, and indexing with tensors of ids."""

from typing import Any

import torch

from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib import chances_along_words


def _try(answer: Any, trial: Trial, batch: int, length: int) -> None:
    letters = length + batch + 2
    table = torch.rand(letters, letters, generator=trial.generator)
    words = torch.rand(batch, letters, generator=trial.generator).argsort()[:, :length]
    trial.record("result", trial.call(answer, table, words), "word pair")


def _one_word(answer: Any, trial: Trial) -> None:
    _try(answer, trial, 1, *trial.sizes(1, low=5))


def _several_words(answer: Any, trial: Trial) -> None:
    _try(answer, trial, *trial.sizes(2, low=3))


_FIRST, _SECOND = "words[:, :-1]", "words[:, 1:]"

EXERCISE = CodeExercise(
    reference=chances_along_words,
    title="look the pairs up",
    difficulty="Medium",
    minutes=8,
    criteria=(Criterion("one word", 1, _one_word), Criterion("several words", 1, _several_words)),
    mistakes=(
        Mistake(
            "pair_reversed",
            "You look each pair up backwards.",
            "The earlier letter picks the row, and the later one the column.",
            {_FIRST: _SECOND, _SECOND: _FIRST},
        ),
        Mistake(
            "same_letter_twice",
            "You pair each letter with itself.",
            "One slice leaves out the last letter, and the other leaves out the first.",
            {_SECOND: _FIRST},
        ),
        Mistake(
            "whole_rows",
            "You return a whole row of the table for each letter.",
            "Give a second index, in the same brackets, to pick one entry of each row.",
            {f", {_SECOND}": ""},
        ),
        Mistake(
            "words_sliced",
            "You slice away a word, not a letter.",
            "A lone slice works on axis 0. Put `:` there to keep every word.",
            {_FIRST: "words[:-1]", _SECOND: "words[1:]"},
        ),
        Mistake(
            "first_word_only",
            "You look up only the first word.",
            "Index tensors may have any shape, so all the words can go in at once.",
            {_FIRST: "words[:1, :-1]", _SECOND: "words[:1, 1:]"},
        ),
    ),
    hints=Hints(
        idea="Write `cat` above itself, moved along by one place. The columns are its pairs.",
        formula="If `i` and `j` are tensors of the same shape, then `table[i, j]` has that shape "
        "too, and pairs their entries off.",
        outline="Slice `words` twice along axis 1: once for every letter that has a next one, and "
        "once for every letter that has one before it. Index the table with both.",
    ),
)
