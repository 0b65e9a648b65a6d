"""Written by `build`, from the text of the lesson. Do not edit."""

ORDER = [
    "text_windows",
    "first_loss_by_hand",
    "set_first_weights",
    "adamw_update",
    "training_loop",
    "perplexity_and_bits",
    "cost_of_a_run",
]
