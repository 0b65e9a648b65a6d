"""What lesson 02 says of its experiments."""

import pytest
import torch

from course_lib import MultiHeadAttention
from course_lib.experiments.heads import encode, neighbours_found, train_on_neighbours
from course_lib.explorer import record_attention

WORDS = ["my", "old", "dog", "bites", "man", "and", "runs", "off"]
NEIGHBOURS = [(WORDS[i - 1], WORDS[i - 7]) for i in range(8)]


@pytest.fixture(scope="module")
def two_heads(seed):
    return train_on_neighbours(MultiHeadAttention, 2, seed)


def test_one_head_stops_at_a_half_and_cannot_name_both_neighbours(seed):
    one = train_on_neighbours(MultiHeadAttention, 1, seed)
    assert 0.45 < sum(one.losses[-10:]) / 10 < 0.56
    assert not set(neighbours_found(one, WORDS)) & set(NEIGHBOURS)


def test_two_heads_reach_zero_and_name_both_neighbours(two_heads):
    assert two_heads.losses[-1] < 0.03
    assert neighbours_found(two_heads, WORDS) == NEIGHBOURS


def test_the_two_heads_favour_a_side_each(two_heads):
    (weights,) = record_attention(two_heads.layer, encode(WORDS)).values()
    left, right = ((weights[0] * torch.eye(8).roll(by, 1)).sum(dim=(1, 2)) / 8 for by in (-1, 1))
    leans = (left - right).tolist()
    assert min(leans) < -0.2 and max(leans) > 0.2


def test_the_number_of_heads_does_not_change_the_parameters():
    layers = [MultiHeadAttention(64, n_heads) for n_heads in (1, 2, 4, 16)]
    assert {sum(map(torch.numel, layer.parameters())) for layer in layers} == {16_640}


@pytest.mark.parametrize("length", [8, 16, 32])
def test_projections_are_linear_in_the_length_and_scores_quadratic(multiplications, length):
    count = multiplications(MultiHeadAttention(6, 2), torch.randn(1, length, 6))
    assert count == 4 * 6 * 6 * length + 2 * 6 * length**2
