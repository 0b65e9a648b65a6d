"""What lesson 12 says of its experiments."""

import re

import pytest
import torch

from course_lib import count_pairs, encode_chunk, merge_pair, train_bpe
from course_lib.data.python_texts import library_source
from course_lib.experiments import tokens as lab
from course_lib.plots import tokens as plots
from course_lib.pretrained import DISTILGPT2
from course_lib.tokens import BytePairTokenizer


@pytest.fixture(scope="module")
def merges():
    return train_bpe(lab.english()[0], 1000)


@pytest.fixture(scope="module")
def gpt2():
    return lab.try_gpt2(encode_chunk) or pytest.skip("needs GPT-2's tokenizer")


def test_letters_are_four_times_as_many_and_a_few_words_in_a_hundred_are_new(capsys):
    lab.print_letters_and_words(*lab.english())
    rows = [re.sub("[,%]", "", row).split()[1:] for row in capsys.readouterr().out.splitlines()]
    letters, words = ([float(cell) for cell in row] for row in rows[1:])
    assert 3.5 < letters[1] / words[1] < 4.5 and letters[2] < 0.1 and 1.5 < words[2] < 7


def test_the_worked_example():
    text = ",".join(word for word, times in plots.WORDS.items() for _ in range(times))
    assert train_bpe(text, 2) == {(101, 110): 256, (116, 256): 257}
    figure = plots.merges_on_words(count_pairs, merge_pair)
    assert figure.at(stage=0).says == "The text is 28 tokens long. Merging e+n will save 7."
    assert figure.at(stage=1).says == "The text is 21 tokens long. Merging t+en will save 5."


def test_the_paper_exercise_has_the_references_answers():
    text = "banana,banana,banana,bad,bad,band"
    tokenizer = BytePairTokenizer(train_bpe(text, 2))
    assert tokenizer.pieces[256:] == [b"an", b"ban"]
    assert len(tokenizer.encode(text)) - text.count(",") == 17
    assert len(tokenizer.encode("cabana")) == 4


def test_common_words_become_tokens_and_others_stay_in_pieces(merges):
    tokenizer = BytePairTokenizer(merges)
    assert b" the" in tokenizer.pieces[256:268]
    assert len(tokenizer.encode(" function returns")) == 2 < len(tokenizer.encode(" penguin"))
    samples = "Ζεύς ate 寿司 🙂", "the value of the expression"
    assert 2.5 < len(tokenizer.encode(samples[0])) / len(tokenizer.encode(samples[1])) < 4.5


def test_later_merges_save_less_and_other_texts_gain_less(merges):
    early, late = lab.lengths(merges, lab.english()[1], [250, 1000])
    assert 45 < early < 56 and early - late < (100 - early) / 2
    assert late + 10 < lab.lengths(merges, library_source()[:30_000], [1000])[0] < 80
    assert lab.lengths(merges, lab.TRANSLATIONS["Greek"], [1000])[0] > 97


@pytest.mark.parametrize("typed", ["", "日本語 🙂" * 50, "$x$ <b>\n\ud83d", 7])
def test_any_typed_sentence_can_be_drawn(merges, typed):
    assert (
        "each byte is a token" in plots.growing_tokens(merges, merge_pair, typed).at(stage=0).says
    )


def test_gpt2s_merges_give_gpt2s_ids_on_the_held_out_text(gpt2):
    _, held_out = lab.english()
    assert gpt2.ids(held_out) == gpt2.library_ids(held_out)
    assert len(gpt2.tokenizer) == gpt2.library.get_vocab_size() - 1 == 50_256


def test_what_gpt2_makes_of_languages_numbers_and_letters(gpt2, capsys):
    english, *others = (len(gpt2.ids(text)) for text in lab.TRANSLATIONS.values())
    assert english < min(others) and others[-1] > 5 * english
    lab.print_tokens(gpt2.tokenizer, " 380 381", " 1234567 7654321", "of ")
    assert capsys.readouterr().out.split() == ["·380|·38|1", "·123|45|67|·7|65|43|21", "of|·"]
    (whole,) = gpt2.ids(" strawberry")
    assert whole not in gpt2.ids("strawberry STRAWBERRY") and len(gpt2.ids(" s t r a w")) == 5
    assert gpt2.ids("<|endoftext|>") == gpt2.library_ids("<|endoftext|>")


@pytest.mark.slow
def test_a_trailing_space_loses_the_likeliest_words(gpt2, published):
    (model, _), drinks = published(DISTILGPT2), gpt2.ids(" tea coffee")
    plain, spaced = (
        model(torch.tensor([gpt2.ids(f"She poured herself a cup of{end}")]))[0, -1].softmax(dim=-1)
        for end in ("", " ")
    )
    assert set(plain.topk(2).indices.tolist()) == set(drinks)
    assert spaced[[*drinks, gpt2.ids("tea")[0], gpt2.ids("coffee")[0]]].sum() < 0.01


def test_without_the_download_there_is_a_message(tmp_path, capsys):
    assert lab.try_gpt2(encode_chunk, tmp_path) is None
    assert "The exercises all work." in capsys.readouterr().out
