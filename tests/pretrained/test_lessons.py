"""What lessons 10 and 11 say of their experiments, and what they make of typed text."""

import math

import pytest

from course_lib import pretrained
from course_lib.causal_lm import CausalLM
from course_lib.errors import InputError
from course_lib.experiments import modern_blocks
from course_lib.experiments import real_weights as lab
from course_lib.fused_qkv import split_qkv
from course_lib.learned_positions import LearnedEmbedding
from course_lib.plots import modern_blocks_live, real_weights_live
from course_lib.pretrained import DISTILBERT, DISTILGPT2, SMOLLM2, files
from course_lib.rotary import rotate
from course_lib.tiled import tiled_attention


@pytest.mark.parametrize("seed", [1, 2])
def test_a_small_token_table_starts_at_the_blind_guess(seed):
    before, after = lab.first_losses(CausalLM, LearnedEmbedding, seed).values()
    assert before > 10 * math.log(100)
    assert after == pytest.approx(math.log(100), abs=0.05)


def test_the_dials_score_follows_the_distance_alone():
    dials = modern_blocks_live.rotary_dials(rotate)
    assert len({dials.at(position=position).says for position in range(21)}) == 1
    assert len({dials.at(distance=n).says.split()[-1] for n in range(4)}) == 4


def test_only_the_second_tile_shrinks_the_sums():
    tiles = modern_blocks_live.online_softmax(tiled_attention)
    assert "c = 0.14" in tiles.at(step=1).says and "c = 1.00" in tiles.at(step=2).says


def test_any_prompt_gives_a_figure_or_one_sentence(published):
    model, tokenizer = pretrained.try_load(published(DISTILGPT2))
    assert (
        "' tea'"
        in real_weights_live.guesses(model, tokenizer, "She poured herself a cup of").at().says
    )
    assert len(real_weights_live.guesses(model, tokenizer, "so " * 45).scenes) == 40
    japanese = lab.next_tokens(model, tokenizer, "日本語")
    assert len(japanese) == 6 and "\N{REPLACEMENT CHARACTER}" not in "".join(japanese)
    for text, message in [("", "empty"), ("so " * 2000, "at most 1024")]:
        with pytest.raises(InputError, match=message):
            real_weights_live.guesses(model, tokenizer, text)


@pytest.mark.slow
def test_wrong_splits_are_measured_from_a_folder_without_the_hub(published, monkeypatch):
    folder = files.find(published(DISTILGPT2), "model.safetensors").parent
    monkeypatch.setattr(files, "hub", None)
    right, *wrong = lab.loading_slips(split_qkv, pretrained.load_tokenizer(folder), folder).values()
    assert right == pytest.approx(3, abs=0.3) and min(wrong) > 7


def test_one_head_follows_the_pronoun_and_a_sentence_needs_one(published):
    model, tokenizer = pretrained.try_load(published(DISTILBERT))
    start = "The dog did not cross the river because it was too"
    sentences = [f"{start} tired.", f"{start} deep."]
    figure = real_weights_live.pronoun_heads(model, tokenizer, sentences, ["Dog", "river"])
    assert "layer 4, head 0" in figure.alt
    with pytest.raises(InputError, match="needs “it”"):
        lab.pronoun_swing(model, tokenizer, ["A dog.", "A river."], ["dog", "river"])


@pytest.mark.slow
def test_smollm2_needs_its_details_and_says_when_it_is_cut_off(published, capsys):
    model, tokenizer = pretrained.try_load(published(SMOLLM2))
    same, moved, unturned, paired, centred, swapped = modern_blocks.ablations(
        model, tokenizer
    ).values()
    assert moved == pytest.approx(same, abs=0.005) and centred < same + 0.3
    assert min(unturned, paired) > same + 0.5 and swapped > 15
    for limit, is_cut in [(2, True), (40, False)]:
        modern_blocks.ask(model, tokenizer, "What is the capital of France?", limit)
        assert ("Cut off" in capsys.readouterr().out) == is_cut
