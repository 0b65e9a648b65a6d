"""What no lesson does in its short run: the larger presets' paths, resuming, and a T4."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch

from course_lib import training
from course_lib.data import make_corpus
from course_lib.inference import device_of

TINY = training.Size(1, 1, 16, 2, 16)
CORPUS = make_corpus((a + b * n, a.upper()) for a in "abcd" for b in "efg" for n in (1, 2))


def losses(size, recipe, **options):
    model = training.new_model(CORPUS, size)
    return training.train(model, CORPUS, recipe, progress=False, **options).losses, model


@pytest.mark.parametrize("name", ["lesson", "standard"])
def test_a_preset_trains_and_resumes_as_on_the_cpu(pretend_gpu, tmp_path, name):
    preset, saved = training.PRESETS[name], tmp_path / "run.pt"
    size = replace(TINY, neighbours=preset.size.neighbours)
    recipe = replace(preset.recipe, steps=3, mixed_precision=False)
    there, model = losses(size, recipe, checkpoint=saved)
    assert device_of(model) == pretend_gpu
    assert there == pytest.approx(losses(size, recipe, device="cpu")[0], rel=1e-3)
    assert losses(size, replace(recipe, steps=5), checkpoint=saved)[0][:3] == there
    loaded, vocabularies = training.load_checkpoint(saved)
    assert device_of(loaded) == pretend_gpu
    assert len(training.predict(loaded, vocabularies, ["ae", "bff"])) == 2
    assert training.evaluate(loaded, CORPUS, CORPUS.train[:2], training.beam_decode)


@pytest.mark.parametrize(("generation", "is_used"), [(7, False), (8, True)], ids=["T4", "A100"])
def test_a_card_that_only_emulates_bfloat16_does_not_use_it(monkeypatch, generation, is_used):
    card = SimpleNamespace(major=generation)
    monkeypatch.setattr(torch.version, "cuda", "12.8")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 0)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda _: card)
    assert training.has_native_bfloat16(torch.device("cuda")) == is_used


def test_a_gpu_without_bfloat16_trains_in_float32(pretend_gpu):
    model, seen = training.new_model(CORPUS, TINY), set()
    model.encoder.register_forward_hook(lambda _, __, output: seen.add(output.dtype))
    run = training.Run(model, CORPUS, training.Recipe(steps=2))
    run.train(progress=False)
    assert seen == {run.dtype} == {torch.float32}
