"""The seed and the size of the lessons' experiments. sweep.py varies the seed and the machine."""

import os

import pytest
import torch

from course_lib import pretrained
from course_lib.experiments.fitting import seeded


@pytest.fixture(scope="session")
def seed():
    """CLAIMS_SEED, or else 0, which is the lessons' own."""
    return int(os.environ.get("CLAIMS_SEED", "0"))


@pytest.fixture(scope="module", autouse=True)
def full_size():
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("TRANSFORMER_COURSE_QUICK", raising=False)
        yield


@pytest.fixture(autouse=True)
def seeded_torch(seed):
    with seeded(seed):
        yield


@pytest.fixture(scope="session")
def published():
    """Loads a model and its tokenizer, or skips if they are neither cached nor reachable."""

    def load(name):
        model, tokenizer = pretrained.try_load(name)
        return (model, tokenizer) if model else pytest.skip(f"{name} cannot be fetched")

    return load


@pytest.fixture(scope="session")
def multiplications():
    """Counts those in a call's matrix products. Claims about time are tested by counting."""
    from torch.utils.flop_counter import FlopCounterMode

    def count(function, *arguments):
        with torch.no_grad(), FlopCounterMode(display=False) as counter:
            function(*arguments)
        return counter.get_total_flops() // 2

    return count
