"""What lesson 06 says of its experiments, and the comparisons with torch in 05 and 06."""

import pytest
import torch
import torch.nn.functional as F
from torch import nn

from course_lib import (
    Decoder,
    DecoderBlock,
    EncoderBlock,
    MultiHeadAttention,
    causal_mask,
    is_equivariant,
)
from course_lib.experiments.blocks import influence
from course_lib.experiments.digits import END, START, as_row, learn_to_sort
from course_lib.experiments.fitting import seeded
from course_lib.experiments.torch_names import in_torch_names
from course_lib.explorer import record_attention

DIGITS = [3, 1, 4, 0, 5, 9, 2, 6]
INPUTS = as_row(DIGITS), torch.tensor([[START, *sorted(DIGITS)]])


def test_a_causal_mask_carries_order():
    layer, x, order = MultiHeadAttention(8, 2), torch.randn(1, 4, 8), torch.tensor([2, 0, 3, 1])
    assert is_equivariant(layer, x, order)
    assert not is_equivariant(lambda x: layer(x, mask=causal_mask(4)), x, order)


def test_exactly_the_future_has_no_gradient_and_the_diagonal_is_strong():
    stack, x, memory = Decoder(3, 8, 2, 16), torch.randn(1, 6, 8), torch.randn(1, 4, 8)
    mask = causal_mask(6)
    sizes = influence(lambda x: stack(x, memory, mask), x)
    assert torch.equal(sizes > 0, mask)
    assert sizes.diagonal().mean() > 2 * sizes[mask.tril(-1)].mean()
    assert influence(lambda memory: stack(x, memory, mask), memory).min() > 0
    first_three = stack(x[:, :3], memory, causal_mask(3))
    assert torch.allclose(stack(x, memory, mask)[:, :3], first_three, atol=1e-5)


@pytest.fixture(scope="module")
def masked(seed):
    return learn_to_sort(Decoder, causal_mask, seed)


@pytest.fixture(scope="module")
def unmasked(seed):
    return learn_to_sort(Decoder, None, seed)


def test_both_train_well_and_only_the_masked_one_can_write(masked, unmasked):
    assert max(masked.losses[-1], unmasked.losses[-1]) < 0.03
    assert masked.accuracy > 0.97
    assert masked.model(*INPUTS)[0].argmax(dim=-1).tolist() == [*sorted(DIGITS), END]
    assert unmasked.accuracy < 0.5


def test_a_held_out_loss_would_give_no_warning(unmasked):
    rows = torch.randint(10, (200, 8))
    in_order = rows.sort().values
    logits = unmasked.model(rows, F.pad(in_order, (1, 0), value=START))
    assert F.cross_entropy(logits.mT, F.pad(in_order, (0, 1), value=END)) < 0.03


def test_the_unmasked_one_reads_just_above_the_diagonal(unmasked):
    layers = record_attention(unmasked.model, *INPUTS, only="self_attn")
    weights = torch.cat(list(layers.values())).mean(dim=(0, 1))
    assert weights.diagonal(1).mean() > 0.25


def test_cross_attention_moves_roughly_from_small_digits_to_large(masked):
    *_, weights = record_attention(masked.model, *INPUTS, only="cross_attn").values()
    digits_read = weights[0, :, :8] @ INPUTS[0][0].float()  # (heads, queries)
    trends = torch.corrcoef(torch.cat([torch.arange(8.0)[None], digits_read]))[0, 1:]
    assert trends.min() > 0.6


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
