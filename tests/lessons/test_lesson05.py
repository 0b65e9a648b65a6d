"""What lesson 05 says of its experiments."""

import pytest
import torch

from course_lib import (
    Encoder,
    MultiHeadAttention,
    is_equivariant,
    padding_mask,
    sinusoidal_positions,
)
from course_lib.experiments.blocks import stream_sizes
from course_lib.experiments.digits import as_row, learn_to_reverse
from course_lib.explorer import record_attention
from course_lib.offsets import position_rotation

DIGITS = as_row([3, 1, 4, 1, 5, 9, 2, 6])


def test_an_encoder_is_blind_to_order_until_positions_are_added():
    stack, x, order = Encoder(2, 16, 4, 64), torch.randn(2, 6, 16), torch.tensor([3, 0, 5, 1, 2, 4])
    assert is_equivariant(stack, x, order)
    assert not is_equivariant(lambda x: stack(x + sinusoidal_positions(6, 16)), x, order)


def test_the_product_of_two_positions_falls_with_their_distance_in_ripples():
    table = sinusoidal_positions(100, 64)
    products, places = table @ table.T, torch.arange(100)
    by_distance = products[0]
    assert torch.allclose(products, by_distance[(places[:, None] - places).abs()], atol=1e-3)
    assert by_distance[0] == pytest.approx(32) and by_distance[1:].max() < 31.5
    assert (by_distance.view(4, 25).mean(dim=1).diff() < 0).all() and (by_distance.diff() > 0).any()


@pytest.mark.parametrize("offset", [0, 1, 7, 90])
def test_one_rotation_moves_every_position(offset):
    table = sinusoidal_positions(20 + offset, 16)
    assert torch.allclose(table[:20] @ position_rotation(offset, 16), table[offset:], atol=1e-4)


def test_padding_changes_the_words_outputs_unless_it_is_masked():
    ids = torch.tensor([[1, 2, 3, 0, 0]])
    layer, x = MultiHeadAttention(8, 1), torch.randn(4, 8)[ids]
    alone = layer(x[:, :3])
    assert not torch.allclose(layer(x)[:, :3], alone, atol=0.01)
    assert torch.allclose(layer(x, mask=padding_mask(ids, 0))[:, :3], alone, atol=1e-5)


def test_only_the_pre_ln_stream_grows(seed):
    (pre, output), (post, _) = (stream_sizes(Encoder, each, seed) for each in (True, False))
    assert pre[-1] > 1.4
    assert [output, *post[1:]] == pytest.approx([1] * 25, abs=0.01)


def test_with_positions_it_soon_reverses_by_reading_the_mirrored_place(seed):
    run = learn_to_reverse(Encoder, sinusoidal_positions, seed)
    assert run.accuracy > 0.995 and run.losses[-1] < 0.005
    assert min(run.losses[:100]) < 0.05
    rows = torch.cat([DIGITS, torch.randint(10, (20, 8))])
    (weights,) = record_attention(run.model, rows).values()
    assert (weights.argmax(dim=-1) == torch.arange(8).flip(0)).all()


def test_without_positions_it_reads_evenly_and_gets_a_third_right(seed):
    run = learn_to_reverse(Encoder, None, seed)
    assert 0.28 < run.accuracy < 0.38 and min(run.losses) > 1.3
    (weights,) = record_attention(run.model, DIGITS).values()
    assert (weights - 1 / 8).abs().mean() < 0.05
