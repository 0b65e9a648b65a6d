"""What lesson 09 says of its experiments."""

from functools import partial
from itertools import pairwise
from statistics import mean

import numpy as np
import pytest
import torch
import transformers as hf

from course_lib import decoding
from course_lib.errors import InputError
from course_lib.experiments import decoding as lab
from course_lib.experiments.speller import (
    END,
    known_words,
    language_model,
    letter_ids,
    spelt,
    train_speller,
)
from course_lib.plots import decoding_live


@pytest.fixture(scope="module")
def speller(seed):
    return train_speller(seed)


def after(speller, beginning):
    return lab.next_logits(speller, beginning).softmax(dim=-1)


@pytest.mark.slow
def test_q_has_one_sensible_letter_th_about_six_and_ba_most_of_the_alphabet(speller):
    assert (after(speller, "q") > 0.1).sum() == 1
    assert 5 <= (after(speller, "th") > 0.04).sum() <= 7
    assert (after(speller, "ba") > 0.01).sum() > 13


@pytest.mark.slow
def test_greedy_decoding_gets_one_word_and_plain_sampling_few_real_ones(speller, seed):
    greedy = decoding.extend(lab.plain_reader(speller), letter_ids([""] * 5), 15, END)
    assert len(set(spelt(greedy))) == 1
    words = lab.sample_words(speller, decoding.draw, partial(torch.softmax, dim=-1), 500, seed)
    assert len(set(words)) > 490 and len(set(words) & set(known_words())) < 100
    assert mean(map(len, words)) == pytest.approx(lab.usual_length(), abs=0.5)


@pytest.mark.slow
def test_cold_words_resemble_one_another_and_hot_ones_are_not_words(speller, seed):
    cold, hot = (
        lab.sample_words(speller, decoding.draw, lambda x, t=t: (x / t).softmax(dim=-1), 300, seed)
        for t in (0.3, 2)
    )
    assert len({word[-3:] for word in cold}) < len({word[-3:] for word in hot}) / 2
    assert len({word for word in hot if len(word) > 3} & set(known_words())) < 10


@pytest.mark.slow
def test_one_k_cannot_suit_a_sure_and_an_unsure_model(speller):
    q, ba = after(speller, "q"), after(speller, "ba")
    assert q.topk(5).values[0, 1] < 0.06 and 0.25 < 1 - ba.topk(5).values.sum() < 0.45
    assert (decoding.top_p(q, 0.85) > 0).sum() < 5 < (decoding.top_p(ba, 0.85) > 0).sum()


@pytest.fixture(scope="module")
def trades(speller, seed):
    sweep = partial(lab.sweep, speller, decoding.draw, seed=seed)
    return [
        sweep(decoding.temperature_softmax, [0.2, 0.3, 0.5, 1]),
        sweep(lambda logits, k: decoding.top_k(logits.softmax(dim=-1), k), [2, 4, 10]),
        sweep(lambda logits, p: decoding.top_p(logits.softmax(dim=-1), p), [0.3, 0.5, 0.8]),
    ]


@pytest.mark.slow
def test_every_method_buys_real_words_with_variety_and_most_are_made_up(trades):
    for method in trades:
        for narrow, wide in pairwise(method):
            assert narrow.real > wide.real + 0.02 and narrow.different < wide.different
        assert method[0].real < 0.5


@pytest.mark.slow
def test_temperature_does_about_as_well_as_either_cut(trades):
    temperature, by_k, by_p = trades
    line = [each.different for each in temperature], [each.real for each in temperature]
    noise = 0.03  # as the lesson says, in either share
    for cut in by_k + by_p:
        assert cut.real - noise < np.interp(cut.different - noise, *line)


@pytest.mark.slow
def test_wider_beams_find_likelier_shorter_words(speller):
    by_width = [lab.search_words(speller, decoding.beam_search, n, 0) for n in (1, 2, 4, 8, 16)]
    greedy, *_, wide = by_width
    assert all(b.log_probability > a.log_probability - 0.005 for a, b in pairwise(by_width))
    assert wide.log_probability > greedy.log_probability + 0.3
    assert wide.length < min(greedy.length - 0.5, lab.usual_length() - 1.5)
    normalised = lab.search_words(speller, decoding.beam_search, 8, 1)
    assert normalised.length == pytest.approx(lab.usual_length(), abs=1.5)


@pytest.mark.slow
def test_a_beam_that_was_ahead_gets_dropped(speller):
    tree = decoding_live.beams(speller, decoding.beam_step, "st", 3)
    beams = [scene.says.replace("”", "").split("“")[1:] for scene in tree.scenes]
    assert any(not beams[-1][0].startswith(step[0].strip()) for step in beams)


def test_a_cache_changes_no_token_of_a_beam_search(seed):
    model, prompts = language_model(2, 16, 32, seed), letter_ids(["tra", "att", "dec", "que"])
    plain = decoding.beam_search(lab.plain_reader(model), prompts, 4, 12, END, 1.0)
    with decoding.caching(model, decoding.CachedProjection) as caches:
        reader = decoding.Reader(partial(decoding.cached_step, model), caches)
        assert torch.equal(decoding.beam_search(reader, prompts, 4, 12, END, 1.0), plain)


def test_a_steps_cost_grows_steadily_without_a_cache_and_hardly_with_one(multiplications):
    model, ids = language_model(1, 256, 256), torch.randint(27, (1, 256))

    def cached(length):
        with decoding.caching(model, decoding.CachedProjection):
            decoding.cached_step(model, ids[:, : length - 1], 0)
            return multiplications(decoding.cached_step, model, ids[:, :length], length - 1)

    assert multiplications(model, ids) > 128 * multiplications(model, ids[:, :2])
    assert cached(2) < cached(256) < 1.2 * cached(2)


@pytest.mark.parametrize("width", [1, 3])
def test_the_tree_ends_with_the_beam_that_the_search_finds(width):
    model = language_model(1, 8, 32)
    tree = decoding_live.beams(model, decoding.beam_step, "st", width)
    found = decoding.beam_search(lab.plain_reader(model), letter_ids(["st"]), width, 5, END, 0)
    assert f"best first: “st{spelt(found)[0]}" in tree.scenes[-1].says


@pytest.mark.parametrize(
    "settings", [{"temperature": 0}, {"top_p": 90}, {"top_k": 2.5}, {"temperature": "hot"}]
)
def test_a_setting_out_of_range_gets_one_sentence(settings):
    with pytest.raises(InputError, match=f"^{min(settings)} must be"):
        decoding.Sampling(**settings)


def test_the_cache_of_transformers_is_handed_back_as_the_lesson_shows():
    model = hf.GPT2LMHeadModel(hf.GPT2Config(vocab_size=9, n_embd=8, n_layer=1, n_head=2)).eval()
    prompt = torch.tensor([[3, 1, 4]])
    out = model(prompt, use_cache=True)
    token = out.logits[:, -1:].argmax(dim=-1)
    out = model(token, cache=out.cache)
    torch.testing.assert_close(out.logits, model(torch.cat([prompt, token], dim=1)).logits[:, -1:])
