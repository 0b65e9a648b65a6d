"""What several of this lesson's exercises share."""

from autograder.spec.wording import Wording

NOT_SHIFTED = Wording(
    "targets_not_shifted",
    "The decoder's input is the target itself, so each position can copy its own answer.",
    "Each position should read the token *before* the one that it is scored on.",
)
SHIFTED_TWICE = Wording(
    "targets_shifted_twice",
    "The decoder's input lags two positions behind the target.",
    "One shift is enough: each position is scored on the very next token.",
)
PADDING_IN_LOSS = Wording(
    "padding_counted_in_loss",
    "Your loss counts the padded positions.",
    "They are not part of the data. Leave them out of both the sum and the count.",
)
PADDING_IN_MEAN = Wording(
    "padding_counted_in_mean",
    "You leave padding out of the sum, but still count it when you divide.",
    "More padding then looks like a lower loss. How many real tokens are there?",
)
NOT_AVERAGED = Wording(
    "loss_not_averaged",
    "You return the sum of the losses.",
    "A bigger batch should not have a bigger loss.",
)
WRONG_SIGN = Wording(
    "loss_has_wrong_sign",
    "Your loss has the wrong sign.",
    "The logarithm of a probability is never positive, and a loss should fall as that rises.",
)
