"""Putting the same known weights into the learner's module and into the reference."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

from autograder.spec.faults import TrialFault

Shapes = Mapping[str, tuple[int, ...]]


def parameter_shapes(module: nn.Module) -> Shapes:
    return {name: tuple(parameter.shape) for name, parameter in module.named_parameters()}


@cache
def known_shapes(reference: Any) -> dict[str, Shapes]:
    """The shapes that a reference has been seen to have, by the text of its arguments."""
    return {}


def reference_shapes(reference: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Shapes:
    """The shapes of `reference(*args, **kwargs)`. Building it is slow, so they are kept."""
    is_plain = all(isinstance(value, int | float | None) for value in (*args, *kwargs.values()))
    known, text = (known_shapes(reference), repr((args, kwargs))) if is_plain else ({}, "")
    if text not in known:
        # Forked, so that an answer sees the same random state whether or not this was known.
        with torch.random.fork_rng(devices=[]):
            known[text] = parameter_shapes(reference(*args, **kwargs))
    return known[text]


def inject(module: nn.Module, shapes: Shapes, generator: torch.Generator) -> None:
    """Fill each named parameter. Gains and biases land far from one and zero."""
    owners: dict[int, str] = {}
    registered = dict(module.named_parameters(remove_duplicate=False))
    for name, shape in shapes.items():
        parameter: Tensor | None = registered.get(name)
        if parameter is None or not parameter.requires_grad:
            parameter = _find(module, name)  # slower, but it says what is wrong
        if owners.setdefault(id(parameter), name) != name:
            first, second = _diverging_prefixes(owners[id(parameter)], name)
            raise TrialFault("shared_submodule", f"`{first}` and `{second}` are the same object.")
        if parameter.shape != shape:
            message = f"`{name}` has shape {tuple(parameter.shape)}. It should be {shape}."
            raise TrialFault("wrong_parameter_shape", message)
        if len(shape) > 1:
            mean, spread = 0.0, shape[-1] ** -0.5
        else:
            mean, spread = (1.2, 0.4) if name.endswith("weight") else (0.0, 0.5)
        parameter.data = torch.normal(mean, spread, shape, generator=generator)


def _diverging_prefixes(first: str, second: str) -> tuple[str, str]:
    """`layers.0.ffn.weight` and `layers.1.ffn.weight` give `layers.0` and `layers.1`."""
    left, right = first.split("."), second.split(".")
    while len(left) > 1 and len(right) > 1 and left[-1] == right[-1]:
        left, right = left[:-1], right[:-1]
    return ".".join(left), ".".join(right)


def _find(module: nn.Module, name: str) -> Tensor:
    found: Any = module
    parts = name.split(".")
    for depth, part in enumerate(parts, start=1):
        owner, path = found, ".".join(parts[:depth])
        found = getattr(owner, part, None)
        if found is None:
            raise TrialFault("misnamed_submodule", _missing(owner, path))
        if isinstance(found, list | tuple):
            message = f"`{path}` is a plain {type(found).__name__}, so torch cannot see inside it."
            raise TrialFault("plain_list", message)
    if not isinstance(found, nn.Parameter) or not found.requires_grad:
        raise TrialFault("not_a_parameter", f"`{name}` is not a trainable parameter.")
    return found


def _missing(owner: Any, path: str) -> str:
    names = []
    if isinstance(owner, nn.Module):
        members = [*owner.named_children(), *owner.named_parameters(recurse=False)]
        names = [f"`{name}`" for name, _ in members]
    has = f" In that place it has {', '.join(names)}." if names else ""
    return f"Your module has no `{path}`.{has}"
