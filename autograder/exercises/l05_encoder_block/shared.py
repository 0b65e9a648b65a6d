"""What several of this lesson's exercises share."""

from autograder.spec.wording import Wording

EXPONENT_DOUBLED = Wording(
    "exponent_doubled",
    "Your frequencies fall twice as fast as they should.",
    "The formula's 2i is already the number of the even column. Do you double it again?",
)
EXPONENT_HALVED = Wording(
    "exponent_halved",
    "Your frequencies fall half as fast as they should.",
    "If i counts pairs, the exponent has 2i in it.",
)
FREQUENCIES_RISING = Wording(
    "frequencies_rise",
    "Your frequencies rise along the columns. They should fall.",
    "Check the sign of the exponent, and whether you multiply or divide by the power.",
)
WAVES_IN_HALVES = Wording(
    "sines_and_cosines_in_halves",
    "You put all the sines first and all the cosines after them.",
    "Each frequency owns two neighbouring columns.",
)
WAVES_SWAPPED = Wording(
    "sine_and_cosine_swapped",
    "You have cosines in the even columns and sines in the odd ones.",
    "Columns count from 0, and the row of position 0 begins 0, 1.",
)
