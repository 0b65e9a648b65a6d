"""What lesson 04 says of its experiments."""

import pytest
import torch
from torch import nn

from course_lib import EncoderBlock, FeedForward, MultiHeadAttention, gelu
from course_lib.experiments import feed_forward as lab


def products_right(table):
    return sum(table(a, b) == a * b for a in range(10) for b in range(10))


def test_the_gelu_dips_a_little():
    assert gelu(torch.linspace(-3, 3, 601)).min() == pytest.approx(-0.17, abs=0.005)


def test_the_times_table_needs_the_bend_and_the_width(seed):
    linear, narrow, whole = (
        products_right(lab.learn_times_table(FeedForward, *each, seed=seed))
        for each in [(80, nn.Identity()), (3, gelu), (80, gelu)]
    )
    assert 35 < linear < 65 and narrow < 90 and whole == 100


def test_a_product_that_was_held_back_comes_out_wrong(seed):
    untaught = lab.learn_times_table(FeedForward, 80, gelu, leave_out=(7, 8), seed=seed)
    assert products_right(untaught) == 99 and untaught(7, 8) != 56


def test_attention_moves_every_output_and_the_feed_forward_layer_only_one():
    assert lab.influence(MultiHeadAttention(16, 2), 5, 16).min() > 0
    assert torch.equal(lab.influence(FeedForward(16, 64), 5, 16) > 0, torch.eye(5).bool())


@pytest.mark.parametrize(("activation", "is_linear"), [(nn.Identity(), True), (gelu, False)])
def test_with_no_activation_it_is_one_linear_layer(activation, is_linear):
    layer, tokens = FeedForward(64, 256, activation), torch.randn(100, 64)
    b = layer(torch.zeros(64))
    w = layer(torch.eye(64)) - b
    assert torch.allclose(layer(tokens), tokens @ w + b, atol=1e-4) == is_linear


def test_only_a_bent_layer_tells_whether_signs_agree(seed):
    training, unseen = torch.rand(2, 400, 2) * 2 - 1

    def share_right(activation):
        layer = lab.fit_signs(FeedForward, activation, training, seed)
        return (layer(unseen).argmax(dim=-1) == lab.signs_agree(unseen)).float().mean()

    # The best line cuts off one corner and gets 2/3 right. A score on 400 points is off by 0.024.
    assert share_right(nn.Identity()) < 2 / 3 + 2 * 0.024
    assert share_right(gelu) > 0.95


def test_more_units_follow_a_wave_better_though_some_corners_are_out_of_view(seed):
    x = torch.linspace(-2, 2, 200)[:, None]
    y = torch.sin(3 * x)
    layers = [lab.fit_curve(FeedForward, n, x, y, seed) for n in (2, 4, 16, 32)]
    errors = [(layer(x) - y).square().mean().item() for layer in layers]
    assert errors == sorted(errors, reverse=True) and errors[0] > 20 * errors[-1]
    assert any((layer.up.bias / layer.up.weight[:, 0]).abs().max() > 2 for layer in layers)


def test_it_has_two_thirds_of_a_blocks_parameters_and_arithmetic(multiplications):
    block, x = EncoderBlock(256, 2, 1024), torch.randn(1, 8, 256)
    ffn, total = (sum(map(torch.numel, each.parameters())) for each in (block.ffn, block))
    assert total == pytest.approx(12 * 256**2, rel=0.01)
    assert ffn / total == pytest.approx(2 / 3, abs=0.01)
    assert multiplications(block.ffn, x) / multiplications(block, x) == pytest.approx(
        2 / 3, abs=0.01
    )
