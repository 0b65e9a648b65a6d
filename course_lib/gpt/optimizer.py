"""Muon for the matrices in the blocks and AdamW for the rest, behind one optimiser's methods."""

from typing import Any

import torch
from torch import nn

from course_lib.gpt.parts import Code, Parts
from course_lib.gpt.recipe import Recipe
from course_lib.training.muon import Muon

BETAS = (0.8, 0.99)


class AdamW(torch.optim.Optimizer):
    """Keeps each parameter's averages, and hands the arithmetic to `adamw_update`."""

    def __init__(self, groups: Any, lr: float, weight_decay: float, adamw_update: Code) -> None:
        super().__init__(groups, {"lr": lr, "weight_decay": weight_decay, "betas": BETAS})
        self.adamw_update = adamw_update

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            settings = group["lr"], group["betas"], group["weight_decay"]
            for weight in group["params"]:
                state = self.state[weight]
                if not state:
                    state.update(step=0, m=torch.zeros_like(weight), v=torch.zeros_like(weight))
                state["step"] += 1
                new, (state["m"], state["v"]) = self.adamw_update(
                    weight, weight.grad, (state["m"], state["v"]), state["step"], *settings
                )
                weight.copy_(new)


class MuonAndAdamW:
    """Both follow one learning rate. The norms' gains do not decay."""

    def __init__(self, model: nn.Module, recipe: Recipe, parts: Parts) -> None:
        table = model.get_parameter("embedding.tokens.weight")
        gains = [p for p in model.parameters() if p.ndim == 1]
        matrices: list[torch.Tensor] = [
            p for p in model.parameters() if p.ndim == 2 and p is not table
        ]
        groups = [{"params": [table]}, {"params": gains, "weight_decay": 0.0}]
        self.optimizers = (
            Muon(matrices, recipe.rate, recipe.decay, orthogonalize=parts.orthogonalize),
            AdamW(groups, recipe.rate, recipe.decay, parts.adamw_update),
        )

    @property
    def param_groups(self) -> list[dict[str, Any]]:
        return [group for optimizer in self.optimizers for group in optimizer.param_groups]

    def zero_grad(self, set_to_none: bool = True) -> None:
        for optimizer in self.optimizers:
            optimizer.zero_grad(set_to_none)

    def step(self) -> None:
        for optimizer in self.optimizers:
            optimizer.step()

    def state_dict(self) -> list[dict[str, Any]]:
        return [optimizer.state_dict() for optimizer in self.optimizers]

    def load_state_dict(self, states: list[dict[str, Any]]) -> None:
        for optimizer, state in zip(self.optimizers, states, strict=True):
            optimizer.load_state_dict(state)
