"""Rotary positions for blocks that know nothing about them."""

from collections.abc import Callable

from torch import Tensor, nn

from course_lib.multi_head import merge_heads, split_heads


class RotaryEmbedding(nn.Module):
    """Looks up tokens, and keeps their positions for the attention layers to turn by.

    A block passes only x and a mask to its attention, so positions have to travel around it.
    """

    positions: Tensor

    def __init__(
        self, vocab_size: int, d_model: int, d_head: int, base: float, rotate: Callable[..., Tensor]
    ) -> None:
        super().__init__()
        self.tokens = nn.Embedding(vocab_size, d_model)
        self.d_head = d_head
        self.base = base
        self.rotate = rotate

    def forward(self, ids: Tensor, positions: Tensor) -> Tensor:
        """ids and positions: (batch, seq). Returns (batch, seq, d_model), with nothing added."""
        self.positions = positions.expand_as(ids)
        return self.tokens(ids)

    def turn(self, projected: Tensor) -> Tensor:
        """Rotate each head of (batch, seq, width) by the positions of the latest call."""
        heads = split_heads(projected, projected.shape[-1] // self.d_head)
        return merge_heads(self.rotate(heads, self.positions, self.base))


class Turned(nn.Module):
    """A query or key projection whose output is rotated."""

    def __init__(self, linear: nn.Module, turn: Callable[[Tensor], Tensor]) -> None:
        super().__init__()
        self.linear = linear
        self.turn = turn

    def forward(self, x: Tensor) -> Tensor:
        """x: (batch, seq, d_model). Returns (batch, seq, width)."""
        return self.turn(self.linear(x))
