"""Muon (Keller Jordan and others, 2024): momentum, made equally strong in every direction."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor


def orthogonalize(matrices: Tensor, steps: int) -> Tensor:
    """Move each matrix's singular values near one, by Newton-Schulz.

    matrices: (..., rows, columns). Returns the same shape.
    """
    size = torch.linalg.matrix_norm(matrices, keepdim=True)  # (..., 1, 1)
    x = matrices / (size + 1e-7)
    for _ in range(steps):
        gram = x @ x.transpose(-2, -1)  # (..., rows, rows)
        x = 3.4445 * x + (-4.7750 * gram + 2.0315 * (gram @ gram)) @ x
    return x


class Muon(torch.optim.Optimizer):
    """The update of torch.optim.Muon, for all the matrices of one shape at once.

    torch's takes one matrix at a time, and always in bfloat16, which most CPUs only emulate.
    """

    def __init__(
        self,
        matrices: list[Tensor],
        lr: float,
        weight_decay: float,
        momentum: float = 0.9,
        dtype: torch.dtype = torch.float32,
        orthogonalize: Callable[[Tensor, int], Tensor] = orthogonalize,
    ) -> None:
        shapes = dict.fromkeys(matrix.shape for matrix in matrices)
        groups = [{"params": [m for m in matrices if m.shape == shape]} for shape in shapes]
        super().__init__(groups, {"lr": lr, "weight_decay": weight_decay, "momentum": momentum})
        self.dtype = dtype
        self.orthogonalize = orthogonalize

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            self._update(group)

    def _update(self, group: dict[str, Any]) -> None:
        matrices, momentum = group["params"], group["momentum"]
        gradients = torch.stack([m.grad if m.grad is not None else 0 * m for m in matrices])
        state = self.state[matrices[0]]
        if not state:
            state["average"] = torch.zeros_like(gradients)
        state["average"].lerp_(gradients, 1 - momentum)
        ahead = gradients.lerp_(state["average"], momentum).to(self.dtype)  # Nesterov's momentum
        rows, columns = matrices[0].shape
        # The work grows with the square of the rows, so a tall matrix is laid on its side.
        if rows > columns:
            updates = self.orthogonalize(ahead.mT.contiguous(), 5).mT
        else:
            updates = self.orthogonalize(ahead, 5)
        rate = group["lr"] * max(1, rows / columns) ** 0.5
        for matrix, update in zip(matrices, updates.to(gradients.dtype), strict=True):
            if matrix.grad is not None:
                matrix.mul_(1 - group["lr"] * group["weight_decay"]).sub_(update, alpha=rate)
