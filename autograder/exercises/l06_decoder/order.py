"""Written by `build`, from the text of the lesson. Do not edit."""

ORDER = [
    "masked_row_by_hand",
    "causal_mask",
    "decoder_mask",
    "decoder_shapes",
    "DecoderBlock",
    "Decoder",
]
