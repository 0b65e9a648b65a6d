"""What lesson 09 says of its experiments, on seeds other than the lesson's."""

from itertools import pairwise

import pytest
import torch
import transformers as hf

from course_lib import decoding
from course_lib.errors import InputError
from course_lib.experiments import decoding as lab
from course_lib.experiments.speller import END, language_model, letter_ids, spelt, train_speller
from course_lib.plots import decoding_live


@pytest.fixture(scope="module", params=[1, 2])
def speller(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("TRANSFORMER_COURSE_QUICK", raising=False)
        yield train_speller(request.param)


@pytest.mark.slow
def test_every_method_buys_real_words_with_variety(speller):
    methods = [
        (decoding.temperature_softmax, [0.2, 0.3, 0.5, 1]),
        (lambda logits, k: decoding.top_k(logits.softmax(dim=-1), k), [2, 3, 5]),
        (lambda logits, p: decoding.top_p(logits.softmax(dim=-1), p), [0.4, 0.5, 0.7]),
    ]
    for reshape, settings in methods:
        trades = lab.sweep(speller, decoding.draw, reshape, settings)
        print(trades)
        assert all(a.real > b.real and a.different < b.different for a, b in pairwise(trades))


@pytest.mark.slow
def test_one_k_cannot_suit_a_sure_and_an_unsure_model(speller):
    q, ba = (lab.next_logits(speller, text).softmax(dim=-1) for text in ("q", "ba"))
    assert q.max() > 0.8 and 0.25 < 1 - ba.topk(5).values.sum() < 0.45
    assert [(decoding.top_p(probs, 0.85) > 0).sum() > 5 for probs in (q, ba)] == [False, True]


@pytest.mark.slow
def test_wider_beams_find_likelier_shorter_words(speller):
    greedy, wide, normalised = (
        lab.search_words(speller, decoding.beam_search, *each) for each in [(1, 0), (16, 0), (8, 1)]
    )
    assert wide.log_probability > greedy.log_probability + 0.3
    assert wide.length < min(greedy.length - 0.5, lab.usual_length() - 1.5)
    assert normalised.length == pytest.approx(lab.usual_length(), abs=1.5)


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
