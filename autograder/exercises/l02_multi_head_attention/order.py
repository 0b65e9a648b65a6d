"""Written by `build`, from the text of the lesson. Do not edit."""

ORDER = [
    "head_widths",
    "attention_shapes",
    "find_a_feature",
    "split_heads",
    "merge_heads",
    "MultiHeadAttention",
    "attention_multiplications",
]
