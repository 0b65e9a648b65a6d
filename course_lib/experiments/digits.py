"""Toy tasks on rows of digits, which a block or two can learn in seconds."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from course_lib.errors import InputError
from course_lib.experiments.fitting import fit, seeded
from course_lib.experiments.scale import sized
from course_lib.positions import sinusoidal_positions

DIGITS, LENGTH, D_MODEL, BATCH = 10, 8, 32, 64
START, END = DIGITS, DIGITS + 1

Stack = Callable[..., nn.Module]


def as_row(digits: list[int]) -> Tensor:
    """Typed digits as a batch of one, (1, 8)."""
    is_list = isinstance(digits, list | tuple) and len(digits) == LENGTH
    if not is_list or any(digit not in range(DIGITS) for digit in digits):
        raise InputError("Give a list of eight digits from 0 to 9, like [3, 1, 4, 1, 5, 9, 2, 6].")
    return torch.tensor([digits]).long()


def _random_rows(count: int) -> Tensor:
    return torch.randint(DIGITS, (count, LENGTH))


def _fit(model: nn.Module, batch_loss: Callable[[torch.device], Tensor], steps: int) -> list[float]:
    def rate(step: int) -> float:
        return 0.01 * min(1, 2 * (1 - step / steps))

    return fit(model, batch_loss, steps, rate, betas=(0.9, 0.98))


class Reverser(nn.Module):
    """A digit table, a one-block encoder with one head, and a score for each digit."""

    table: Tensor

    def __init__(self, encoder: Stack, table: Tensor) -> None:
        super().__init__()
        self.register_buffer("table", table.float())
        self.digits = nn.Embedding(DIGITS, D_MODEL)
        self.encoder = encoder(1, D_MODEL, 1, 2 * D_MODEL)
        self.output = nn.Linear(D_MODEL, DIGITS)

    def forward(self, rows: Tensor) -> Tensor:
        return self.output(self.encoder(self.digits(rows) + self.table))


@dataclass(frozen=True)
class Run:
    """A trained model, its training losses, and how it did on new rows."""

    model: nn.Module
    losses: list[float]
    accuracy: float  # the share of digits that are right
    example: tuple[str, str]  # one new row, and the model's answer to it

    def __repr__(self) -> str:
        return (
            f"loss {self.losses[-1]:.3f}, {self.accuracy:.0%} right on new rows, "
            f"{self.example[0]} -> {self.example[1]}"
        )


def _scored(
    model: nn.Module, losses: list[float], rows: Tensor, answers: Tensor, right: Tensor
) -> Run:
    question, answer = ("".join("0123456789^."[i] for i in each[0]) for each in (rows, answers))
    return Run(model, losses, (answers == right).float().mean().item(), (question, answer))


def learn_to_reverse(
    encoder: Stack, positions: Callable[[int, int], Tensor] | None, seed: int = 0
) -> Run:
    """Train an encoder to write eight digits backwards, with a position table or with none."""
    table = positions(LENGTH, D_MODEL) if positions else torch.zeros(LENGTH, D_MODEL)

    def batch_loss(device: torch.device) -> Tensor:
        rows = _random_rows(BATCH).to(device)
        return F.cross_entropy(model(rows).mT, rows.flip(1))

    with seeded(seed):
        new_rows = _random_rows(1000)
        model = Reverser(encoder, table)
        losses = _fit(model, batch_loss, sized(400, 10))
    return _scored(model, losses, new_rows, model(new_rows).argmax(-1), new_rows.flip(1))


class Sorter(nn.Module):
    """A decoder whose memory is simply the vectors of the digits that it has to sort."""

    table: Tensor

    def __init__(self, decoder: Stack, mask: Callable[[int], Tensor] | None) -> None:
        super().__init__()
        self.mask = mask
        self.register_buffer("table", sinusoidal_positions(LENGTH + 1, D_MODEL))
        self.source_digits = nn.Embedding(DIGITS, D_MODEL)
        self.target_digits = nn.Embedding(END + 1, D_MODEL)
        self.decoder = decoder(2, D_MODEL, 2, 2 * D_MODEL)
        self.output = nn.Linear(D_MODEL, END + 1)

    def forward(self, rows: Tensor, written: Tensor) -> Tensor:
        length = written.shape[1]
        x = self.target_digits(written) + self.table[:length]
        mask = self.mask(length).to(x.device) if self.mask else None
        return self.output(self.decoder(x, self.source_digits(rows), mask))


def learn_to_sort(
    decoder: Stack, causal_mask: Callable[[int], Tensor] | None, seed: int = 0
) -> Run:
    """Train a decoder on whole sorted rows. Then make it write new ones, a digit at a time."""

    def batch_loss(device: torch.device) -> Tensor:
        rows = _random_rows(BATCH).to(device)
        in_order = rows.sort().values
        logits = model(rows, F.pad(in_order, (1, 0), value=START))
        return F.cross_entropy(logits.mT, F.pad(in_order, (0, 1), value=END))

    with seeded(seed):
        new_rows = _random_rows(sized(500, 20))
        model = Sorter(decoder, causal_mask)
        losses = _fit(model, batch_loss, sized(400, 5))
    written = torch.full_like(new_rows[:, :1], START)
    for _ in range(LENGTH):
        written = torch.cat([written, model(new_rows, written)[:, -1:].argmax(-1)], dim=1)
    return _scored(model, losses, new_rows, written[:, 1:], new_rows.sort().values)
