"""Our layers' parameters, under the names that torch.nn gives them."""

import torch
from torch import Tensor, nn

_RENAMED = {"ffn.up": "linear1", "ffn.down": "linear2", "cross_attn": "multihead_attn"}


def in_torch_names(module: nn.Module) -> dict[str, Tensor]:
    """A state dict for torch's own attention, encoder or decoder layer.

    Torch keeps the query, key and value projections as one matrix, in that order.
    """
    ours = {name: tensor.detach() for name, tensor in module.named_parameters()}
    theirs = {}
    for name, tensor in ours.items():
        if "k_proj." in name or "v_proj." in name:
            continue
        if "q_proj." in name:
            tensor = torch.cat([ours[name.replace("q_proj", f"{role}_proj")] for role in "qkv"])
        for old, new in {**_RENAMED, "q_proj.": "in_proj_"}.items():
            name = name.replace(old, new)
        theirs[name] = tensor
    return theirs
