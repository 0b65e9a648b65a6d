"""Written by `build`, from the text of the lesson. Do not edit."""

ORDER = [
    "count_distilgpt2",
    "LearnedEmbedding",
    "split_qkv",
    "positions_and_mask",
    "CausalLM",
    "fill_blanks",
    "whisper_shapes",
]
