"""Lesson 11's references, values and gradients, held to torch's own operations."""

import random

import pytest
import torch
import torch.nn.functional as F

from course_lib.rms_norm import RMSNorm
from course_lib.rotary import rotate
from course_lib.tiled import tiled_attention


def draw(generator, *shape):
    return torch.randn(*shape, generator=generator, dtype=torch.float64).requires_grad_()


def assert_same_with_gradients(ours, theirs, inputs):
    torch.testing.assert_close(ours, theirs)
    gradients = [torch.autograd.grad(output.sin().sum(), inputs) for output in (ours, theirs)]
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize("seed", range(20))
def test_tiles_of_any_size_give_exact_attention(seed):
    sizes, generator = random.Random(seed), torch.Generator().manual_seed(seed)
    queries, keys = sizes.randint(1, 9), sizes.randint(1, 20)
    q, k, v = (draw(generator, 2, *shape) for shape in [(queries, 4), (keys, 4), (keys, 3)])
    luck = torch.rand(2, sizes.choice([1, queries]), keys, generator=generator)
    mask = (luck > 0.7) | (luck == luck.amax(dim=-1, keepdim=True))
    scale = sizes.choice([1, 1000])
    assert_same_with_gradients(
        tiled_attention(q * scale, k, v, mask, tile=sizes.randint(1, 22)),
        F.scaled_dot_product_attention(q * scale, k, v, mask),
        (q, k, v),
    )


def test_rms_norm_matches_torch():
    generator = torch.Generator().manual_seed(0)
    x, norm = draw(generator, 2, 3, 5), RMSNorm(5, eps=0.3)
    norm.weight = torch.nn.Parameter(draw(generator, 5))
    assert_same_with_gradients(norm(x), F.rms_norm(x, (5,), norm.weight, 0.3), (x, norm.weight))


@pytest.mark.parametrize("seed", range(5))
def test_rotated_scores_depend_on_distance_alone(seed):
    generator = torch.Generator().manual_seed(seed)
    q, k = draw(generator, 2, 3, 5, 8), draw(generator, 2, 3, 5, 8)
    positions = torch.randint(50, (2, 5), generator=generator)
    scores = [rotate(q, at) @ rotate(k, at).mT for at in (positions, positions + 777)]
    torch.testing.assert_close(*scores, atol=1e-3, rtol=0)  # the angles are float32
    assert not torch.allclose(scores[0], q @ k.mT)
