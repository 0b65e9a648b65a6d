"""Attention in which several query heads share one head of keys and values."""

from collections.abc import Callable

from torch import Tensor, nn

from course_lib.multi_head import merge_heads, split_heads


class GroupedQueryAttention(nn.Module):
    """Multi-head attention with fewer key and value heads.

    Adjacent query heads share one.
    """

    def __init__(
        self,
        d_model: int,
        n_heads: int,
        n_kv_heads: int,
        attend: Callable[..., Tensor],
    ) -> None:
        """Make four nn.Linear layers with no bias.

        They are q_proj, k_proj, v_proj and out_proj.
        attend(q, k, v, mask) takes n_heads of each, and returns
        attention's output alone.
        """
        super().__init__()
        self.n_heads = n_heads
        self.n_kv_heads = n_kv_heads
        self.attend = attend
        d_kv = d_model // n_heads * n_kv_heads
        self.q_proj = nn.Linear(d_model, d_model, bias=False)
        self.k_proj = nn.Linear(d_model, d_kv, bias=False)
        self.v_proj = nn.Linear(d_model, d_kv, bias=False)
        self.out_proj = nn.Linear(d_model, d_model, bias=False)

    def forward(
        self,
        x: Tensor,
        memory: Tensor | None = None,
        mask: Tensor | None = None,
    ) -> Tensor:
        """As in MultiHeadAttention: x is (batch, queries, d_model), and
        so is the result.
        """
        source = x if memory is None else memory
        group = self.n_heads // self.n_kv_heads
        q = split_heads(self.q_proj(x), self.n_heads)
        k = split_heads(self.k_proj(source), self.n_kv_heads)
        v = split_heads(self.v_proj(source), self.n_kv_heads)
        # From (batch, kv_heads, keys, d_head) to (batch, heads, ...).
        k = k.repeat_interleave(group, dim=1)
        v = v.repeat_interleave(group, dim=1)
        return self.out_proj(merge_heads(self.attend(q, k, v, mask)))
