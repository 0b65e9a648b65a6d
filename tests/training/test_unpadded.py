"""The five-minute preset's parts: no work on padding, neighbours, and a size for each processor."""

import random
from dataclasses import replace
from itertools import islice

import pytest
import torch
import torch.nn.functional as F

from course_lib import LayerNorm, Transformer, shift_right
from course_lib.data import END_ID, PAD_ID, START_ID, pad
from course_lib.experiments.own_data import dates_file
from course_lib.speed.unpadded import without_padding
from course_lib.training import PRESETS, Parts, Recipe, Size, new_model, presets, train
from course_lib.training.__main__ import main
from course_lib.training.loop import shuffled_batches

SIZE = Size(2, 2, 16, 2, 24, neighbours=True)


def random_batch(seed, rows, longest):
    generator = random.Random(seed)

    def sequence(shortest):
        return generator.choices(range(3, 9), k=generator.randint(shortest, longest))

    sources = [sequence(1) for _ in range(rows)]
    return pad(sources), pad([[*sequence(0), END_ID] for _ in range(rows)])


def random_model(corpus, size=SIZE, transformer=Transformer):
    model, generator = new_model(corpus, size, transformer), torch.Generator().manual_seed(0)
    for parameter in model.parameters():
        parameter.data.normal_(std=0.2, generator=generator)
    return model


def logits_and_gradients(module, source, target):
    logits = module(source, shift_right(target, START_ID))
    loss = F.cross_entropy(logits.mT, target, ignore_index=PAD_ID)
    gradients = torch.autograd.grad(loss, list(module.parameters()), materialize_grads=True)
    return logits[target != PAD_ID], dict(zip(map(id, module.parameters()), gradients, strict=True))


@pytest.mark.parametrize("size", [SIZE, Size(1, 1, 12, 3, 8, norm_first=False)])
@pytest.mark.parametrize(("rows", "longest"), [(1, 1), (32, 1), (40, 9), (5, 70)])
def test_logits_and_gradients_are_the_models_own(corpus, size, rows, longest):
    model = random_model(corpus, size)
    fast = without_padding(model, END_ID, torch.float32)
    assert fast is not model
    for seed in range(3):
        batch = random_batch(seed, rows, longest)
        torch.testing.assert_close(*(logits_and_gradients(each, *batch) for each in (fast, model)))


def test_in_bfloat16_the_logits_are_close(corpus):
    model, batch = random_model(corpus), random_batch(0, 20, 9)
    with torch.autocast("cpu", torch.bfloat16):
        logits, gradients = logits_and_gradients(
            without_padding(model, END_ID, torch.bfloat16), *batch
        )
    expected = logits_and_gradients(model, *batch)
    torch.testing.assert_close((logits, gradients), expected, atol=0.03, rtol=0)


@pytest.mark.parametrize("kind", ["model", "part", "forward", "hook"])
def test_a_learners_own_code_is_never_passed_over(corpus, kind):
    model = new_model(corpus, SIZE, type("Mine", (Transformer,), {}))
    if kind != "model":
        model = new_model(corpus, SIZE)
    norm = model.encoder.final_norm
    if kind == "part":
        model.encoder.final_norm = type("Mine", (LayerNorm,), {})(SIZE.d_model)
    elif kind == "forward":
        norm.forward = norm.forward
    elif kind == "hook":
        norm.register_forward_hook(lambda _, __, output: 2 * output)
    assert without_padding(model, END_ID, torch.float32) is model
    assert len(train(model, corpus, Recipe(2, 64, unpadded=True), progress=False)) == 2


def test_a_neighbour_embedding_sees_three_tokens_each_way_and_not_the_padding(corpus):
    embed = random_model(corpus).source_embedding
    ids = [3, 4, 5, 6, 7, 8, 3, 4, 5]
    word, changed = embed(torch.tensor([ids, [*ids[:4], 3, *ids[5:]]]))
    assert (word != changed).any(dim=-1).tolist() == [False, *[True] * 7, False]
    torch.testing.assert_close(embed(torch.tensor([ids + [PAD_ID] * 4]))[0, :9], word)


@pytest.mark.parametrize("tokens", [1, 100, 10**6])
def test_an_epoch_has_each_row_once_in_even_batches(corpus, tokens):
    lengths, epoch = (corpus.training_ids[0] != PAD_ID).sum(dim=1), []
    batches = shuffled_batches(corpus, Recipe(1, tokens, unpadded=True), Parts())
    while sum(map(len, epoch)) < len(lengths):
        epoch += islice(batches, 1)
    assert sorted(torch.cat(epoch).tolist()) == list(range(len(lengths)))
    sizes = [int(lengths[rows].sum()) for rows in epoch]
    assert max(sizes) <= tokens + lengths.max()
    assert max(sizes) - min(sizes) <= 2 * lengths.max()


def test_only_a_cpu_without_bfloat16_takes_fewer_steps(monkeypatch):
    monkeypatch.setattr(presets, "has_native_bfloat16", lambda device: False)
    standard, cpu = PRESETS["standard"], torch.device("cpu")
    assert standard.on(cpu).recipe.steps < standard.recipe.steps
    assert standard.on(torch.device("cuda")) == standard
    assert PRESETS["lesson"].on(cpu) == PRESETS["lesson"]


@pytest.mark.parametrize("began", ["with bfloat16", "without", "in the first release"])
def test_the_command_keeps_a_run_as_it_began(began, monkeypatch, tmp_path, capsys):
    today = replace(PRESETS["standard"].with_steps(3), size=SIZE, float32_steps=2)
    first = replace(presets.FIRST_PRESETS["standard"].with_steps(4), size=Size(1, 1, 8, 2, 8))
    command = ["standard", "--data", str(dates_file(60)), "--checkpoint", str(tmp_path / "run.pt")]
    monkeypatch.setitem(presets.FIRST_PRESETS, "standard", first)
    monkeypatch.setenv("TRANSFORMER_COURSE_DEVICE", "cpu")
    steps, is_fast = {"with bfloat16": 3, "without": 2}.get(began, 4), began != "without"
    for preset, fast in [(first if steps == 4 else today, is_fast), (today, not is_fast)]:
        monkeypatch.setitem(PRESETS, "standard", preset)
        monkeypatch.setattr(presets, "has_native_bfloat16", lambda device, fast=fast: fast)
        main(command)
    assert f"has had all of its {steps} steps" in capsys.readouterr().out
