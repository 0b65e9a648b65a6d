"""The toy course's model answers."""

from torch import Tensor, nn


def row_mean(x: Tensor) -> Tensor:
    """The mean over the last axis, which is kept with size 1."""
    total = x.sum(dim=-1, keepdim=True)
    return total / x.shape[-1]


def centre(x: Tensor) -> Tensor:
    """Each row less its mean."""
    return x - row_mean(x)


class Gate(nn.Module):
    """Centres its input, and multiplies it by the sigmoid of the linear layer `opening`."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.opening = nn.Linear(width, width)

    def forward(self, x: Tensor) -> Tensor:
        centred = centre(x)
        return centred * self.opening(centred).sigmoid()
