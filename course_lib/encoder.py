"""The encoder: blocks of self-attention and feed-forward, stacked."""

from torch import Tensor, nn

from course_lib.feed_forward import FeedForward
from course_lib.multi_head import MultiHeadAttention
from course_lib.normalization import LayerNorm, post_ln, pre_ln


class EncoderBlock(nn.Module):
    """Self-attention, then feed-forward, each inside a residual step."""

    def __init__(
        self,
        d_model: int,
        n_heads: int,
        d_ff: int,
        dropout: float = 0.0,
        norm_first: bool = True,
    ) -> None:
        """Make self_attn, ffn, norm1 and norm2.

        norm_first chooses Pre-LN over Post-LN.
        """
        super().__init__()
        self.self_attn = MultiHeadAttention(d_model, n_heads)
        self.ffn = FeedForward(d_model, d_ff)
        self.norm1 = LayerNorm(d_model)
        self.norm2 = LayerNorm(d_model)
        self.dropout = nn.Dropout(dropout)
        self.norm_first = norm_first

    def forward(self, x: Tensor, mask: Tensor | None = None) -> Tensor:
        """x: (batch, seq, d_model). Returns the same shape.

        Dropout acts on each sublayer's output, before the add.
        """

        def attend(h: Tensor) -> Tensor:
            return self.dropout(self.self_attn(h, mask=mask))

        def feed_forward(h: Tensor) -> Tensor:
            return self.dropout(self.ffn(h))

        step = pre_ln if self.norm_first else post_ln
        x = step(x, attend, self.norm1)
        return step(x, feed_forward, self.norm2)


class Encoder(nn.Module):
    """A stack of independent encoder blocks."""

    def __init__(
        self,
        n_layers: int,
        d_model: int,
        n_heads: int,
        d_ff: int,
        dropout: float = 0.0,
        norm_first: bool = True,
    ) -> None:
        """Keep the blocks in layers.

        Only a Pre-LN stack ends in a LayerNorm, final_norm.
        """
        super().__init__()
        settings = (d_model, n_heads, d_ff, dropout, norm_first)
        blocks = [EncoderBlock(*settings) for _ in range(n_layers)]
        self.layers = nn.ModuleList(blocks)
        self.final_norm: nn.Module = nn.Identity()
        if norm_first:
            self.final_norm = LayerNorm(d_model)

    def forward(self, x: Tensor, mask: Tensor | None = None) -> Tensor:
        """x: (batch, seq, d_model). Returns the same shape."""
        for layer in self.layers:
            x = layer(x, mask)
        return self.final_norm(x)
