"""Written by `build`, from the text of the lesson. Do not edit."""

ORDER = [
    "record_outputs",
    "logit_lens",
    "induction_scores",
    "knock_out",
    "recovery_by_hand",
    "patched_logits",
]
