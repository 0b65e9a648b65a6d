"""What lessons 00 and 16 say of their experiments."""

import math

import pytest
import torch

import course_lib
from autograder import check
from autograder.exercises import CURRICULUM
from course_lib import pretrained, suspects
from course_lib.experiments import first_steps, mirror
from course_lib.experiments.first_steps import LETTERS

SEEDS = [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (1, 2, 3))]
TESTS = (course_lib.sees_the_future, course_lib.mixes_the_batch, course_lib.idle_parameters)


@pytest.fixture(autouse=True)
def full_length(monkeypatch):
    monkeypatch.delenv("TRANSFORMER_COURSE_QUICK", raising=False)


@pytest.mark.parametrize("seed", SEEDS)
def test_descent_arrives_a_little_above_the_counted_table(seed):
    pairs = first_steps.letter_pairs(seed=seed)
    table = course_lib.counts_to_chances(first_steps.count_table(*pairs), 0.1)
    assert divmod(int(table.argmax()), 27) == (LETTERS.index("q"), LETTERS.index("u"))
    like_a = course_lib.likeness_of_rows(table[1:], table[1:])[0].argsort(descending=True)
    assert {LETTERS[1 + i] for i in like_a[1:4]} <= set("eiou")
    parts = course_lib.LetterPairModel, course_lib.fit_letter_pairs
    stages = first_steps.watch_training(*parts, *pairs, seed)
    assert stages[0].loss > math.log(27) - 0.1
    assert 0 < stages[-1].loss - first_steps.table_loss(table, *pairs) < 0.08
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


def verdicts(trained):
    return [bool(test(trained.model, mirror.VOCAB, mirror.LENGTH)) for test in TESTS]


def right(trained):
    return [mirror.share_right(trained.model, at_once) for at_once in (mirror.BATCH, 1)]


@pytest.mark.parametrize("seed", SEEDS)
def test_each_suspect_has_its_symptom_and_fails_only_its_own_test(seed):
    healthy, a, b, c = mirror.train_suspects(seed).values()
    fourth = mirror.train_fourth(seed)
    assert round(mirror.LOWEST_LOSS, 2) == 1.05
    for each in (healthy, fourth):
        assert 1.0 < each.losses[-1] < 1.25 and min(right(each)) > 0.9
        assert verdicts(each) == [False] * 3
    assert a.losses[-1] < 0.05 and max(right(a)) < min(right(healthy)) - 0.1
    assert abs(b.losses[-1] - healthy.losses[-1]) < 0.1 and right(b)[0] > 0.9 > 0.7 > right(b)[1]
    assert c.losses[-1] > 2 and max(right(c)) < 0.05
    assert [verdicts(each) for each in (a, b, c)] == torch.eye(3).bool().tolist()
    assert mirror.influence(a.model).triu(2).max() < 1e-4
    c.model.load_state_dict(healthy.model.state_dict())
    assert torch.equal(*(each.model(mirror.rows(4)[:, :-1]) for each in (c, healthy)))


@pytest.mark.parametrize("seed", SEEDS)
def test_the_blank_page_reaches_the_lowest_honest_loss(seed):
    own = mirror.train(lambda: course_lib.BlankPageGPT(10, 11, 32, 4, 2), seed)
    assert all(abs(loss - mirror.LOWEST_LOSS) < 0.06 for loss in own.losses[-20:])
    assert right(own) == [1, 1] and verdicts(own) == [False] * 3


def test_a_report_leaves_finding_the_line_to_the_learner():
    draft = CURRICULUM.find("mended_sublayer").define(suspects.source_with(*suspects.IN_THE_DRAFT))
    result = check("mended_sublayer", draft)
    assert result.score == 0 and "later tokens" in result.headline
    assert not result.location and not result.example
