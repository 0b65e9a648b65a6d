"""What several of this lesson's exercises share."""

from autograder.spec.wording import Wording

PHONEMES = ["AA", "AH", "B", "D", "IY", "K", "L", "M", "N", "OW", "R", "S", "T", "UW", "Z"]
SUBSTITUTION_COSTS_TWO = Wording(
    "substitution_costs_two",
    "You count a substitution as two edits, a deletion and an insertion.",
    "Swapping one token for another is a single edit. Which neighbour does it come from?",
)
MATCH_COSTS_ONE = Wording(
    "match_costs_one",
    "You charge for the diagonal step even when the two tokens are the same.",
    "Keeping a token that is already right is free.",
)
FIRST_COLUMN_ZERO = Wording(
    "first_column_zero",
    "Your rows start at zero, so extra tokens at the start of the output are free.",
    "The first column turns what was written so far into nothing. How many edits is that?",
)
SUM_ABOVE_ONE = Wording(
    "targets_sum_above_one",
    "Your smoothed targets sum to more than one.",
    "What is spread over the vocabulary has to be taken from the right token.",
)
OTHERS_ONLY = Wording(
    "spread_over_wrong_tokens",
    "You spread the smoothing over the wrong tokens only.",
    "Some papers do. Here, as in torch, the right token gets its share too.",
)
