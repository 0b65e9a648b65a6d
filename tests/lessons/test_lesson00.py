"""What lesson 00 says of its experiments."""

import math

import pytest
import torch

import course_lib
from course_lib import pretrained
from course_lib.experiments import first_steps
from course_lib.experiments.first_steps import LETTERS


@pytest.fixture(scope="module")
def pairs(seed):
    return first_steps.letter_pairs(seed=seed)


@pytest.fixture(scope="module")
def table(pairs):
    return course_lib.counts_to_chances(first_steps.count_table(*pairs), 0.1)


def test_u_follows_q_and_the_letters_most_like_a_are_vowels(table):
    assert divmod(int(table.argmax()), 27) == (LETTERS.index("q"), LETTERS.index("u"))
    like_a = course_lib.likeness_of_rows(table[1:], table[1:])[0].argsort(descending=True)
    assert {LETTERS[1 + i] for i in like_a[1:4]} <= set("eiou")


def test_descent_arrives_at_nearly_the_counted_table_with_a_little_more_loss(pairs, table, seed):
    parts = course_lib.LetterPairModel, course_lib.fit_letter_pairs
    stages = first_steps.watch_training(*parts, *pairs, seed)
    assert stages[0].loss > math.log(27) - 0.1
    assert 0 < stages[-1].loss - first_steps.table_loss(table, *pairs) < 0.08
    chance_in_common = torch.minimum(stages[-1].table, table).sum(dim=1)
    assert chance_in_common[pairs[0]].mean() > 0.9
    assert len(first_steps.made_up_words(stages[-1].table)) == 8


def test_typed_words_and_a_missing_model_get_one_sentence(monkeypatch, capsys):
    words = ["", "José", "日本", "a" * 99, 7, "Cat"]
    first_steps.print_surprise(torch.full((27, 27), 1 / 27), course_lib.chances_along_words, words)
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) == 6 and len(set(lines)) == 2 and lines[-1].startswith("Cat: 3.30")

    def offline(name):
        raise pretrained.Unavailable("no connection")

    monkeypatch.setattr(pretrained, "load", offline)
    first_steps.print_continued(*first_steps.real_model(), "The")
    assert capsys.readouterr().out.count("\n") == 1
