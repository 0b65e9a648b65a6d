"""Written by `build`, from the text of the lesson. Do not edit."""

ORDER = [
    "rms_norm_by_hand",
    "RMSNorm",
    "SwiGLU",
    "rotate_by_hand",
    "rotate",
    "grouped_cache_size",
    "GroupedQueryAttention",
    "tiles_by_hand",
    "tiled_attention",
]
