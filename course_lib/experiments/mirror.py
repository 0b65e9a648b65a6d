"""Lesson 16's task, in which six digits are followed by their mirror image, and its suspects."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from course_lib import suspects
from course_lib.experiments.scale import sized
from course_lib.inference import evaluating
from course_lib.suspects import Sublayer, Suspect, sublayer_with
from course_lib.training.hardware import best_device, own_random_numbers

VOCAB, HALF, WIDTH, BATCH = 10, 6, 32, 64
LENGTH = 2 * HALF - 1  # the last digit is only ever a target
# Nothing can predict the digits of the first half, after the one that is given.
LOWEST_LOSS = (HALF - 1) / LENGTH * math.log(VOCAB)
FAULTS = {
    "A": suspects.MASK_OFF_BY_ONE,
    "B": suspects.VARIANCE_OVER_THE_BATCH,
    "C": suspects.WEIGHTS_DETACHED,
}


@dataclass(frozen=True)
class Trained:
    """A model, on the CPU, and its loss at each step."""

    model: nn.Module
    losses: list[float]


def rows(count: int, seed: int = 0) -> Tensor:
    """Random rows of the task, (count, 12), on the CPU."""
    generator = torch.Generator().manual_seed(seed)
    half = torch.randint(VOCAB, (count, HALF), generator=generator, device="cpu")
    return torch.cat([half, half.flip(1)], dim=1)


def loss_on(model: nn.Module, batch: Tensor) -> Tensor:
    """The mean loss of predicting each digit of these rows from those before it."""
    return F.cross_entropy(model(batch[:, :-1]).flatten(0, 1), batch[:, 1:].flatten())


def train(make: Callable[[], nn.Module], seed: int = 0) -> Trained:
    """Make a model and train it on fresh rows, on the best device."""
    steps, losses = sized(200, 2), []
    with own_random_numbers(best_device()) as set_seed:
        set_seed(seed)
        model = make().to(best_device())
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    try:
        for batch in rows(steps * BATCH, seed + 1).to(best_device()).split(BATCH):
            loss = loss_on(model, batch)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
    except KeyboardInterrupt:
        print(f"This model stopped at step {len(losses)}. Run the cell again to start afresh.")
    optimizer.zero_grad()
    return Trained(model.cpu(), losses or [math.nan])


def train_on(sublayer: Sublayer, seed: int = 0) -> Trained:
    """Train the suspects' kind of model, around this sublayer."""
    return train(lambda: Suspect(sublayer, VOCAB, LENGTH, WIDTH), seed)


def train_suspects(seed: int = 0) -> dict[str, Trained]:
    """A healthy model and the three suspects, from the same weights and on the same rows."""
    faulty = {name: train_on(sublayer_with(fault), seed) for name, fault in FAULTS.items()}
    return {"healthy": train_on(sublayer_with(), seed), **faulty}


def train_fourth(seed: int = 0) -> Trained:
    """A model with only the fault that no property shows."""
    return train_on(sublayer_with(suspects.SCALED_BY_THE_WIDTH), seed)


def completed(model: nn.Module, halves: Tensor) -> Tensor:
    """First halves, (count, 6), with the six digits that the model writes after each."""
    with evaluating(model):
        for _ in range(HALF):
            halves = torch.cat([halves, model(halves)[:, -1:].argmax(dim=-1)], dim=1)
    return halves


def share_right(model: nn.Module, at_once: int, count: int = 64) -> float:
    """The share of new rows that the model completes with no slip, given `at_once` at a time."""
    truth = rows(sized(count, 2), seed=2**20)
    written = torch.cat([completed(model, each) for each in truth[:, :HALF].split(at_once)])
    return (written == truth).all(dim=1).float().mean().item()


def print_symptoms(trained: Mapping[str, Trained]) -> None:
    """Print each model's last loss, and how well it writes."""
    print(f"{'':20}{'rows completed correctly':>32}")
    print(f"{'model':10}{'last loss':>10}{'in a batch':>16}{'one at a time':>16}")
    for name, each in trained.items():
        shares = "".join(f"{share_right(each.model, at_once):>16.0%}" for at_once in (BATCH, 1))
        print(f"{name:10}{each.losses[-1]:>10.2f}{shares}")


def print_verdicts(test: Callable[..., Any], trained: Mapping[str, Trained]) -> None:
    """Print what a test says of each model."""
    for name, each in trained.items():
        verdict = test(each.model, VOCAB, LENGTH)
        is_names = isinstance(verdict, list | tuple | set)
        print(f"{name:10}{(', '.join(sorted(verdict)) or 'none') if is_names else bool(verdict)}")


def influence(model: nn.Module) -> Tensor:
    """How far each position's logits move when each token is changed, (position, token)."""
    row = rows(1)[:, :-1]
    others = (row + torch.eye(LENGTH, dtype=torch.long, device="cpu")) % VOCAB
    with evaluating(model):
        moved = torch.cat([model(other) - model(row) for other in others.split(1)])
    return moved.abs().amax(dim=-1).T


def gradient_sizes(model: nn.Module) -> dict[str, float]:
    """The length of each parameter's gradient on one batch."""
    names, parameters = zip(*model.named_parameters(), strict=True)
    loss = loss_on(model, rows(BATCH))
    gradients = torch.autograd.grad(loss, parameters, materialize_grads=True)
    return {name: each.norm().item() for name, each in zip(names, gradients, strict=True)}


def print_draft() -> None:
    """Print the sublayer with all four of its faults."""
    print(suspects.source_with(*suspects.IN_THE_DRAFT))
