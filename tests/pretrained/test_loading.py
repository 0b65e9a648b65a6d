"""Local folders, a learner's own classes, and what load refuses."""

import json
import os
import shutil
import subprocess
import sys
import threading
from dataclasses import fields
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import torch
import torch.nn.functional as F
from huggingface_hub import constants
from safetensors.torch import load_file, save_file
from torch import nn

import course_lib
from autograder.exercises import CURRICULUM
from course_lib.decoding import generate
from course_lib.pretrained import Unavailable, UnsupportedModel, load
from course_lib.pretrained.parts import Parts
from tests.answers import right_answers

FAMILIES = ["gpt2", "distilbert", "llama", "whisper"]


def both_logits(tiny, family, seed=0, **own):
    theirs, folder = tiny[family]
    generator = torch.Generator().manual_seed(seed)
    ids = torch.randint(1, 31, (3, 7), generator=generator)
    ours = load(folder, **own)
    if family != "whisper":
        return ours(ids), theirs(ids).logits
    features = torch.randn(3, 5, 8, generator=generator)
    return ours(features, ids), theirs(features, decoder_input_ids=ids).logits


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("family", FAMILIES)
def test_a_folder_saved_by_transformers_gives_its_logits(tiny, family, seed):
    torch.testing.assert_close(*both_logits(tiny, family, seed), atol=1e-4, rtol=0)


def test_llama_matches_across_several_tiles(tiny):
    theirs, folder = tiny["llama"]
    ids = torch.randint(31, (2, 300), generator=torch.Generator().manual_seed(0))
    real = torch.arange(300) >= torch.tensor([[0], [140]])
    ours = load(str(folder))(ids, real)
    torch.testing.assert_close(ours[0], theirs(ids[:1]).logits[0], atol=1e-4, rtol=0)
    torch.testing.assert_close(ours[1, 140:], theirs(ids[1:, 140:]).logits[0], atol=1e-4, rtol=0)


class OwnNorm(nn.Module):
    """Keeps its epsilon as a constant tensor, under a name of its own."""

    def __init__(self, d_model, eps=1e-5):
        super().__init__()
        self.bias = nn.Parameter(torch.zeros(d_model))
        self.weight = nn.Parameter(torch.ones(d_model))
        self.register_buffer("tiny", torch.tensor(eps))

    def forward(self, x):
        return F.layer_norm(x, x.shape[-1:], self.weight, self.bias, float(self.tiny))


class OwnFeedForward(nn.Module):
    """Registers its layers twice, and has no attribute called activation."""

    def __init__(self, d_model, d_ff, activation=F.relu):
        super().__init__()
        self.up, self.down = nn.Linear(d_model, d_ff), nn.Linear(d_ff, d_model)
        self.both = nn.ModuleList([self.up, self.down])
        self.bend = activation

    def forward(self, x):
        return self.both[1](self.bend(self.both[0](x)))


class OwnBlock(nn.Module):
    calls = 0

    def __init__(self, d_model, n_heads, d_ff, dropout=0.0, norm_first=True):
        super().__init__()
        self.norm2, self.norm1 = OwnNorm(d_model), OwnNorm(d_model)
        self.ffn = OwnFeedForward(d_model, d_ff)
        self.self_attn = course_lib.MultiHeadAttention(d_model, n_heads)
        self.pre = norm_first

    def forward(self, x, mask=None):
        OwnBlock.calls += 1
        if self.pre:
            h = self.norm1(x)
            x = x + self.self_attn(h, h, mask)
            return x + self.ffn(self.norm2(x))
        x = self.norm1(x + self.self_attn(x, None, mask))
        return self.norm2(x + self.ffn(x))


@pytest.mark.parametrize("family", FAMILIES)
def test_a_learners_block_does_the_work(tiny, family):
    OwnBlock.calls = 0
    torch.testing.assert_close(*both_logits(tiny, family, EncoderBlock=OwnBlock), atol=1e-4, rtol=0)
    assert OwnBlock.calls == 2


class BlockThatKeepsItsPartsTwice(course_lib.EncoderBlock):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        attend, self.norms = self.self_attn, [self.norm1, self.norm2]
        self.attend = lambda h, mask: attend(h, None, mask)
        self.chain = nn.Sequential(self.ffn, self.dropout)

    def forward(self, x, mask=None):
        step = course_lib.pre_ln if self.norm_first else course_lib.post_ln
        return step(
            step(x, lambda h: self.attend(h, mask), self.norms[0]), self.chain, self.norms[1]
        )


@pytest.mark.parametrize("family", FAMILIES)
def test_parts_are_replaced_in_lists_closures_and_containers(tiny, family):
    own = {"EncoderBlock": BlockThatKeepsItsPartsTwice}
    torch.testing.assert_close(*both_logits(tiny, family, **own), atol=1e-4, rtol=0)
    if family in ("gpt2", "llama"):
        model, prompts = load(tiny[family][1], **own), [[1, 2, 3], [4]]
        assert generate(model, prompts, 4) == generate(load(tiny[family][1]), prompts, 4)


@pytest.mark.parametrize("variant", range(3))
@pytest.mark.parametrize("family", FAMILIES)
def test_answers_that_pass_their_checks_run_the_models(tiny, family, variant):
    exercises = [CURRICULUM.find(field.name) for field in fields(Parts)]
    own = {e.id: e.define(right_answers(e)[variant]) for e in exercises}
    torch.testing.assert_close(*both_logits(tiny, family, **own), atol=1e-4, rtol=0)
    if family == "llama":
        model, prompts = load(tiny[family][1], **own), [[1, 2, 3], [4]]
        assert generate(model, prompts, 4) == generate(load(tiny[family][1]), prompts, 4)


def test_a_smaller_part_reaches_every_place(tiny):
    model = load(tiny["whisper"][1], LayerNorm=OwnNorm)
    norms = [module for name, module in model.named_modules() if "norm" in name]
    assert len(norms) == 2 * 2 + 3 * 3 + 2
    assert all(isinstance(norm, OwnNorm) for norm in norms)


def test_a_wrong_part_changes_the_logits(tiny):
    ours, theirs = both_logits(tiny, "llama", rotate=lambda x, positions, base: x)
    assert (ours - theirs).abs().max() > 0.01


def test_loading_draws_no_random_numbers(tiny):
    before = torch.get_rng_state()
    for family in FAMILIES:
        load(tiny[family][1])
    assert torch.equal(torch.get_rng_state(), before)


def test_training_a_loaded_model_leaves_its_file_alone(tiny):
    folder = tiny["gpt2"][1]
    before = (folder / "model.safetensors").read_bytes()
    model, ids = load(folder), torch.tensor([[1, 2, 3]])
    loss = model(ids).square().mean()
    loss.backward()
    torch.optim.SGD(model.parameters(), lr=0.01).step()
    assert model(ids).square().mean() < loss
    assert (folder / "model.safetensors").read_bytes() == before


@pytest.mark.parametrize("family", ["gpt2", "distilbert"])
def test_a_text_past_the_position_table_is_refused(tiny, family):
    with pytest.raises(ValueError, match="at most 9 tokens, and the text has 10"):
        load(tiny[family][1])(torch.ones(1, 10, dtype=torch.long))


def test_a_mistyped_part_lists_the_real_ones(tiny):
    with pytest.raises(TypeError, match=r"no part called Block.*EncoderBlock"):
        load(tiny["gpt2"][1], Block=OwnBlock)


@pytest.mark.parametrize(
    ("family", "change", "message"),
    [
        ("gpt2", {"model_type": "t5"}, "is a t5 model"),
        ("gpt2", {"activation_function": "mish"}, "activation 'mish'"),
        ("gpt2", {"scale_attn_by_inverse_layer_idx": True}, "scale_attn_by_inverse_layer_idx"),
        ("gpt2", {"n_layer": 3}, "no weights for stack.layers.2"),
        ("gpt2", {"n_layer": 1}, "no place for the file's stack.layers.1"),
        ("gpt2", {"n_inner": 21}, r"\(21, 12\) in the model and \(20, 12\) in the file"),
        ("llama", {"tie_word_embeddings": False}, "tie_word_embeddings"),
        ("llama", {"rope_parameters": {"rope_type": "llama3"}}, "rope_type"),
        ("llama", {"rope_parameters": None, "rope_scaling": {"factor": 2}}, "rope_scaling"),
        ("whisper", {"scale_embedding": True}, "scale_embedding"),
    ],
)
def test_what_would_give_wrong_logits_is_refused(tiny, tmp_path, family, change, message):
    folder = shutil.copytree(tiny[family][1], tmp_path / "copy")
    config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    (folder / "config.json").write_text(json.dumps(config | change), encoding="utf-8-sig")
    with pytest.raises(UnsupportedModel, match=message):
        load(folder)


def test_half_precision_files_load_as_float32(tiny, tmp_path):
    folder = shutil.copytree(tiny["gpt2"][1], tmp_path / "copy")
    halves = {name: t.half() for name, t in load_file(folder / "model.safetensors").items()}
    save_file(halves, folder / "model.safetensors")
    assert {parameter.dtype for parameter in load(folder).parameters()} == {torch.float32}


def test_missing_and_damaged_files_are_named(tiny, tmp_path):
    with pytest.raises(Unavailable, match="no folder"):
        load(tmp_path / "absent")
    with pytest.raises(Unavailable, match="neither a folder nor"):
        load(str(tmp_path / "absent"))
    with pytest.raises(Unavailable, match=r"has no config\.json"):
        load(tmp_path)
    (tmp_path / "config.json").write_text("{", encoding="utf-8")
    with pytest.raises(UnsupportedModel, match="not a JSON object"):
        load(tmp_path)
    shutil.copy(tiny["gpt2"][1] / "config.json", tmp_path)
    with pytest.raises(Unavailable, match=r"has no model\.safetensors"):
        load(tmp_path)
    (tmp_path / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(Unavailable, match="damaged"):
        load(tmp_path)


@pytest.mark.parametrize(
    ("status", "message"),
    [(404, "spelling"), (429, "too many"), (503, "busy or down"), (None, "Connect to the")],
)
def test_a_hub_that_refuses_or_hangs_up_is_asked_once(monkeypatch, status, message):
    asked = []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            if status:
                self.send_error(status)

    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/{{repo_id}}/{{filename}}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address)
        try:
            with pytest.raises(Unavailable, match=message):
                load("placeholder/model")
        finally:
            server.shutdown()
    assert asked == ["/placeholder/model/config.json"]


def test_offline_a_lesson_says_so_without_a_traceback(tmp_path):
    code = (
        "import sys; from course_lib.pretrained import DISTILGPT2, try_load;"
        "assert try_load(DISTILGPT2) == (None, None); assert 'transformers' not in sys.modules"
    )
    env = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    run = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert "Connect to the internet" in run.stdout
    assert "exercises" in run.stdout


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
@pytest.mark.parametrize("family", ["gpt2", "distilbert", "llama"])
def test_a_gpu_gives_the_same_logits(tiny, family):
    model, ids = load(tiny[family][1]), torch.tensor([[1, 2, 3]])
    expected = model(ids)
    torch.testing.assert_close(model.cuda()(ids.cuda()).cpu(), expected, atol=1e-3, rtol=0)
