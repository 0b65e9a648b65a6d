"""What lessons 07 and 08 say of their experiments, on seeds other than the lessons'."""

import math
from dataclasses import replace

import pytest
import torch

from course_lib import greedy_decode, training
from course_lib.data import load_pairs, load_pronunciations, make_corpus
from course_lib.errors import InputError
from course_lib.experiments import ablations, own_data, pronouncing
from course_lib.plots import full_model_live, training_live

SIZE = training.Size(2, 1, d_model=64, n_heads=4, d_ff=128)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [2, 3])
def test_the_recipe_matters_and_so_do_positions(seed):
    recipe = training.Recipe(400, seed=seed)
    study = ablations.Study(load_pronunciations(), SIZE, recipe, training.Parts(), 1000)
    runs = [
        study.control,
        study.with_adamw(decay=True),
        study.with_adamw(decay=False),
        study.run(ablations.remove_positions),
        study.with_size(norm_first=False),
    ]
    control, decay, plain, unordered, post_ln = (r.evaluation.word_error_rate for r in runs)
    print(control, decay, plain, unordered, post_ln)
    assert 0.45 < control < 0.56 and 0.62 < plain < 0.75
    assert control + 0.03 < decay < plain - 0.03
    assert unordered > 0.88
    assert abs(post_ln - control) < 0.05
    norms = torch.tensor(study.control.history.gradient_norms)
    assert norms.median() < recipe.max_norm and norms.max() > 3 * norms.median()


@pytest.mark.slow
def test_dates_are_easy():
    pairs = load_pairs(own_data.dates_file())
    model = training.new_model(pairs, SIZE, seed=1)
    training.train(model, pairs, training.Recipe(400, seed=1), progress=False)
    assert training.evaluate(model, pairs, pairs.test).word_error_rate < 0.03


@pytest.mark.slow
def test_attention_starts_even_and_ends_left_to_right():
    corpus, preset, words = load_pronunciations(), training.PRESETS["lesson"], ["phonics", "taxi"]
    model = training.new_model(corpus, preset.size, seed=1)
    film = pronouncing.Film(model, corpus, words, preset.recipe.steps)
    history = training.Run(model, corpus, replace(preset.recipe, seed=1)).train(film, False)
    assert history.losses[0] == pytest.approx(math.log(42), abs=0.4)
    assert 0.3 < training.evaluate(model, corpus, corpus.test[:1500]).word_error_rate < 0.42
    for row, word in enumerate(words):
        first, last = (film.frames[n][0][row, :5, : len(word)] for n in (0, len(history)))
        assert first.max() < 1.8 / len(word)
        centres = last @ torch.arange(len(word), dtype=last.dtype)
        assert centres[-1] - centres[0] > (len(word) - 1) / 3


@pytest.mark.slow
def test_newton_schulz_levels_a_real_gradient():
    gradient = ablations.first_gradient(load_pronunciations(), SIZE)
    before, after = (torch.linalg.svdvals(training.orthogonalize(gradient, n)) for n in (0, 5))
    assert before[0] > 4 * before[1] and before.median() < before[0] / 100
    assert (after > 0.6).sum() >= 64 / 3


def test_the_worked_examples_of_muon():
    x = torch.diag(torch.tensor([0.01, (1 - 0.01**2) ** 0.5]))
    path = [training.orthogonalize(x, steps)[0, 0].item() for steps in range(1, 6)]
    assert path == pytest.approx([0.034, 0.12, 0.40, 1.09, 0.70], abs=0.006)


def test_the_live_figures_say_what_the_text_does():
    clipping = training_live.clipping(training.clip_gradients)
    assert "divided by 2.50" in clipping.at().says
    assert "nothing changes" in clipping.at(gradient=(0.5, 0.5)).says
    table = training_live.edit_table(["K", "N", "IH", "V", "Z"], ["N", "AY", "V", "Z"])
    assert table.at().says == "Delete: 1 + 1. Insert: 2 + 1. Pair N with N: 1 + 0. The least is 1."


@pytest.fixture(scope="module")
def untrained():
    corpus = make_corpus((f"{a}{b}jose'", a.upper()) for a in "abcde" for b in "newyork")
    return training.new_model(corpus, training.Size(1, 1, 8, 2, 8)), corpus


@pytest.mark.parametrize("word", ["José", " JOSE ", "Jose\u0301", "ｊｏｓｅ"])
def test_a_typed_name_loses_its_case_and_accents(untrained, word):
    reading = pronouncing.pronounce(*untrained, word, greedy_decode)
    assert reading.letters == list("jose")
    assert len(full_model_live.writing(reading, untrained[1]).scenes) == len(reading.sounds) + 1


@pytest.mark.parametrize("word", ["", "new york", "日本語", "🙂", "a" * 500, 42])
def test_any_other_input_gets_one_sentence(untrained, word):
    with pytest.raises(InputError, match="Type one word"):
        pronouncing.pronounce(*untrained, word, greedy_decode)
