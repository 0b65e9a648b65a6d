"""An embedding that tells each token what stands beside it, which attention is slow to learn."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from course_lib.model import TokenEmbedding

REACH = 3
OFFSETS = [offset for offset in range(-REACH, REACH + 1) if offset]
MOST_ROWS = 1024  # for one offset; in a larger vocabulary, tokens share rows
FARTHEST_END = 31


class NeighbourEmbedding(TokenEmbedding):
    """Adds a learned vector for each token within reach, and one for the distance from the end.

    It looks ahead, so it is for a source only. Padding is id 0.
    """

    def __init__(self, vocab_size: int, d_model: int) -> None:
        super().__init__(vocab_size, d_model)
        self.rows = min(vocab_size, MOST_ROWS)
        all_rows = len(OFFSETS) * self.rows + FARTHEST_END + 1
        self.neighbours = nn.EmbeddingBag(all_rows, d_model, mode="sum")
        nn.init.normal_(self.neighbours.weight, std=0.2 / self.scale)

    def forward(self, ids: Tensor) -> Tensor:
        """ids: (batch, seq). Returns (batch, seq, d_model)."""
        return super().forward(ids) + self.added(self.rows_for(ids))

    def added(self, rows: Tensor) -> Tensor:
        """rows: (..., offsets + 1). Returns the scaled sum of their vectors, (..., d_model)."""
        return self.neighbours(rows.flatten(0, -2)).unflatten(0, rows.shape[:-1]) * self.scale

    def rows_for(self, ids: Tensor) -> Tensor:
        """Each token's rows of the table, (batch, seq, offsets + 1)."""
        seq, padded = ids.shape[1], F.pad(ids % self.rows, (REACH, REACH))
        found = [padded.narrow(1, REACH + offset, seq) for offset in OFFSETS]
        to_end = (ids != 0).sum(dim=1, keepdim=True) - torch.arange(seq, device=ids.device)
        found.append(to_end.clamp(0, FARTHEST_END))
        return torch.stack([rows + n * self.rows for n, rows in enumerate(found)], dim=-1)
