"""The references in 16 bits, at long lengths and at the sizes that real activations reach."""

import copy

import pytest
import torch
import torch.nn.functional as F
from transformers import LlamaConfig
from transformers.models.llama import modeling_llama as llama

from course_lib import LayerNorm, Transformer, attention, sequence_loss
from course_lib.blank_page import BlankPageGPT
from course_lib.causal_lm import CausalLM
from course_lib.chat_template import answer_loss
from course_lib.decoding import CachedProjection, beam_step, cached_step, caching, sampling
from course_lib.dot_product import masked_softmax
from course_lib.dpo import dpo_loss
from course_lib.encoder import Encoder
from course_lib.experiments.fitting import seeded
from course_lib.grouped_query import GroupedQueryAttention
from course_lib.learned_positions import LearnedEmbedding
from course_lib.lora import LoRALinear, merge_lora
from course_lib.perplexity import perplexity_and_bits
from course_lib.rms_norm import RMSNorm
from course_lib.rotary import rotate
from course_lib.swiglu import SwiGLU
from course_lib.tiled import tiled_attention
from course_lib.training.clipping import clip_gradients
from course_lib.training.muon import orthogonalize
from course_lib.training.smoothing import label_smoothed_loss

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


def ids(*shape, high):
    return torch.randint(1, high, shape, generator=torch.Generator().manual_seed(0))


def assert_near(ours, exact, dtype, roundings=4):
    margin = roundings * torch.finfo(dtype).eps * exact.abs().max().item()
    torch.testing.assert_close(ours.double(), exact.double(), atol=margin, rtol=0)


def test_masked_softmax_over_8192_keys(dtype):
    scores = 4 * normal(3, 8192, dtype=dtype)
    mask = torch.arange(8192) < torch.tensor([[0], [1], [8000]])
    exact = scores.double().masked_fill(~mask, -torch.inf).softmax(dim=-1).nan_to_num()
    assert_near(masked_softmax(scores, mask), exact, dtype)


def test_losses_over_32768_tokens(dtype):
    logits, target = 3 * normal(4, 8192, 16, dtype=dtype), ids(4, 8192, high=16)
    exact = logits.double().mT
    each = F.cross_entropy(exact, target, reduction="none")
    assert_near(sequence_loss(logits, target, 0), each.mean(), dtype)
    smoothed = F.cross_entropy(exact, target, label_smoothing=0.1)
    assert_near(label_smoothed_loss(logits, target, 0, 0.1), smoothed, dtype)
    _, bits = perplexity_and_bits(each.to(dtype), target, torch.ones(16, dtype=torch.long))
    assert bits == pytest.approx(each.mean().item() / 0.693147, rel=1e-3)
    shifted = F.cross_entropy(exact[..., :-1], target[:, 1:])
    assert_near(answer_loss(logits, target, target > 0, lambda x: x), shifted, dtype)


def test_dpo_over_8192_tokens(dtype):
    tuned, reference = -normal(2, 3, 2, 8192, dtype=dtype).abs()
    rewards = 0.1 * (tuned.double() - reference.double()).sum(dim=-1)
    exact = F.cross_entropy(rewards, torch.zeros(3, dtype=torch.long))
    assert_near(dpo_loss(tuned, reference, torch.ones(8192, dtype=torch.bool), 0.1), exact, dtype)


def test_sampling_from_50257_tokens(dtype):
    logits = 2 * normal(1, 50257, dtype=dtype)
    probs = sampling.temperature_softmax(logits, 0.5)
    assert_near(probs, (logits.double() / 0.5).softmax(dim=-1), dtype)
    assert int(sampling.top_k(probs, 50).count_nonzero()) == 50
    probs = logits.softmax(dim=-1)
    held = probs.double().sort(descending=True).values.cumsum(dim=-1)
    assert abs(sampling.top_p(probs, 0.9).count_nonzero() - (held < 0.9).sum()) <= 2
    uniform, totals = torch.linspace(0.01, 0.99, 9), probs[0].double().cumsum(dim=-1)
    exact = torch.searchsorted(totals, uniform.double() * totals[-1], right=True)
    assert torch.equal(sampling.draw(probs.expand(9, -1), uniform), exact)


def test_beams_with_the_scores_of_a_long_text(dtype):
    log_probs, scores = -normal(1, 2, 99, dtype=dtype).abs(), torch.full((1, 2), -5000.0)
    best, _, _ = beam_step(scores, log_probs, torch.zeros(1, 2, dtype=torch.bool), 0)
    assert torch.equal(best, (log_probs.float() - 5000).flatten(1).topk(2).values)


def test_large_gradients(dtype):
    weight = torch.zeros(64, 576, dtype=dtype, requires_grad=True)
    weight.grad = 300 * normal(64, 576, dtype=dtype)
    exact = weight.grad.double().norm().item()
    assert clip_gradients([weight], 1.0) == pytest.approx(exact, rel=1e-3)
    assert weight.grad.double().norm().item() == pytest.approx(1, rel=0.02)
    values = torch.linalg.svdvals(orthogonalize(weight.grad, 5).float())
    assert 0.6 < values.min() < values.max() < 1.3


def language_model():
    return CausalLM(LearnedEmbedding(20, 8, 1024), Encoder(1, 8, 1, 16))


IDS, VECTORS = ids(1, 1024, high=20), normal(1, 1024, 8, dtype=torch.float32)
MODULES = {
    "Transformer": (lambda: Transformer(20, 20, 1, 8, 1, 16), [IDS[:, :512]] * 2),
    "CausalLM": (language_model, [IDS]),
    "BlankPageGPT": (lambda: BlankPageGPT(20, 1024, 8, 1, 1), [IDS]),
    "SwiGLU": (lambda: SwiGLU(8, 16), [VECTORS]),
    "grouped": (lambda: GroupedQueryAttention(8, 2, 1, tiled_attention), [VECTORS]),
}


@pytest.mark.parametrize("name", MODULES)
def test_a_module_in_16_bits_agrees_with_itself_in_32(dtype, name):
    build, inputs = MODULES[name]
    with seeded(), torch.no_grad():
        short = build().to(dtype).eval()
        ours = short(*(x.to(dtype) if x.is_floating_point() else x for x in inputs))
        assert ours.dtype == dtype
        assert_near(ours, copy.deepcopy(short).float()(*inputs), dtype)


def test_a_cached_step_after_1023_tokens(dtype):
    with seeded(), torch.no_grad():
        model = language_model().to(dtype).eval()
        whole = model(IDS)[:, -1]
        with caching(model, CachedProjection):
            cached_step(model, IDS[:, :-1], 0)
            assert_within_rounding(cached_step(model, IDS, 1023), whole)


def test_an_adapter_on_a_layer_in_16_bits(dtype):
    with seeded(), torch.no_grad():
        layer, x = LoRALinear(torch.nn.Linear(8, 8).to(dtype), 2, 4), VECTORS.to(dtype)
        layer.b.normal_()
        assert_within_rounding(layer(x), merge_lora(layer)(x))
