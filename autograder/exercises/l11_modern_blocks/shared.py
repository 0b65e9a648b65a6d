"""What several of this lesson's exercises share."""

from torch import nn

from autograder.spec.exercise import OffLimits
from autograder.spec.trial import Trial

FUSED_ATTENTION = OffLimits(
    "`F.scaled_dot_product_attention` and `nn.MultiheadAttention`",
    ("scaled_dot_product_attention", "multi_head_attention_forward"),
)


def record_size(module: nn.Module, trial: Trial) -> None:
    trial.record("number of parameters", sum(p.numel() for p in module.parameters()))
