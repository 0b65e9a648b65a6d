"""The smallest language model: which letter follows which, counted and then learned."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def counts_to_chances(counts: Tensor, extra: float) -> Tensor:
    """Add `extra` to every count, then make each row sum to 1.

    counts: (rows, columns). Returns the same shape.
    """
    padded = counts + extra
    return padded / padded.sum(dim=1, keepdim=True)


def chances_along_words(table: Tensor, words: Tensor) -> Tensor:
    """The chance of each letter, given the letter before it.

    table[a, b] is the chance that b follows a.
    words: (batch, length) of ids. Returns (batch, length - 1).
    """
    return table[words[:, :-1], words[:, 1:]]


def likeness_of_rows(a: Tensor, b: Tensor) -> Tensor:
    """The cosine of every row of a with every row of b.

    a: (m, features). b: (n, features). Returns (m, n).
    No row is all zeros.
    """
    a_lengths = a.square().sum(dim=1, keepdim=True).sqrt()  # (m, 1)
    b_lengths = b.square().sum(dim=1, keepdim=True).sqrt()  # (n, 1)
    return (a / a_lengths) @ (b / b_lengths).T


class LetterPairModel(nn.Module):
    """Look a letter's vector up, and score each next letter from it."""

    def __init__(self, n_letters: int, width: int) -> None:
        """Make two layers, and keep them as `vectors` and `scores`."""
        super().__init__()
        self.vectors = nn.Embedding(n_letters, width)
        self.scores = nn.Linear(width, n_letters)

    def forward(self, ids: Tensor) -> Tensor:
        """ids has any shape. Returns logits, (..., n_letters)."""
        return self.scores(self.vectors(ids))


def fit_letter_pairs(
    model: nn.Module,
    first: Tensor,
    second: Tensor,
    steps: int,
    rate: float,
) -> list[float]:
    """Take `steps` steps of gradient descent, each on all the pairs.

    first and second: (pairs,) of ids. The model reads first, and
    should predict second. Returns the loss that each step began
    with, as plain numbers.
    """
    losses = []
    for _ in range(steps):
        loss = F.cross_entropy(model(first), second)
        model.zero_grad()
        loss.backward()
        with torch.no_grad():
            for parameter in model.parameters():
                if parameter.grad is not None:
                    parameter.sub_(rate * parameter.grad)
        losses.append(loss.item())
    return losses
