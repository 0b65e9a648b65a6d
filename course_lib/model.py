"""The whole encoder-decoder: token ids in, logits out."""

import math

from torch import Tensor, nn

from course_lib.decoder import Decoder
from course_lib.encoder import Encoder
from course_lib.masks import decoder_mask, padding_mask
from course_lib.positions import sinusoidal_positions


class TokenEmbedding(nn.Module):
    """A token's learned vector, scaled, plus its position's fixed one."""

    positions: Tensor

    def __init__(
        self,
        vocab_size: int,
        d_model: int,
        max_length: int = 512,
    ) -> None:
        """Make tokens and positions.

        tokens is an nn.Embedding.
        positions is a buffer, (max_length, d_model).
        """
        super().__init__()
        self.tokens = nn.Embedding(vocab_size, d_model)
        table = sinusoidal_positions(max_length, d_model)
        self.register_buffer("positions", table)
        self.scale = math.sqrt(d_model)

    def forward(self, ids: Tensor) -> Tensor:
        """ids: (batch, seq). Returns (batch, seq, d_model)."""
        scaled = self.tokens(ids) * self.scale
        return scaled + self.positions[: ids.shape[1]]


class Transformer(nn.Module):
    """Read a source, and score every next token of a target."""

    def __init__(
        self,
        source_vocab: int,
        target_vocab: int,
        n_layers: int,
        d_model: int,
        n_heads: int,
        d_ff: int,
        dropout: float = 0.0,
        norm_first: bool = True,
        pad_id: int = 0,
    ) -> None:
        """Make the five parts.

        They are source_embedding, target_embedding, encoder, decoder and
        an nn.Linear, output.
        """
        super().__init__()
        self.pad_id = pad_id
        self.source_embedding = TokenEmbedding(source_vocab, d_model)
        self.target_embedding = TokenEmbedding(target_vocab, d_model)
        settings = (n_layers, d_model, n_heads, d_ff, dropout, norm_first)
        self.encoder = Encoder(*settings)
        self.decoder = Decoder(*settings)
        self.output = nn.Linear(d_model, target_vocab)

    def encode(self, source: Tensor) -> Tensor:
        """source: (batch, source) of ids.

        Returns the memory, (batch, source, d_model).
        """
        mask = padding_mask(source, self.pad_id)  # (batch, 1, 1, source)
        return self.encoder(self.source_embedding(source), mask)

    def decode(
        self,
        target: Tensor,
        memory: Tensor,
        source: Tensor,
    ) -> Tensor:
        """target: (batch, target) of ids.

        Returns logits, (batch, target, target_vocab).
        source is needed only to tell which rows of memory are padding.
        """
        self_mask = decoder_mask(target, self.pad_id)
        memory_mask = padding_mask(source, self.pad_id)
        x = self.target_embedding(target)  # (batch, target, d_model)
        hidden = self.decoder(x, memory, self_mask, memory_mask)
        return self.output(hidden)

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        """Encode, then decode.

        Returns logits, (batch, target, target_vocab).
        """
        return self.decode(target, self.encode(source), source)
