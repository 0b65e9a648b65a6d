"""The pretend GPU's rules. Where there is a real GPU, each is tried on that too."""

import copy
from contextlib import nullcontext

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from autograder.checking.gpu_rules import WouldFail
from autograder.checking.pretend_gpu import GPU, PretendGPU

# g and gi are on the GPU, and c and ci on the CPU. s is a CPU tensor with no axes.
ON_THE_GPU = [
    "g * s + 1",
    "s - g.sum()",
    "torch.maximum(g, s)",
    "torch.where(g > 0, g, s)",
    "g.masked_fill(g > 0, s)",
    "g[ci]",
    "g[c > 0]",
    "g[[0, 1]]",
    "g.__setitem__(slice(None), c) or g",
    "g.__setitem__(ci, s) or g",
    "g.copy_(c)",
    "g.new_tensor([1.0])",
    "torch.zeros_like(g)",
    "torch.as_tensor(g)",
    "torch.as_tensor(c, device=g.device)",
    "torch.zeros(2, device=g.device.type)",
    "c.to(g)",
    "c.type_as(g)",
    "c.type(g.type())",
    "g.to(torch.int32).data",
    "g.sort().indices",
    "copy.deepcopy(torch.nn.Linear(3, 3).to(g.device))(g)",
    "torch.vmap(torch.sin)(g) + g",
    "torch.rand(2, device=g.device, generator=torch.Generator(g.device).manual_seed(0))",
    "(g.requires_grad_() * 2).sum().backward() or g.grad",
    "torch.autograd.grad(g.requires_grad_().sum(), g)[0]",
]
ON_THE_CPU = [
    "g.cpu()",
    "g.to('cpu', torch.float64)",
    "g.type(torch.FloatTensor)",
    "g.type_as(c)",
    "c.copy_(g)",
    "c.expand_as(g)",
    "c[gi[0]]",
    "c.__setitem__(0, g[0]) or c",
    "c.to(g.device).mul_(2).sum().item() * c",
    "torch.tensor([g[0], g[1]])",
    "torch.arange(gi.max())",
    "torch.LongTensor(gi.tolist())",
    "torch.from_numpy(g.numpy(force=True))",
]
REFUSED = [
    "g + c",
    "g + torch.zeros(1)",
    "c * g.sum()",
    "s.add_(g.sum())",
    "torch.stack([g.sum(), s])",
    "torch.cat([g, c])",
    "torch.equal(g, c)",
    "c[gi]",
    "g.gather(0, ci)",
    "g.masked_fill(c > 0, 0)",
    "g.__setitem__(gi, c)",
    "c.__setitem__(ci, g)",
    "setattr(g, 'grad', c)",
    "F.embedding(ci, g[:, None])",
    "torch.nn.Linear(3, 3)(g)",
    "g.numpy()",
    "np.exp(g)",
    "g.normal_(generator=torch.Generator())",
    "torch.rand(2, generator=torch.Generator(g.device))",
    "gi[None] @ gi[:, None]",
]
needs_a_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.fixture(params=[GPU, pytest.param(torch.device("cuda"), marks=needs_a_gpu)], ids=str)
def evaluate(request):
    def value_and_place(expression):
        with PretendGPU() if request.param == GPU else nullcontext():
            c, ci, s = torch.tensor([1.0, -2.0, 3.0]), torch.tensor([2, 0, 1]), torch.tensor(0.5)
            names = {"c": c, "ci": ci, "s": s, "g": c.to(request.param), "gi": ci.to(request.param)}
            result = eval(expression, {"torch": torch, "F": F, "np": np, "copy": copy, **names})
            assert c.is_cpu
            return result.is_cpu

    return value_and_place


@pytest.mark.parametrize("expression", ON_THE_GPU + ON_THE_CPU)
def test_where_a_result_is(evaluate, expression):
    assert evaluate(expression) == (expression in ON_THE_CPU)


@pytest.mark.parametrize("expression", REFUSED)
def test_what_is_refused(evaluate, expression):
    with pytest.raises((RuntimeError, TypeError), match=r"would fail|device|cuda"):
        evaluate(expression)


def test_it_has_no_float64_and_leaves_torch_as_it_was():
    generator = torch.Generator
    with pytest.raises(WouldFail, match="float64"), PretendGPU():
        torch.ones(2, device=GPU).double()
    assert torch.Generator is generator
