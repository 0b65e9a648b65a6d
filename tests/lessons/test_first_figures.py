"""The live figures of lessons 01 to 06, and what a learner may type into those lessons."""

import pytest
import torch
from torch import nn

from course_lib import (
    Decoder,
    FeedForward,
    LayerNorm,
    MultiHeadAttention,
    attention_loops,
    causal_mask,
    sinusoidal_positions,
    softmax,
    split_heads,
)
from course_lib.errors import InputError, Stopped
from course_lib.experiments.digits import as_row, learn_to_sort
from course_lib.experiments.fitting import fit
from course_lib.experiments.heads import train_on_neighbours
from course_lib.offsets import position_rotation
from course_lib.plots.attention_live import sharpen_a_softmax, two_banks
from course_lib.plots.decoder_live import apply_the_mask, two_lengths, watch_it_write
from course_lib.plots.encoder_live import clock_hands, shuffle_the_words, turn_the_hands
from course_lib.plots.feed_forward_live import switch_units_on
from course_lib.plots.heads_live import cut_into_heads, who_reads_whom
from course_lib.plots.norms_live import normalise_a_token


def test_the_banks_part_ways_by_the_code_that_is_given():
    figure = two_banks(attention_loops, sentences=["River bank, flooded!", "river bank cash"])
    assert figure.at().says.endswith("(0.90, 0.06).")
    assert figure.at(words="river bank cash").says.endswith("(0.50, 0.50).")
    assert two_banks(lambda q, k, v: v).at().says.endswith("(0.50, 0.50).")


@pytest.mark.parametrize("typed", [[], [""], ["José"], ["銀行"], ["bank 🙂"], ["bank " * 99], [7]])
def test_a_sentence_that_cannot_be_read_gets_one_sentence(typed):
    with pytest.raises(InputError):
        two_banks(sentences=typed)


def test_only_multiplying_changes_a_softmax():
    figure = sharpen_a_softmax(softmax)
    assert figure.at(shift=4).says == figure.at().says
    assert "25%" in figure.at(factor=0).says and "97%" in figure.at(factor=7).says


def test_only_a_bare_reshape_moves_a_token():
    figure = cut_into_heads(split_heads)
    assert figure.at().says.endswith("head 1, position 1, place 1.")
    assert "head 0, position 3, place 1. It came" in figure.at(cut="a bare reshape").says


def test_any_eight_words_can_be_read():
    readers = {"two heads": train_on_neighbours(MultiHeadAttention, 2)}
    words = ["José", "犬", "🙂", "$x$", "<b>", "a" * 300, "", "犬"]
    figure = who_reads_whom(readers, words)
    assert "“🙂” on its left and “<b>” on its right" in figure.at().says
    assert "<b>" not in figure.html()
    with pytest.raises(InputError, match="8 words"):
        who_reads_whom(readers, [])
    with pytest.raises(InputError, match="1, 2, 4"):
        train_on_neighbours(MultiHeadAttention, 3)


def test_a_token_comes_out_standard_unless_it_is_flat():
    figure = normalise_a_token(LayerNorm)
    assert figure.at(factor=3, shift=-6).says.endswith("mean 0.00 and spread 1.00.")
    assert figure.at(factor=0).says.endswith("spread 0.00.")


def test_the_units_are_those_of_the_worked_example():
    figure = switch_units_on(FeedForward)
    assert figure.at().says == "output = 3 × (1, 0) + 1 × (−1, −2) + (0, 1) = (2, −1)"
    assert figure.at(token=(-2, 0)).says == "output = (0, 1) = (0, 1)"


def test_order_matters_only_with_positions():
    assert all(" 0.00 away" in scene.says for scene in shuffle_the_words().scenes)
    assert (
        sum(" 0.00 " in each.says for each in shuffle_the_words(sinusoidal_positions).scenes) == 1
    )


def test_the_hands_follow_the_table_and_the_matrix():
    still = clock_hands(lambda length, width: torch.ones(length, width))
    moving = clock_hands(sinusoidal_positions)
    assert still.at(position=0).drawing == still.at(position=1).drawing
    assert moving.at(position=0).drawing != moving.at(position=1).drawing
    assert turn_the_hands(position_rotation).at(start=20, offset=10).says.endswith("row 30.")


def test_the_mask_keeps_the_first_row_and_the_target_sets_the_length():
    figure = apply_the_mask(causal_mask)
    assert figure.at().says.endswith("1.00.") and not figure.at(masked="none").says.endswith(
        "1.00."
    )
    assert two_lengths().at(targets=4, sources=1).says.endswith("is (4 × 2).")


def test_the_decoder_is_shown_writing_its_own_answer(monkeypatch):
    monkeypatch.setenv("TRANSFORMER_COURSE_QUICK", "1")
    run = learn_to_sort(Decoder, causal_mask)
    row, answer = run.example
    figure = watch_it_write({"masked": run}, list(map(int, row)))
    written = "".join(scene.says.split("“")[-1][:-2] for scene in figure.scenes[:8])
    assert written.replace("start", "^").replace("end", ".") == answer


@pytest.mark.parametrize(
    "typed", [[], [1] * 9, [10] * 8, [-1] * 8, [0.5] * 8, "31415926", 31415926]
)
def test_a_row_that_is_not_eight_digits_gets_one_sentence(typed):
    with pytest.raises(InputError, match="eight digits"):
        as_row(typed)


def test_a_stopped_experiment_says_where_it_stopped():
    layer = nn.Linear(1, 1)

    def rate(step):
        if step == 3:
            raise KeyboardInterrupt
        return 0.1

    with pytest.raises(Stopped, match="after 3 of 10 steps"):
        fit(layer, lambda _: layer.weight.sum(), 10, rate)
