"""What makes trials quick must change nothing that an answer can observe."""

import copy
import sys

import pytest
import torch
from torch import nn

from autograder.authoring.proof import verdict
from autograder.exercises import CURRICULUM
from autograder.exercises.shared.quick_layers import quickly
from autograder.spec.trial import Trial
from course_lib import DecoderBlock, MultiHeadAttention

X, MEMORY = torch.randn(2, 3, 4, 8, generator=torch.Generator().manual_seed(0))
CAUSAL = torch.ones(4, 4, dtype=torch.bool).tril()


def added_in_place(block, x):
    x = x.clone()
    x += block.self_attn(block.norm1(x))
    return x


USES = {
    "whole": lambda block, x: block(x, MEMORY, CAUSAL, CAUSAL[None, None, 2:3]),
    "in place": added_in_place,
    "by name": lambda block, x: block.self_attn(x=block.norm1(x=x), mask=CAUSAL),
    "an empty row": lambda block, x: block.self_attn(x, mask=~CAUSAL),
    "a mask of floats": lambda block, x: block.self_attn(x, mask=CAUSAL.float()),
    "a mask as the memory": lambda block, x: block.self_attn(x, CAUSAL),
    "a mask with more rows": lambda block, x: block.self_attn(
        x[:1], mask=CAUSAL.expand(3, 1, 4, 4)
    ),
    "a mask of one axis": lambda block, x: block.self_attn(x, mask=CAUSAL[2]),
    "a mask that is too short": lambda block, x: block.self_attn(x, mask=CAUSAL[:3, :3]),
    "one memory for all": lambda block, x: block.self_attn(x, MEMORY[:1]),
    "too many arguments": lambda block, x: block.self_attn(x, x, x, CAUSAL),
    "no batch": lambda block, x: block.self_attn(block.norm1(x[0])),
    "one feature": lambda block, x: block.norm1(x[..., :1]),
    "a tuple": lambda block, x: block.norm1((x, x)),
}


def outcome(use, block):
    x = X.clone().requires_grad_()
    try:
        output = use(block, x)
    except Exception as error:
        return repr(error)
    return output, *torch.autograd.grad(output.sin().sum(), x)


@pytest.mark.parametrize("use", USES.values(), ids=USES)
def test_quick_layers_give_the_same_values_gradients_and_errors(use):
    written = Trial(DecoderBlock, "").build(DecoderBlock, 8, 2, 9)
    quick = quickly(Trial(DecoderBlock, "").build, DecoderBlock, 8, 2, 9)
    assert "forward" in vars(quick.self_attn) and "forward" in vars(quick.norm1)
    expected, found = outcome(use, written), outcome(use, quick)
    if isinstance(expected, str):
        assert found == expected
    else:
        torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4, equal_nan=True)


def test_copied_layers_share_nothing_that_an_answer_can_change():
    def meddling():
        layer = MultiHeadAttention(8, 2)
        layer.q_proj.register_forward_hook(lambda *_: 1 / 0)
        layer.k_proj.requires_grad_(False).eval()
        layer.v_proj, layer.extra = nn.Identity(), nn.Linear(1, 1)
        return copy.deepcopy(layer)

    init, state = MultiHeadAttention.__init__, torch.get_rng_state()
    quickly(MultiHeadAttention, 8, 4)
    assert torch.equal(state, torch.get_rng_state())
    quickly(meddling)
    later = quickly(MultiHeadAttention, 8, 2)
    assert repr(later) == repr(MultiHeadAttention(8, 2)) and later(X).shape == X.shape
    assert later.k_proj.training and later.k_proj.weight.requires_grad
    with pytest.raises(TypeError, match="n_heads"):
        quickly(MultiHeadAttention, 8)
    assert MultiHeadAttention.__init__ is init


def test_a_block_that_reaches_past_its_layers_is_still_right():
    exercise = CURRICULUM.find("EncoderBlock")
    source = f"""{exercise.source.replace("class EncoderBlock", "class Usual")}
class ByWeights(FeedForward):
    def forward(self, x):
        return F.linear(self.up(x).relu(), self.down.weight, self.down.bias)

class EncoderBlock(Usual):
    def __init__(self, d_model, n_heads, d_ff, *options):
        super().__init__(d_model, n_heads, d_ff, *options)
        self.ffn = ByWeights(d_model, d_ff)
"""
    assert verdict(exercise, exercise.define(source)).passed


@pytest.mark.parametrize("head", ["while len(ids) > 1:", "while True:"])
def test_an_endless_loop_in_the_tokenizer_is_stopped_and_shown(head):
    exercise, tracer = CURRICULUM.find("encode_chunk"), sys.gettrace()
    source = f"def encode_chunk(chunk, merges):\n  ids = list(chunk)\n  {head}\n    ids = ids[:]"
    result = verdict(exercise, exercise.define(source))
    assert result.score == 0 and "1,000 turns" in result.headline and head in str(result)
    assert sys.gettrace() is tracer
