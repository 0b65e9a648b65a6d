"""Positions that are learned like tokens, as in BERT, GPT-2 and Whisper's decoder."""

from torch import Tensor, nn


class LearnedEmbedding(nn.Module):
    """A learned vector for each token, and one for each position."""

    def __init__(
        self,
        vocab_size: int,
        d_model: int,
        max_length: int,
    ) -> None:
        """Make two nn.Embedding tables, tokens and positions."""
        super().__init__()
        self.tokens = nn.Embedding(vocab_size, d_model)
        self.positions = nn.Embedding(max_length, d_model)

    def forward(self, ids: Tensor, positions: Tensor) -> Tensor:
        """ids: (batch, seq), positions: the same or (1, seq).

        Returns (batch, seq, d_model).
        """
        return self.tokens(ids) + self.positions(positions)
