"""A language model: one stack that reads its own past and scores the next token."""

import torch
from torch import Tensor, nn

from course_lib.masks import causal_mask


def positions_and_mask(real: Tensor) -> tuple[Tensor, Tensor]:
    """Number the real tokens, and let each see the real ones up to it.

    real: boolean (batch, seq), False at padding, which may
    stand on either side.
    Returns positions (batch, seq), counting real tokens from 0 and with 0
    at padding, and a boolean mask (batch, 1, seq, seq). Every query may
    see itself, even one that is padding.
    """
    seq = real.shape[1]
    positions = (real.cumsum(dim=1) - 1) * real
    real_past = causal_mask(seq, real.device) & real[:, None, None, :]
    itself = torch.eye(seq, dtype=torch.bool, device=real.device)
    return positions, real_past | itself


class CausalLM(nn.Module):
    """Embed, run a causal stack, and score with the token table."""

    def __init__(self, embedding: nn.Module, stack: nn.Module) -> None:
        """Keep the two modules as embedding and stack.

        The model has no other parameters.
        """
        super().__init__()
        self.embedding = embedding
        self.stack = stack

    def hidden(
        self,
        ids: Tensor,
        positions: Tensor,
        mask: Tensor | None,
    ) -> Tensor:
        """ids and positions: (batch, seq).

        Returns the stack's output, (batch, seq, d_model).
        """
        return self.stack(self.embedding(ids, positions), mask)

    def logits(self, hidden: Tensor) -> Tensor:
        """hidden: (..., d_model).

        Returns (..., vocab): dot products with every token's vector.
        """
        table = self.embedding.get_parameter("tokens.weight")
        return hidden @ table.T  # the table is (vocab, d_model)

    def forward(self, ids: Tensor, real: Tensor | None = None) -> Tensor:
        """ids: (batch, seq). Returns logits, (batch, seq, vocab).

        real: (batch, seq), False at padding.
        None means that there is no padding.
        """
        if real is None:
            real = torch.ones_like(ids)
        positions, mask = positions_and_mask(real.bool())
        return self.logits(self.hidden(ids, positions, mask))
