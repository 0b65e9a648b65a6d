"""What lesson 10 says of its experiments, and what it makes of typed text."""

import math

import pytest
import torch
import torch.nn.functional as F

from course_lib import CausalLM, LearnedEmbedding, fill_blanks, pretrained, split_qkv
from course_lib.errors import InputError
from course_lib.experiments import real_weights as lab
from course_lib.plots import real_weights_live
from course_lib.pretrained import DISTILBERT, DISTILGPT2, WHISPER, audio, files

PROMPT = "She poured herself a cup of"
RIVER = [f"The dog did not cross the river because it was too {end}." for end in ("tired", "deep")]


@pytest.fixture(scope="module")
def gpt(published):
    return published(DISTILGPT2)


@pytest.fixture(scope="module")
def bert(published):
    return published(DISTILBERT)


def test_a_small_token_table_starts_at_the_blind_guess(seed):
    before, after = lab.first_losses(CausalLM, LearnedEmbedding, seed).values()
    assert before > 10 * math.log(100)
    assert after == pytest.approx(math.log(100), abs=0.05)


def test_learned_positions_are_like_their_neighbours_and_run_in_long_waves(gpt):
    table = gpt[0].embedding.positions.weight.detach()[1:]
    near, far = (F.cosine_similarity(table[:-gap], table[gap:]).mean() for gap in (1, 200))
    assert near > 0.9 and far < 0.3
    varied = table[:, table.std(dim=0).topk(3).indices]
    assert (varied.diff(dim=0).std(dim=0) < varied.std(dim=0) / 5).all()


@pytest.mark.slow
def test_any_wrong_split_takes_the_loss_from_3_to_above_7_with_no_hub(gpt, monkeypatch):
    folder = files.find(DISTILGPT2, "model.safetensors").parent
    monkeypatch.setattr(files, "hub", None)
    right, *wrong = lab.loading_slips(split_qkv, pretrained.load_tokenizer(folder), folder).values()
    assert right == pytest.approx(3, abs=0.3) and min(wrong) > 7


def test_only_masking_and_renumbering_together_undo_the_padding(gpt):
    alone, as_text, shifted, mended = lab.padding_effects(*gpt, PROMPT).values()
    assert round(mended, 4) == round(alone, 4) != round(as_text, 4)
    assert as_text == pytest.approx(alone, rel=0.15)
    assert shifted < alone / 10


def test_any_prompt_gives_a_figure_or_one_sentence(gpt):
    assert "“tea”" in real_weights_live.guesses(*gpt, PROMPT).at().says
    assert len(real_weights_live.guesses(*gpt, "so " * 45).scenes) == 40
    japanese = lab.next_tokens(*gpt, "日本語")
    assert len(japanese) == 6 and "\N{REPLACEMENT CHARACTER}" not in "".join(japanese)
    for text, message in [("", "empty"), ("so " * 2000, "at most 1024")]:
        with pytest.raises(InputError, match=message):
            real_weights_live.guesses(*gpt, text)


def test_a_blank_is_filled_from_what_follows_with_the_right_kind_of_word(bert, capsys):
    def best_guess(text):
        lab.print_blanks(*bert, fill_blanks, text)
        return capsys.readouterr().out.splitlines()[1].split()[0]

    assert best_guess("The [MASK] landed at the airport.") == "aircraft"
    assert best_guess("The [MASK] arrived at the station.") == "train"
    assert best_guess("The capital of France is [MASK].") == "marseille"


def test_a_few_late_heads_follow_the_pronoun(bert):
    assert "layer 4, head 0" in real_weights_live.pronoun_heads(*bert, RIVER, ["Dog", "river"]).alt
    swing = lab.pronoun_swing(*bert, RIVER, ["dog", "river"]).abs()
    assert swing.median() < 0.01 and swing[0].max() < 0.01
    assert swing[:4].max() < 0.2 and 2 <= (swing[4:] > 0.2).sum() <= 6
    (tokens, tired), (_, deep) = (lab.looks_of(*bert, each, "it") for each in RIVER)
    nouns = [tokens.index("dog"), tokens.index("river")]
    assert tired[4, 0, nouns].tolist() == pytest.approx([0.62, 0.02], abs=0.005)
    assert deep[4, 0, nouns].diff().abs() < 0.1
    assert (tired[3:5, :, tokens.index("[SEP]")] > 0.5).sum() >= 3


@pytest.mark.parametrize(
    ("start", "ends", "least", "most"),
    [
        ("cat did not drink the milk", ("sleepy", "sour"), 0.4, 1),
        ("horse did not jump the fence", ("scared", "high"), 0.4, 1),
        ("piano did not fit in the van", ("big", "small"), 0, 0.1),
    ],
)
def test_that_head_holds_for_animals_and_not_for_the_piano(bert, start, ends, least, most):
    sentences = [f"The {start} because it was too {end}." for end in ends]
    first, *_, second = start.split()
    assert least < lab.pronoun_swing(*bert, sentences, [first, second])[4, 0] < most


def test_a_sentence_needs_a_pronoun(bert):
    with pytest.raises(InputError, match="needs “it”"):
        lab.pronoun_swing(*bert, ["A dog.", "A river."], ["dog", "river"])


@pytest.mark.slow
def test_later_words_read_later_sound_and_step_over_the_pause(published):
    said = "This is a test. The computer is listening to my voice."
    tokens, weights = lab.listening(*published(WHISPER), audio.CLIP, said, layer=3, head=0)
    is_word = torch.tensor([token != "." for token in tokens])
    steps = weights.argmax(dim=-1)[is_word].diff()
    assert steps.min() >= 0 and steps.argmax() == tokens.index(" test")
