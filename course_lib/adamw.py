"""AdamW, for one tensor and one step."""

from torch import Tensor


def adamw_update(
    weight: Tensor,
    gradient: Tensor,
    averages: tuple[Tensor, Tensor],
    step: int,
    rate: float,
    betas: tuple[float, float],
    decay: float,
) -> tuple[Tensor, tuple[Tensor, Tensor]]:
    """Return the new weight and the new averages. Change no input.

    averages is (m, v), of the gradient and of its square, and betas
    has the share that each keeps. Both are zeros when step is 1,
    the first step. Return them without their corrections.
    """
    beta1, beta2 = betas
    m, v = averages
    m = beta1 * m + (1 - beta1) * gradient
    v = beta2 * v + (1 - beta2) * gradient * gradient
    mean = m / (1 - beta1**step)
    size = (v / (1 - beta2**step)).sqrt()
    shrunk = weight * (1 - rate * decay)
    return shrunk - rate * mean / (size + 1e-8), (m, v)
