"""Measurements for lesson 02."""

import math
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from course_lib.dot_product import attention
from course_lib.errors import InputError
from course_lib.experiments.fitting import fit, seeded
from course_lib.multi_head import split_heads

LENGTH, WORD_WIDTH = 8, 8
D_MODEL = WORD_WIDTH + LENGTH

Layer = Callable[[int, int], nn.Module]


def with_positions(words: Tensor) -> Tensor:
    """(batch, 8, 8) to (batch, 8, 16): each word's vector, then a marker of its position."""
    markers = 3 * torch.eye(LENGTH, device=words.device)
    return torch.cat([words, markers.expand(len(words), -1, -1)], dim=-1)


@dataclass(frozen=True)
class Reader:
    """A layer that was trained to fetch both neighbours of each token, and how that went."""

    layer: nn.Module
    losses: list[float]


def train_on_neighbours(layer_class: Layer, n_heads: int, seed: int = 0) -> Reader:
    """The words are fresh random vectors at every step, so there is nothing to memorise."""

    if not isinstance(n_heads, int) or n_heads < 1 or D_MODEL % n_heads:
        raise InputError(f"The heads share {D_MODEL} features, so use 1, 2, 4, 8 or 16 of them.")

    def batch_loss(device: torch.device) -> Tensor:
        words = torch.randn(32, LENGTH, WORD_WIDTH).to(device)
        neighbours = torch.cat([words.roll(1, dims=1), words.roll(-1, dims=1)], dim=-1)
        return F.mse_loss(layer(with_positions(words)), neighbours)

    with seeded(seed):
        layer = layer_class(D_MODEL, n_heads)
        return Reader(layer, fit(layer, batch_loss, 200, lambda _: 0.02))


def encode(words: list[str]) -> Tensor:
    """Eight words as a batch of one, (1, 8, 16). Each different word gets a random vector."""
    if len(words) != LENGTH:
        raise InputError(f"The layer was trained on {LENGTH} words at a time, not {len(words)}.")
    with seeded():
        table = torch.linalg.qr(torch.randn(LENGTH, WORD_WIDTH)).Q * math.sqrt(WORD_WIDTH)
    return with_positions(table[[words.index(word) for word in words]][None])


def neighbours_found(reader: Reader, words: list[str]) -> list[tuple[str, str]]:
    """For each word, the words that make up a quarter or more of each half of its output."""
    x = encode(words)
    vectors = {word: x[0, words.index(word), :WORD_WIDTH] for word in words}

    def named(half: Tensor) -> str:
        # The word vectors are orthogonal, so a dot product gives each one's share of a blend.
        found = [word for word, vector in vectors.items() if half @ vector / WORD_WIDTH > 0.25]
        return "+".join(found) or "?"

    halves = reader.layer(x)[0].unflatten(-1, (2, WORD_WIDTH))
    return [(named(left), named(right)) for left, right in halves]


def neighbour_table(readers: dict[str, Reader], words: list[str]) -> str:
    """What each layer reports to the left and right of each word, as a table."""
    columns = [["word", *words]]
    for name, reader in readers.items():
        halves = zip(*neighbours_found(reader, words), strict=True)
        for side, half in zip(("left", "right"), halves, strict=True):
            columns.append([f"{name}: {side}", *half])
    padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
    return "\n".join("   ".join(row).rstrip() for row in zip(*padded, strict=True))


def seconds_by_part(layer_class: Layer, lengths: list[int]) -> dict[str, list[float]]:
    """The best of five runs of each part of a layer that is 512 wide, with one head."""
    with seeded():
        layer: Any = layer_class(512, 1)
        inputs = [torch.randn(1, length, 512) for length in lengths]

    def project(x: Tensor) -> None:
        for projection in (layer.q_proj, layer.k_proj, layer.v_proj, layer.out_proj):
            projection(x)

    def attend(x: Tensor) -> None:
        attention(*[split_heads(x, 1)] * 3)

    with torch.no_grad():
        return {
            name: [min(timeit.repeat(partial(part, x), number=1, repeat=5)) for x in inputs]
            for name, part in (("projections", project), ("scores and averaging", attend))
        }
