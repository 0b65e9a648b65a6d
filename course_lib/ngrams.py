"""An embedding that tells each token what stands beside it, which attention is slow to learn."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from course_lib.model import TokenEmbedding

# Each n-gram, as offsets from the token: four neighbours alone, two pairs and a triple.
NGRAMS = ((-2,), (-1,), (1,), (2,), (-1, 0), (0, 1), (-1, 0, 1))
REACH = 2
MOST_ROWS = 2039  # for one kind of n-gram; a prime, so that those which share a row are unlike
FARTHEST_END = 31


class NgramEmbedding(TokenEmbedding):
    """Adds learned vectors for the n-grams around a token, and for its distance from the end.

    It looks ahead, so it is for a source only. Padding is id 0.
    """

    def __init__(self, vocab_size: int, d_model: int) -> None:
        super().__init__(vocab_size, d_model)
        self.rows = [min(vocab_size ** len(offsets), MOST_ROWS) for offsets in NGRAMS]
        self.ngrams = nn.EmbeddingBag(FARTHEST_END + 1 + sum(self.rows), d_model, mode="sum")
        nn.init.zeros_(self.ngrams.weight)  # an n-gram that training never meets adds nothing

    def forward(self, ids: Tensor) -> Tensor:
        """ids: (batch, seq). Returns (batch, seq, d_model)."""
        return super().forward(ids) + self.added(self.rows_for(ids))

    def added(self, rows: Tensor) -> Tensor:
        """rows: (..., kinds). Returns the scaled sum of their vectors, (..., d_model)."""
        vectors = self.ngrams(rows.flatten(0, -2)).unflatten(0, rows.shape[:-1])
        return vectors * (2 * self.scale)

    def rows_for(self, ids: Tensor) -> Tensor:
        """Each token's rows of the table, (batch, seq, kinds)."""
        seq, vocab_size = ids.shape[1], self.tokens.num_embeddings
        to_end = (ids != 0).sum(dim=1, keepdim=True) - torch.arange(seq, device=ids.device)
        found, first_row = [to_end.clamp(0, FARTHEST_END)], FARTHEST_END + 1
        padded = F.pad(ids, (REACH, REACH))
        for offsets, rows in zip(NGRAMS, self.rows, strict=True):
            code = torch.zeros_like(ids)
            for offset in offsets:
                code = code * vocab_size + padded.narrow(1, REACH + offset, seq)
            found.append(first_row + code % rows)
            first_row += rows
        return torch.stack(found, dim=-1)
