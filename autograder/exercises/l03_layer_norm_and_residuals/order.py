"""Written by `build`, from the text of the lesson. Do not edit."""

ORDER = [
    "layer_norm_by_hand",
    "LayerNorm",
    "post_ln",
    "pre_ln",
    "which_placement",
]
