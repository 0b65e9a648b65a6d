"""The loop that trains a language model."""

from collections.abc import Callable, Iterable

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from course_lib.training.clipping import clip_gradients


def training_loop(
    model: nn.Module,
    optimizer: torch.optim.Optimizer,
    batches: Iterable[tuple[Tensor, Tensor]],
    rates: list[float],
    max_norm: float,
    report: Callable[[float], None],
) -> None:
    """Take one step for each rate, each on the next batch.

    batches gives one (inputs, targets) for each rate, both of shape
    (batch, length). model(inputs) gives (batch, length, vocab).
    After each update, call report with that batch's mean loss as a
    plain number. report may leave the model in eval mode.
    """
    for rate, (inputs, targets) in zip(rates, batches, strict=True):
        model.train()
        for group in optimizer.param_groups:
            group["lr"] = rate
        logits = model(inputs).flatten(0, 1)  # (batch * length, vocab)
        loss = F.cross_entropy(logits, targets.flatten())
        optimizer.zero_grad()
        loss.backward()
        clip_gradients(list(model.parameters()), max_norm)
        optimizer.step()
        report(loss.item())
