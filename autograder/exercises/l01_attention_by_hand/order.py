"""Written by `build`, from the text of the lesson. Do not edit."""

ORDER = [
    "attention_by_hand",
    "softmax",
    "attention_loops",
    "attention",
    "masked_softmax",
]
