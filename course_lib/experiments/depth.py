"""Measurements for lesson 03: what happens to signals and to training in deep stacks."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from course_lib.errors import InputError
from course_lib.experiments.fitting import fit, seeded
from course_lib.experiments.scale import sized
from course_lib.feed_forward import FeedForward
from course_lib.multi_head import MultiHeadAttention
from course_lib.normalization import LayerNorm

D_MODEL, SYMBOLS, LENGTH = 32, 16, 8
DEPTH, BLOCKS, WARM_UP_STEPS = 32, 12, 60

NormClass = Callable[[int], nn.Module]


@dataclass(frozen=True)
class Wiring:
    """How a stack joins its sublayers: `step(x, sublayer, norm)`, and perhaps a norm at the end."""

    step: Callable[..., Tensor]
    norm_class: NormClass = LayerNorm
    final_norm: bool = False


class Stack(nn.Module):
    def __init__(self, wiring: Wiring, sublayers: list[nn.Module]) -> None:
        super().__init__()
        self.step = wiring.step
        self.sublayers = nn.ModuleList(sublayers)
        self.norms = nn.ModuleList(wiring.norm_class(D_MODEL) for _ in sublayers)
        self.final_norm = wiring.norm_class(D_MODEL) if wiring.final_norm else nn.Identity()

    def states(self, x: Tensor) -> list[Tensor]:
        """The input, and what each step makes of it."""
        states = [x]
        for sublayer, norm in zip(self.sublayers, self.norms, strict=True):
            states.append(self.step(states[-1], sublayer, norm))
        return states

    def forward(self, x: Tensor) -> Tensor:
        return self.final_norm(self.states(x)[-1])


def _size(tensor: Tensor) -> float:
    return tensor.detach().double().square().mean().sqrt().item()


def _untrained(wiring: Wiring, weight_scale: float) -> Stack:
    """Feed-forward sublayers with no biases, and torch's first weights times `weight_scale`."""
    sublayers: list[nn.Module] = [FeedForward(D_MODEL, D_MODEL) for _ in range(DEPTH)]
    for parameter in nn.ModuleList(sublayers).parameters():
        parameter.data *= weight_scale if parameter.ndim > 1 else 0
    return Stack(wiring, sublayers)


def input_kept(wiring: Wiring, weight_scale: float, seed: int = 0) -> list[float]:
    """The mean cosine between a token and its input, at each depth of an untrained stack."""
    with seeded(seed), torch.no_grad():
        states = _untrained(wiring, weight_scale).states(torch.randn(8, LENGTH, D_MODEL))
    return [F.cosine_similarity(state, states[0], dim=-1).mean().item() for state in states]


def sizes_by_depth(
    wiring: Wiring, weight_scale: float, seed: int = 0
) -> tuple[list[float], list[float]]:
    """The root mean square of the tokens and of their gradients, through an untrained stack."""
    with seeded(seed), torch.enable_grad():
        stack = _untrained(wiring, weight_scale)
        states = stack.states(torch.randn(8, LENGTH, D_MODEL, requires_grad=True))
        output = stack.final_norm(states[-1])
        gradients = torch.autograd.grad((output * torch.randn_like(output)).sum(), states)
    return [*map(_size, states)], [*map(_size, gradients)]


def among_other_tokens(norm_class: NormClass, shifts: list[float]) -> dict[str, list[float]]:
    """One fixed token's first feature after each kind of norm, as its batch mates are shifted."""
    with seeded():
        token, others = torch.randn(1, 1, D_MODEL), torch.randn(7, 1, D_MODEL)
    batches = [torch.cat([token, others + shift]) for shift in shifts]
    layer_norm, batch_norm = norm_class(D_MODEL), nn.BatchNorm1d(D_MODEL)
    return {
        "LayerNorm": [layer_norm(batch)[0, 0, 0].item() for batch in batches],
        "BatchNorm": [batch_norm(batch.mT)[0, 0, 0].item() for batch in batches],
    }


class Shifter(nn.Module):
    """Twelve blocks of attention and feed-forward, to name the symbol left of each position."""

    def __init__(self, wiring: Wiring) -> None:
        super().__init__()
        self.symbols = nn.Embedding(SYMBOLS, D_MODEL)
        self.positions = nn.Parameter(torch.randn(LENGTH, D_MODEL))
        sublayers: list[nn.Module] = []
        for _ in range(BLOCKS):
            sublayers += [MultiHeadAttention(D_MODEL, 2), FeedForward(D_MODEL, 2 * D_MODEL)]
        self.stack = Stack(wiring, sublayers)
        self.output = nn.Linear(D_MODEL, SYMBOLS)

    def forward(self, rows: Tensor) -> Tensor:
        return self.output(self.stack(self.symbols(rows) + self.positions))


def train_shifter(
    wiring: Wiring, rate: float, warm_up: bool = False, seed: int = 0
) -> tuple[Shifter, list[float]]:
    """The trained model, and its loss at each step."""
    if not 0 < rate <= 1:
        raise InputError(f"The learning rate must be above 0 and at most 1, not {rate}.")

    def batch_loss(device: torch.device) -> Tensor:
        rows = torch.randint(SYMBOLS, (16, LENGTH)).to(device)
        return F.cross_entropy(model(rows).mT, rows.roll(1, dims=1))

    def rate_at(step: int) -> float:
        return rate * min(1, (step + 1) / WARM_UP_STEPS) if warm_up else rate

    with seeded(seed):
        model = Shifter(wiring)
        return model, fit(model, batch_loss, sized(140, 5), rate_at)
