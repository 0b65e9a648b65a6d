"""Measurements on untrained blocks and stacks."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

import torch
from torch import Tensor, nn

from course_lib.experiments.fitting import seeded
from course_lib.inference import evaluating


def trace_shapes(module: nn.Module, *inputs: Tensor) -> None:
    """Run a module, and print the shapes into and out of each layer that has weights."""

    def report(name: str, _layer: nn.Module, given: tuple[Tensor, ...], result: Tensor) -> None:
        before = tuple(given[0].shape) if given else "?"
        print(f"{name:<20} {before!s:>12} -> {tuple(result.shape)}")

    with evaluating(module), ExitStack() as hooks:
        for name, layer in module.named_modules():
            if hasattr(layer, "weight"):
                hooks.enter_context(layer.register_forward_hook(partial(report, name)))
        report("the whole block", module, inputs, module(*inputs))


def stream_sizes(
    encoder: Callable[..., nn.Module], norm_first: bool, seed: int = 0
) -> tuple[list[float], float]:
    """The root mean square of the stream before and after each of 24 blocks, and of the output."""
    with seeded(seed):
        stack = encoder(24, 64, 4, 256, 0.0, norm_first)
        streams = [torch.randn(8, 12, 64)]
    with evaluating(stack):
        for layer in stack.get_submodule("layers").children():
            streams.append(layer(streams[-1]))
        *sizes, output = (x.square().mean().sqrt().item() for x in [*streams, stack(streams[0])])
    return sizes, output


def influence(function: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
    """The size of the gradient of each output token with respect to each input token.

    x: (1, seq, d_model). Returns (outputs, seq).
    """
    jacobian = torch.autograd.functional.jacobian(lambda x: function(x)[0], x)
    return jacobian.square().sum(dim=(1, 2, 4)).sqrt()
