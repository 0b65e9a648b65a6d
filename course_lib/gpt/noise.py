"""The randomness of training: which windows come next, and which features drop out."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from typing import Any

import torch
from torch import Tensor, nn

from course_lib.gpt.parts import Code
from course_lib.gpt.seeds import seed_for


def shuffled_batches(
    ids: Tensor, length: int, batch: int, seed: int, text_windows: Code
) -> Iterator[tuple[Tensor, Tensor]]:
    """Inputs and targets without end. Each pass cuts the text at a new offset and shuffles it."""
    waiting = ids.new_empty(0, 2, length)
    for number in count():
        generator = torch.Generator().manual_seed(seed_for(seed, "pass", number))
        offset = int(torch.randint(length, (), generator=generator, device="cpu"))
        windows = torch.stack(list(text_windows(ids, length, offset)), dim=1)
        order = torch.randperm(len(windows), generator=generator, device="cpu")
        waiting = torch.cat([waiting, windows[order.to(ids.device)]])
        while len(waiting) >= batch:
            yield waiting[:batch, 0].contiguous(), waiting[:batch, 1].contiguous()
            waiting = waiting[batch:]


@contextmanager
def dropping_out(model: Any, rate: float, generator: torch.Generator) -> Iterator[None]:
    """Inside, the embedding and every sublayer have dropout while the model is in training mode.

    Hooks fit any learner's block, and a generator of their own leaves torch's as it was.
    """

    def drop(module: nn.Module, _inputs: object, output: Tensor) -> Tensor:
        if not module.training:
            return output
        draws = torch.rand(output.shape, generator=generator, device=output.device)
        return output * draws.ge_(rate).div_(1 - rate)

    sublayers = [part for block in model.stack.layers for part in (block.self_attn, block.ffn)]
    with ExitStack() as hooks:
        for module in [model.embedding, *sublayers] if rate else []:
            hooks.enter_context(module.register_forward_hook(drop))
        yield
