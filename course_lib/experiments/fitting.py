"""The small training loop behind the toy experiments."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from course_lib.errors import Stopped
from course_lib.training.hardware import best_device


@contextmanager
def seeded(seed: int = 0) -> Iterator[None]:
    """The same random numbers every time, with the caller's own left as they were."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


def fit(
    model: nn.Module,
    batch_loss: Callable[[torch.device], Tensor],
    steps: int,
    rate: Callable[[int], float],
    betas: tuple[float, float] = (0.9, 0.999),
) -> list[float]:
    """Train with Adam at `rate(step)`, and return each step's loss.

    The model trains on the best device, which `batch_loss` is told. It ends frozen on the CPU.
    """
    device = best_device()
    model.to(device)
    optimizer = torch.optim.Adam(model.parameters(), betas=betas, fused=True)
    losses: list[float] = []
    try:
        with torch.enable_grad():
            for step in range(steps):
                optimizer.param_groups[0]["lr"] = rate(step)
                optimizer.zero_grad()
                loss = batch_loss(device)
                loss.backward()
                optimizer.step()
                losses.append(loss.item())
    except KeyboardInterrupt:
        raise Stopped(
            f"Stopped after {len(losses)} of {steps} steps. Run this cell again to start\n"
            "afresh: the cells below may need its result."
        ) from None
    model.requires_grad_(False).eval().cpu()
    return losses
