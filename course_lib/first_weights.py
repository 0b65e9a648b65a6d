"""Where a language model's training starts from."""

import math

from torch import Tensor, nn


def set_first_weights(parameters: dict[str, Tensor]) -> None:
    """Overwrite every parameter in place, by the lesson's four rules.

    parameters is dict(model.named_parameters()). Random values are
    normal, with a mean of zero.
    """
    for name, weight in parameters.items():
        if weight.ndim == 1:
            nn.init.ones_(weight)
        elif name.endswith(("out_proj.weight", "down.weight")):
            nn.init.zeros_(weight)
        elif name.endswith("tokens.weight"):
            nn.init.normal_(weight, std=1 / weight.shape[1])
        else:
            nn.init.normal_(weight, std=1 / math.sqrt(weight.shape[1]))
