"""Several attentions side by side, each on its own slice of the features."""

from torch import Tensor, nn

from course_lib.dot_product import attention


def split_heads(x: Tensor, n_heads: int) -> Tensor:
    """Give each head its own run of adjacent features.

    x: (batch, seq, d_model). Returns (batch, heads, seq, d_head).
    """
    batch, seq, d_model = x.shape
    d_head = d_model // n_heads
    return x.reshape(batch, seq, n_heads, d_head).transpose(1, 2)


def merge_heads(x: Tensor) -> Tensor:
    """Undo split_heads: lay each token's heads side by side.

    x: (batch, heads, seq, d_head). Returns (batch, seq, d_model).
    """
    batch, n_heads, seq, d_head = x.shape
    return x.transpose(1, 2).reshape(batch, seq, n_heads * d_head)


class MultiHeadAttention(nn.Module):
    """Project, attend in each head, merge, and project again."""

    def __init__(self, d_model: int, n_heads: int) -> None:
        """Make four nn.Linears: q_proj, k_proj, v_proj, out_proj."""
        super().__init__()
        self.n_heads = n_heads
        self.q_proj = nn.Linear(d_model, d_model)
        self.k_proj = nn.Linear(d_model, d_model)
        self.v_proj = nn.Linear(d_model, d_model)
        self.out_proj = nn.Linear(d_model, d_model)

    def forward(
        self,
        x: Tensor,
        memory: Tensor | None = None,
        mask: Tensor | None = None,
    ) -> Tensor:
        """Let x read the memory, or itself if there is no memory.

        Queries come from x. Keys and values come from what is read.
        x: (batch, queries, d_model), memory: (batch, keys, d_model).
        mask: broadcasts to (batch, heads, queries, keys).
        Returns (batch, queries, d_model).
        """
        source = x if memory is None else memory
        # q is (batch, heads, queries, d_head), and so is heads.
        # k and v are (batch, heads, keys, d_head).
        q = split_heads(self.q_proj(x), self.n_heads)
        k = split_heads(self.k_proj(source), self.n_heads)
        v = split_heads(self.v_proj(source), self.n_heads)
        heads, _ = attention(q, k, v, mask)
        return self.out_proj(merge_heads(heads))
