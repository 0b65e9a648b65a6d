"""The references in 16 bits, at long lengths and at the sizes that real activations reach."""

import pytest
import torch
import torch.nn.functional as F
from transformers import LlamaConfig
from transformers.models.llama import modeling_llama as llama

from course_lib import LayerNorm, attention
from course_lib.rms_norm import RMSNorm
from course_lib.rotary import rotate
from course_lib.tiled import tiled_attention

pytestmark = pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])


def normal(*shape, dtype):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(0)).to(dtype)


def assert_within_rounding(ours, theirs):
    assert ours.dtype == theirs.dtype
    margin = 4 * torch.finfo(ours.dtype).eps * theirs.abs().max().item()
    torch.testing.assert_close(ours, theirs, atol=margin, rtol=0)


def test_rotate_at_8192_positions(dtype):
    x, positions = normal(1, 1, 8192, 64, dtype=dtype), torch.arange(8192)[None]
    rotary = llama.LlamaRotaryEmbedding(LlamaConfig(hidden_size=64, num_attention_heads=1))
    theirs, _ = llama.apply_rotary_pos_emb(x, x, *rotary(x, positions))
    assert_within_rounding(rotate(x, positions), theirs)


def test_norms_of_features_whose_squares_overflow(dtype):
    x = 3000 * normal(4, 576, dtype=dtype)
    assert_within_rounding(RMSNorm(576).to(dtype)(x), llama.LlamaRMSNorm(576).to(dtype)(x))
    assert_within_rounding(LayerNorm(576).to(dtype)(x), F.layer_norm(x, (576,)))


@pytest.mark.parametrize("attend", [tiled_attention, lambda *qkv: attention(*qkv)[0]])
def test_attention_over_8192_keys(dtype, attend):
    q, k, v = normal(3, 8192, 64, dtype=dtype)
    inputs = q[:4], k, v + 3
    assert_within_rounding(attend(*inputs), F.scaled_dot_product_attention(*inputs))
