"""Reading GPT-2's one wide projection as the three that MultiHeadAttention has."""

from torch import Tensor


def split_qkv(fused: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Turn GPT-2's matrix into the weights of three nn.Linear layers.

    fused: (d_model, 3 * d_model).
    x @ fused holds queries, keys and values side by side.
    Returns the weights of q_proj, k_proj and v_proj, each
    (d_model, d_model).
    """
    q, k, v = fused.chunk(3, dim=1)  # each (inputs, outputs)
    return q.T, k.T, v.T
