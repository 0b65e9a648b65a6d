"""Judging a block's dropout by what each of its branches adds, with the others silenced."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from autograder.spec.trial import Trial

RATE = 0.4
# What is added with no branch, in eval mode; and by each branch, in eval mode and in training.
Added = tuple[Tensor, Sequence[Tensor], Sequence[Tensor]]
Run = Callable[..., Tensor]  # given whether to train, and inputs: what the block adds


def _one_at_a_time(run: Run, layers: list[Any], inputs: list[Tensor]) -> Added:
    """By the weights of each branch's last layer, which works however a block is written."""
    originals = [(layer.weight.data, layer.bias.data) for layer in layers]

    def added_by(active: nn.Module | None, training: bool) -> Tensor:
        for layer, weights in zip(layers, originals, strict=True):
            layer.weight.data, layer.bias.data = (each * (layer is active) for each in weights)
        return run(training, *inputs)

    whole, thinned = ([added_by(layer, training) for layer in layers] for training in (False, True))
    return added_by(None, False), whole, thinned


def _side_by_side(run: Run, layers: list[Any], inputs: list[Tensor]) -> Added:
    """In two calls, with a copy of the batch for each branch. It needs the usual layout."""
    copies = len(layers) + 1
    repeated = [each.repeat(copies, 1, 1) for each in inputs]
    voices = torch.eye(copies, device=inputs[0].device).repeat_interleave(len(inputs[0]), dim=1)

    def silence(voice: Tensor, _layer: nn.Module, _inputs: Any, output: Tensor) -> Tensor:
        return output * voice[:, None, None] if output.shape == repeated[0].shape else output

    with ExitStack() as hooks:
        for layer, voice in zip(layers, voices[1:], strict=True):
            hooks.enter_context(layer.register_forward_hook(partial(silence, voice)))
        whole, thinned = (run(training, *repeated).chunk(copies) for training in (False, True))
    return whole[0], whole[1:], thinned[1:]


def _is_present(added: Tensor) -> Tensor:
    return added.abs() > 1e-5


def _properties(name: str, whole: Tensor, thinned: Tensor) -> dict[str, bool]:
    """Whether each holds, by the words for when it does not."""
    present, kept = _is_present(whole), _is_present(thinned)
    scaled_up = torch.allclose(thinned, whole / (1 - RATE) * kept, atol=1e-4, rtol=1e-3)
    share = float(present.float().mean())
    singly = bool((kept.any(dim=-1) & ~kept.all(dim=-1)).any())
    return {
        f"With the other sublayers silenced, {name} adds nothing to the output.": share > 0,
        f"In eval mode, some of what {name} adds is dropped.": share > 0.9,
        f"In training, single numbers of what {name} adds should be dropped at random.": singly,
        f"In training, {name} is not scaled as by one dropout at the given rate.": scaled_up,
    }


def judge_branches(
    trial: Trial, block: Any, last_layers: Sequence[str], inputs: list[Tensor], where: str
) -> bool:
    """Record whether each number that a branch adds is gone or scaled up in training.

    Returns whether the input gets through intact, without which nothing is judged.
    """
    layers = [block.get_submodule(path) for path in last_layers]
    names = [f"`{path.partition('.')[0]}`{where}" for path in last_layers]

    @torch.no_grad()
    def run(training: bool, *given: Tensor) -> Tensor:
        added: Tensor = trial.call(block.train(training), *given) - given[0]
        return added

    # The quick way can clear a block. Only the sure way may fault one.
    for silencing in (_side_by_side, _one_at_a_time):
        nothing, wholes, thinneds = silencing(run, layers, inputs)
        has_skip_path = not _is_present(nothing).any()
        branches = list(map(_properties, names, wholes, thinneds))
        if has_skip_path and all(all(properties.values()) for properties in branches):
            break
    for properties in branches:
        is_sound = has_skip_path  # each property counts only if those before it hold
        for if_broken, holds in properties.items():
            trial.same(if_broken, holds or not is_sound, True)
            is_sound &= holds
    return has_skip_path
