"""What lesson 07 says of its experiments, and what it makes of typed words."""

import math
from dataclasses import replace
from statistics import mean

import pytest
import torch

from autograder.exercises import CURRICULUM
from course_lib import Transformer, greedy_decode, sequence_loss, train_step, training
from course_lib.data import END_ID, PAD_ID, START_ID, load_pronunciations, make_corpus
from course_lib.errors import InputError
from course_lib.experiments import pronouncing
from course_lib.experiments.pronouncing import pronounce
from course_lib.plots import full_model_live
from course_lib.training import Size, new_model


def test_a_small_model_starts_at_the_blind_guess_and_memorises_three_words(seed):
    corpus = load_pronunciations()
    source, target = pronouncing.small_batch(corpus, ["knight", "tough", "box"])
    small = new_model(corpus, Size(1, 1, 32, 2, 64), seed=seed)
    adam = torch.optim.Adam(small.parameters(), lr=0.01)
    losses = [
        train_step(small, adam, source, target, START_ID, PAD_ID, sequence_loss) for _ in range(41)
    ]
    assert losses[0] == pytest.approx(math.log(42), abs=0.6) and losses[-1] < 0.02
    assert torch.equal(greedy_decode(small.eval(), source, START_ID, END_ID, PAD_ID, 10), target)


@pytest.fixture(scope="module")
def trained(seed):
    """The lesson's run: its losses, its film's frames, and how it does on the test words."""
    corpus, preset = load_pronunciations(), training.PRESETS["lesson"]
    model = new_model(corpus, preset.size, seed=seed)
    film = pronouncing.Film(model, corpus, ["phonics", "knight", "taxi"], preset.recipe.steps)
    history = training.Run(model, corpus, replace(preset.recipe, seed=seed)).train(film, False)
    return history.losses, film, training.evaluate(model, corpus, corpus.test)


@pytest.mark.slow
def test_the_loss_starts_near_the_blind_guess_and_drops_quickly(trained):
    losses, _, _ = trained
    first, early, last = losses[0], mean(losses[75:100]), mean(losses[-25:])
    assert first == pytest.approx(math.log(42), abs=0.4)
    assert first - early > 3 * (early - last) > 0


@pytest.mark.slow
def test_attention_starts_even_and_ends_left_to_right(trained):
    losses, film, _ = trained
    for row, word in enumerate(film.words):
        sounds = len(film.sounds(row)) - 1
        first, last = (film.frames[n][0][row, :sounds, : len(word)] for n in (0, len(losses)))
        assert first.max() < 1.8 / len(word)
        centres = last @ torch.arange(len(word), dtype=last.dtype)
        assert centres[-1] - centres[0] > (len(word) - 1) / 3


@pytest.mark.slow
def test_nearly_two_words_in_three_are_right_and_most_misses_are_near(trained):
    _, _, result = trained
    assert 0.32 < result.word_error_rate < 0.39
    pairs = zip(result.outputs, result.examples, strict=True)
    misses = [(output, each.targets[0]) for output, each in pairs if output not in each.targets]
    assert mean(training.edit_distance(*miss) <= 2 for miss in misses) > 0.7

    def vowels(sounds):
        return [sound for sound in sounds if sound[0] in "AEIOU"]

    assert mean(vowels(output) != vowels(target) for output, target in misses) > 0.5


@pytest.mark.slow
def test_longer_words_go_wrong_more_often(trained):
    _, _, result = trained
    pairs = list(zip(result.outputs, result.examples, strict=True))
    short, middle, long = (
        mean(output not in each.targets for output, each in pairs if len(each.source) in lengths)
        for lengths in (range(6), range(6, 9), range(9, 99))
    )
    assert short < middle < long


def test_the_shares_of_the_2017_models_parameters():
    shares = pronouncing.base_model_shares(Transformer)
    attention = shares["self-attention"] + shares["cross-attention"]
    found = [shares["feed-forward"], shares["token table"], attention, shares["norms"]]
    assert found == pytest.approx([0.4, 0.3, 0.3, 0], abs=0.005)


@pytest.mark.filterwarnings("ignore:enable_nested_tensor")
def test_the_paper_count_is_that_of_torchs_base_model():
    base = torch.nn.Transformer(device="meta")
    layers = [*base.encoder.layers.parameters(), *base.decoder.layers.parameters()]
    assert CURRICULUM.find("base_parameters").problem.solve()["stacks"] == sum(
        map(torch.numel, layers)
    )


def test_writing_costs_a_pass_for_each_token_and_scoring_only_one():
    model, source, lengths = Transformer(9, 9, 1, 8, 2, 8), torch.tensor([[3, 4, 5]]), []
    model.decoder.register_forward_hook(lambda _, __, output: lengths.append(output.shape[1]))
    model(source, greedy_decode(model, source, START_ID, -1, PAD_ID, 5))
    assert lengths == [1, 2, 3, 4, 5, 5]


def test_a_typed_word_is_tidied_or_clearly_refused():
    corpus = load_pronunciations()
    model = new_model(corpus, Size(1, 1, 8, 2, 8), Transformer)
    reading = pronounce(model, corpus, " O\N{RIGHT SINGLE QUOTATION MARK}Neil ", greedy_decode)
    assert reading.letters == list("o'neil")
    assert reading.cross_attention()[0].shape == (len(reading.sounds) + 1, 6)
    for word in ["", "a b", "a" * 999, "語"]:
        with pytest.raises(ValueError, match="one word"):
            pronounce(model, corpus, word, greedy_decode)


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
