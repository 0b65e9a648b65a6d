"""What generate puts in the place of the reference layers gives what they give."""

import random
from collections import Counter
from functools import partial

import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.nn.utils import prune

from autograder.checking.pretend_gpu import GPU, PretendGPU
from course_lib import Transformer
from course_lib.decoding import Sampling, generate, temperature_softmax, top_k, top_p
from course_lib.encoder import EncoderBlock
from course_lib.multi_head import MultiHeadAttention
from course_lib.normalization import LayerNorm
from course_lib.pretrained import gpt2, llama
from course_lib.pretrained.files import Config
from course_lib.pretrained.filling import fill
from course_lib.pretrained.parts import Parts
from course_lib.speed import products
from course_lib.speed.fused import fusing
from course_lib.speed.products import BandedLinear, BandedProducts

SETTINGS = {
    gpt2: {
        "n_embd": 24,
        "n_layer": 2,
        "n_head": 3,
        "n_positions": 40,
        "activation_function": "gelu_new",
        "layer_norm_epsilon": 0.1,
    },
    llama: {
        "hidden_size": 24,
        "num_hidden_layers": 2,
        "num_attention_heads": 6,
        "num_key_value_heads": 2,
        "intermediate_size": 31,
        "rms_norm_eps": 0.1,
        "tie_word_embeddings": True,
    },
}
PROMPTS = [[3, 1, 4, 1, 5], [9], [2, 6, 5]]


@pytest.fixture(autouse=True)
def small_weights_have_bands_too(monkeypatch):
    monkeypatch.setattr(products, "MIN_WEIGHTS", 1)
    monkeypatch.setattr(products, "WIDEST_BAND", 8)
    torch.manual_seed(0)


def build(family, **own):
    model = family.build(Config({"vocab_size": 37, **SETTINGS[family]}), Parts(**own))
    for weight in model.parameters():
        nn.init.normal_(weight, std=0.5)
    return model


def plainly(model, prompt, steps):
    ids = torch.tensor([prompt])
    for _ in range(steps):
        ids = torch.cat([ids, model(ids)[:, -1:].argmax(dim=-1)], dim=1)
    return ids[0, len(prompt) :].tolist()


def test_bands_give_the_usual_product_for_any_shape_layout_and_threads(monkeypatch):
    pick = random.Random(0).choice
    for _ in range(200):
        monkeypatch.setattr(torch, "get_num_threads", partial(pick, [1, 2, 6, 64]))
        inputs, outputs = pick([1, 7, 16]), pick([1, 2, 9, 32, 101])
        weight = pick([torch.randn(outputs, inputs), torch.randn(inputs, outputs).T])
        bias = pick([None, torch.randn(outputs)])
        leading = pick([(), (0,), (1,), (1, 1), (3, 1), (2, 2), (2, 5), (70,)])
        x = torch.randn(*leading, 2 * inputs)[..., pick([slice(inputs, None), slice(1, None, 2)])]
        product = BandedLinear(weight, bias)(x)
        torch.testing.assert_close(product, F.linear(x, weight, bias))
        assert product.is_contiguous()


@pytest.mark.skipif(not torch.backends.mkl.is_available(), reason="bands are for MKL")
def test_each_way_to_write_the_logits_gets_bands(monkeypatch):
    x, table, made = torch.randn(2, 5), torch.randn(9, 5), []
    monkeypatch.setattr(products, "BandedLinear", lambda *a: made.append(a) or BandedLinear(*a))
    with BandedProducts():
        results = [x @ table.T, torch.matmul(x, table.T), F.linear(x, table), (table @ x.T).T]
    torch.testing.assert_close(results, [x @ table.T] * 4)
    assert len(made) == 4


@pytest.mark.parametrize("family", SETTINGS)
@pytest.mark.parametrize("seq", [1, 6, 38])
@pytest.mark.parametrize(("dtype", "margin"), [(torch.float32, 1e-4), (torch.float16, 0.05)])
@torch.no_grad()
def test_fused_layers_give_the_logits_of_the_references(family, seq, dtype, margin):
    model, ids = build(family).to(dtype), torch.randint(37, (3, seq))
    real = torch.arange(seq) >= torch.tensor([[0], [seq // 2], [seq - 1]])
    expected = model(ids, real)
    with fusing(model):
        torch.testing.assert_close(model(ids, real), expected, atol=margin, rtol=0)


@pytest.mark.parametrize("family", SETTINGS)
def test_generate_follows_changed_weights_hooks_and_pruning(family):
    model = build(family)
    block, written = model.stack.layers[0], []
    changes = [
        lambda: None,
        lambda: block.ffn.up.weight.data.neg_(),
        lambda: block.self_attn.out_proj.register_forward_pre_hook(lambda _, given: -given[0]),
        lambda: block.norm2.register_forward_hook(lambda _, given, output: -output),
        lambda: prune.random_unstructured(block.ffn.down, "weight", 0.5),
        lambda: block.ffn.down.weight_orig.data.neg_(),
    ]
    for change in changes:
        change()
        written.append(generate(model, PROMPTS, 6))
        assert written[-1] == [plainly(model, prompt, 6) for prompt in PROMPTS]
    assert len(set(map(str, written))) == len(changes)


@pytest.mark.parametrize(
    ("family", "name"),
    [(gpt2, name) for name in ("EncoderBlock", "MultiHeadAttention", "LayerNorm", "CausalLM")]
    + [(llama, name) for name in ("RMSNorm", "GroupedQueryAttention", "rotate", "tiled_attention")],
)
def test_a_learners_part_is_what_runs_at_every_step(family, name):
    references = Parts(
        EncoderBlock=EncoderBlock, MultiHeadAttention=MultiHeadAttention, LayerNorm=LayerNorm
    )
    part, calls = getattr(references, name), Counter()

    def counted(function):
        return lambda *args, **kwargs: calls.update([name]) or function(*args, **kwargs)

    method = "logits" if name == "CausalLM" else "forward"
    is_class = isinstance(part, type)
    own = (
        type(name, (part,), {method: counted(getattr(part, method))}) if is_class else counted(part)
    )
    model = build(family, **{name: own})
    expected = plainly(model, PROMPTS[0], 5)
    plain_calls = calls.pop(name)
    assert generate(model, PROMPTS[:1], 5) == [expected]
    assert calls[name] == plain_calls


@pytest.mark.parametrize("family", SETTINGS)
def test_a_pretend_gpu_writes_the_same(family):
    model = build(family)
    run = partial(generate, model, PROMPTS, 4, strategy=Sampling(top_p=0.9, seed=0), banned=[3])
    expected = run()
    with PretendGPU():
        model.to(GPU)
        assert run() == expected


def test_a_model_writes_under_autocast():
    for model, source in [(build(llama), None), (Transformer(9, 12, 1, 8, 2, 8), [[3, 4]] * 3)]:
        with torch.autocast("cpu"):
            written = generate(model, PROMPTS, 3, source=source and torch.tensor(source))
        assert list(map(len, written)) == [3, 3, 3]


@pytest.mark.parametrize("p", [1e-9, 0.3, 0.9, 0.999, 1.0])
@pytest.mark.parametrize("k", [None, 5])
def test_top_p_loses_nothing_by_sorting_only_the_likely(p, k):
    for spread in (0.01, 1, 4, 30):
        logits = spread * torch.randn(2, 500)
        probs = temperature_softmax(logits, 0.8)
        expected = top_p(top_k(probs, k) if k else probs, p)
        torch.testing.assert_close(Sampling(0.8, k, p).probabilities(logits), expected)


def test_weights_at_an_odd_byte_or_transposed_are_laid_out_again():
    layer, weight, bias = nn.Linear(3, 2), torch.randn(3, 2).T, torch.randn(2)
    odd = torch.frombuffer(bytearray(b"!" + bias.numpy().tobytes()), dtype=bias.dtype, offset=1)
    fill(layer, {"weight": weight, "bias": odd})
    assert torch.equal(layer.weight, weight) and torch.equal(layer.bias, bias)
    assert layer.weight.is_contiguous() and layer.bias.data_ptr() % 4 == 0
