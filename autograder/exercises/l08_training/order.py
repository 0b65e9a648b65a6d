"""Written by `build`, from the text of the lesson. Do not edit."""

ORDER = [
    "batches_by_length",
    "learning_rate",
    "clip_gradients",
    "smoothing_by_hand",
    "label_smoothed_loss",
    "edits_by_hand",
    "edit_distance",
    "error_rates",
    "orthogonalize",
]
