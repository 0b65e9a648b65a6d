"""Two ways to state a language model's loss."""

import math

from torch import Tensor


def perplexity_and_bits(
    losses: Tensor,
    targets: Tensor,
    token_bytes: Tensor,
) -> tuple[float, float]:
    """The perplexity and the bits per byte of a whole scored text.

    losses, in nats, and targets: (windows, length), one per token.
    token_bytes: (vocab,), the number of bytes that each id stands for.
    """
    nats = losses.float().sum().item()  # 16 bits could overflow
    n_bytes = token_bytes[targets].sum().item()
    return math.exp(nats / losses.numel()), nats / math.log(2) / n_bytes
