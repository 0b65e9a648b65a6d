"""Written by `build`, from the text of the lesson. Do not edit."""

ORDER = [
    "merges_by_hand",
    "count_pairs",
    "merge_pair",
    "train_bpe",
    "encode_chunk",
    "decode_ids",
]
