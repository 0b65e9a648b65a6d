"""The decoder: blocks that read their own past and the encoder's memory."""

from torch import Tensor, nn

from course_lib.feed_forward import FeedForward
from course_lib.multi_head import MultiHeadAttention
from course_lib.normalization import LayerNorm, post_ln, pre_ln


class DecoderBlock(nn.Module):
    """Three residual steps: self-attention, cross-attention, then ffn."""

    def __init__(
        self,
        d_model: int,
        n_heads: int,
        d_ff: int,
        dropout: float = 0.0,
        norm_first: bool = True,
    ) -> None:
        """Make self_attn, cross_attn, ffn, norm1, norm2 and norm3.

        The norms are numbered in their order of use.
        """
        super().__init__()
        self.self_attn = MultiHeadAttention(d_model, n_heads)
        self.cross_attn = MultiHeadAttention(d_model, n_heads)
        self.ffn = FeedForward(d_model, d_ff)
        self.norm1 = LayerNorm(d_model)
        self.norm2 = LayerNorm(d_model)
        self.norm3 = LayerNorm(d_model)
        self.dropout = nn.Dropout(dropout)
        self.norm_first = norm_first

    def forward(
        self,
        x: Tensor,
        memory: Tensor,
        self_mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
    ) -> Tensor:
        """x: (batch, target, d_model), memory: (batch, source, d_model).

        The caller passes the causal mask as self_mask.
        Dropout acts on each sublayer's output. Returns x's shape.
        """

        def attend(h: Tensor) -> Tensor:
            return self.dropout(self.self_attn(h, mask=self_mask))

        def read_memory(h: Tensor) -> Tensor:
            return self.dropout(self.cross_attn(h, memory, memory_mask))

        def feed_forward(h: Tensor) -> Tensor:
            return self.dropout(self.ffn(h))

        step = pre_ln if self.norm_first else post_ln
        x = step(x, attend, self.norm1)
        x = step(x, read_memory, self.norm2)
        return step(x, feed_forward, self.norm3)


class Decoder(nn.Module):
    """A stack of independent decoder blocks that read one memory."""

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
        blocks = [DecoderBlock(*settings) for _ in range(n_layers)]
        self.layers = nn.ModuleList(blocks)
        self.final_norm: nn.Module = nn.Identity()
        if norm_first:
            self.final_norm = LayerNorm(d_model)

    def forward(
        self,
        x: Tensor,
        memory: Tensor,
        self_mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
    ) -> Tensor:
        """x: (batch, target, d_model), memory: (batch, source, d_model).

        Returns x's shape.
        """
        for layer in self.layers:
            x = layer(x, memory, self_mask, memory_mask)
        return self.final_norm(x)
