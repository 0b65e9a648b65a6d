"""The choice of device. No test here needs a GPU."""

from itertools import islice

import pytest
import torch

from course_lib.training import Parts, Recipe, Size, hardware, new_model, train
from course_lib.training.loop import shuffled_batches

CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def untried(monkeypatch):
    monkeypatch.delenv(hardware.DEVICE_VARIABLE, raising=False)
    hardware._tried.cache_clear()
    yield
    hardware._tried.cache_clear()


@pytest.mark.skipif(torch.cuda.is_available(), reason="this GPU works")
def test_a_gpu_that_is_listed_but_cannot_compute_gives_the_cpu(monkeypatch, capsys):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert hardware.choose_device() == hardware.best_device() == CPU
    said = capsys.readouterr().out
    assert said.count("'cuda' does not work") == 1
    assert said.endswith("Running on the CPU.\n")


@pytest.mark.parametrize(("setting", "works"), [(" CPU ", True), ("meta", False), ("tpu!", False)])
def test_one_setting_forces_a_device(monkeypatch, capsys, setting, works):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setenv(hardware.DEVICE_VARIABLE, setting)
    assert hardware.best_device() == CPU
    assert (capsys.readouterr().out == "") == works


def test_training_on_the_cpu_seeds_no_gpu(corpus, monkeypatch):
    seeded = []
    monkeypatch.setattr(torch.cuda, "manual_seed_all", seeded.append)
    train(new_model(corpus, Size(1, 1, 8, 2, 8)), corpus, Recipe(1), device="cpu", progress=False)
    assert not seeded
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(5)
    assert seeded == [5]


def test_seeds_give_different_batches(corpus):
    def batches(seed):
        drawn = shuffled_batches(corpus, Recipe(1, batch_tokens=64, seed=seed), Parts())
        return {frozenset(rows.tolist()) for rows in islice(drawn, 200)}

    assert batches(0) == batches(0)
    assert len(batches(0) & batches(1)) < 5
