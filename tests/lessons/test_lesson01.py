"""What lesson 01 says of its experiments."""

import math

import pytest
import torch

from course_lib import attention, attention_loops, masked_softmax, softmax
from course_lib.experiments.attention import PROJECTIONS, embed, score_spread
from course_lib.experiments.tensor_log import TensorLog


def test_no_query_pushes_the_output_out_of_the_triangle():
    values = torch.tensor([[1.0, 2.0], [0.0, 1.0], [3.0, 0.0]])
    outputs, _ = attention(8 * torch.randn(200, 2), torch.randn(3, 2), values)
    shares = torch.linalg.solve((values[1:] - values[0]).T, (outputs - values[0]).T)
    assert shares.min() > -1e-5 and shares.sum(dim=0).max() < 1 + 1e-5


def test_bank_reads_the_words_that_settle_it_and_the_takes_the_average():
    def weights(sentence):
        return attention(*(embed(sentence.split()) @ each for each in PROJECTIONS))[1]

    assert weights("river bank flooded")[1, [0, 2]].sum() > 0.9
    assert weights("the bank lent cash")[1, 2:].sum() > 0.9
    assert weights("the bank lent cash")[0].tolist() == pytest.approx([0.25] * 4)
    river, _, cash = weights("river bank cash")[1].tolist()
    assert river == pytest.approx(cash)


def test_wide_unscaled_scores_saturate_the_softmax(seed):
    widths = [4, 16, 64, 256, 1024]
    raw, scaled = (score_spread(softmax, widths, each, seed) for each in (False, True))
    assert raw.variance == pytest.approx(widths, rel=0.5)
    assert raw.top_weight[-1] > 0.99
    assert scaled.gradient[-1] > 2000 * raw.gradient[-1]
    assert scaled.variance == pytest.approx([1] * 5, rel=0.5)
    assert max(scaled.gradient) < 1.5 * min(scaled.gradient)


def test_loops_make_more_calls_with_length_and_matrices_do_not():
    def calls(function, length):
        inputs = torch.randn(3, length, 16).unbind()
        with TensorLog() as log:
            function(*inputs)
        return len(log.made)

    assert calls(attention_loops, 16) > 3 * calls(attention_loops, 4)
    assert calls(attention, 16) == calls(attention, 4)


def test_a_row_with_no_key_is_nan_until_it_is_made_zero():
    q, k, v = torch.randn(3, 2, 8)
    allowed = torch.tensor([[True, False], [False, False]])
    assert attention(q, k, v, allowed)[1].isnan().tolist() == [[False] * 2, [True] * 2]
    assert masked_softmax(q @ k.T, allowed).tolist() == [[1, 0], [0, 0]]


def test_with_one_projection_scores_mirror_and_tokens_tend_to_choose_themselves():
    tokens, (first, second) = torch.randn(200, 4, 8), torch.randn(2, 200, 8, 8) / math.sqrt(8)
    shared, separate = ((tokens @ first) @ (tokens @ each).mT for each in (first, second))
    assert torch.allclose(shared, shared.mT, atol=1e-4)
    assert (shared.argmax(dim=-1) == torch.arange(4)).float().mean() > 0.75
    assert (separate.argmax(dim=-1) == torch.arange(4)).float().mean() < 0.35
