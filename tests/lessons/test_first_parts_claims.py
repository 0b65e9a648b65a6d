"""What lessons 01 to 04 say of their experiments, and their comparisons with torch."""

import pytest
import torch
from torch import nn

from course_lib import (
    DecoderBlock,
    EncoderBlock,
    FeedForward,
    MultiHeadAttention,
    causal_mask,
    gelu,
    is_equivariant,
    post_ln,
    pre_ln,
    softmax,
)
from course_lib.experiments.attention import score_spread
from course_lib.experiments.depth import Wiring, input_kept, sizes_by_depth, train_shifter
from course_lib.experiments.feed_forward import fit_curve, learn_times_table
from course_lib.experiments.fitting import seeded
from course_lib.experiments.heads import neighbours_found, train_on_neighbours
from course_lib.experiments.torch_names import in_torch_names

PLAIN = Wiring(lambda x, sublayer, norm: sublayer(x))
RESIDUAL = Wiring(lambda x, sublayer, norm: x + sublayer(x))
POST, PRE = Wiring(post_ln), Wiring(pre_ln, final_norm=True)
SEEDS = pytest.mark.parametrize("seed", range(3))


@pytest.fixture(autouse=True)
def full_size(monkeypatch):
    monkeypatch.delenv("TRANSFORMER_COURSE_QUICK", raising=False)


def test_wide_unscaled_scores_saturate_the_softmax():
    raw, scaled = (score_spread(softmax, [4, 1024], each) for each in (False, True))
    assert raw.top_weight[1] > 0.99
    assert scaled.gradient[1] > 2000 * raw.gradient[1]
    assert scaled.gradient[1] == pytest.approx(scaled.gradient[0], rel=0.3)


@SEEDS
def test_one_head_stops_at_a_half_and_two_find_both_neighbours(seed):
    one, two = (train_on_neighbours(MultiHeadAttention, n_heads, seed) for n_heads in (1, 2))
    assert 0.45 < sum(one.losses[-10:]) / 10 < 0.56
    assert two.losses[-1] < 0.03
    words = list("abcdefgh")
    assert neighbours_found(two, words) == [(words[i - 1], words[i - 7]) for i in range(8)]


@SEEDS
def test_residuals_stop_fading_but_not_exploding(seed):
    def arriving(wiring, scale):
        return sizes_by_depth(wiring, scale, seed)[1][0]

    assert arriving(PLAIN, 1) < 1e-18
    assert 0.3 < arriving(RESIDUAL, 1) < 4
    assert arriving(RESIDUAL, 3) > arriving(PLAIN, 3) > 1e8
    assert all(0.1 < arriving(wiring, 1) < 10 for wiring in (POST, PRE))


@SEEDS
def test_pre_ln_grows_as_a_root_and_keeps_more_of_the_input(seed):
    sizes = sizes_by_depth(PRE, 3, seed)[0]
    assert sizes[16] / sizes[4] == pytest.approx(2, rel=0.2)
    assert sizes_by_depth(POST, 3, seed)[0][-1] == pytest.approx(1, abs=1e-3)
    assert input_kept(POST, 1.5, seed)[-1] < 0.12 < 0.2 < input_kept(PRE, 1.5, seed)[-1]


@pytest.mark.slow
def test_a_deep_stack_needs_residuals_and_post_ln_needs_warm_up():
    def best(wiring, rate, warm_up=False):
        return min(train_shifter(wiring, rate, warm_up)[1])

    assert min(best(PLAIN, 0.003), best(POST, 0.01)) > 2.4
    assert max(best(PRE, 0.01), best(POST, 0.01, warm_up=True)) < 0.5


def test_the_times_table_needs_the_bend_and_the_width_and_is_only_stored():
    def right(table):
        return sum(table(a, b) == a * b for a in range(10) for b in range(10))

    assert 35 < right(learn_times_table(FeedForward, 80, nn.Identity())) < 65
    assert right(learn_times_table(FeedForward, 3, gelu)) < 90
    untaught = learn_times_table(FeedForward, 80, gelu, leave_out=(7, 8))
    assert right(untaught) == 99 and untaught(7, 8) != 56


def test_more_units_follow_a_wave_better():
    x = torch.linspace(-2, 2, 200)[:, None]
    y = torch.sin(3 * x)
    few, some, many = ((fit_curve(FeedForward, n, x, y)(x) - y).square().mean() for n in (2, 4, 32))
    assert few > 2 * some > 20 * many


def test_a_causal_mask_carries_order():
    with seeded():
        layer, x = MultiHeadAttention(8, 2), torch.randn(1, 4, 8)
    order = torch.tensor([2, 0, 3, 1])
    assert is_equivariant(layer, x, order)
    assert not is_equivariant(lambda x: layer(x, mask=causal_mask(4)), x, order)


@pytest.mark.parametrize("norm_first", [False, True])
def test_torchs_layers_take_our_parameters_and_agree(norm_first):
    options = {"dropout": 0.0, "norm_first": norm_first}
    with seeded():
        x, memory = torch.randn(2, 2, 5, 8)
        for our_class, their_class, inputs in (
            (EncoderBlock, nn.TransformerEncoderLayer, [x]),
            (DecoderBlock, nn.TransformerDecoderLayer, [x, memory]),
        ):
            ours = our_class(8, 2, 16, **options)
            theirs = their_class(8, 2, 16, batch_first=True, **options)
            for parameter in ours.parameters():
                nn.init.normal_(parameter, std=0.5)
            theirs.load_state_dict(in_torch_names(ours))
            torch.testing.assert_close(ours(*inputs), theirs(*inputs), atol=1e-4, rtol=0)
