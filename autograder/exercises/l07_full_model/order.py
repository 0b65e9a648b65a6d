"""Written by `build`, from the text of the lesson. Do not edit."""

ORDER = [
    "TokenEmbedding",
    "Transformer",
    "loss_by_hand",
    "shift_right",
    "sequence_loss",
    "train_step",
    "greedy_decode",
    "base_parameters",
]
