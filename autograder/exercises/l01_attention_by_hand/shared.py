"""What several of this lesson's exercises share."""

from autograder.spec.wording import Wording

ROWS_SUM_TO_ONE = "Your weights do not sum to one along each row."

NO_SCALING = Wording(
    "no_scaling",
    "Your scores are not scaled.",
    "Dot products grow with the key width. What do you divide them by?",
)
DIVIDED_BY_WIDTH = Wording(
    "divided_by_width",
    "You divide the scores by the key width itself.",
    "The variance of a score grows with the width. How does its standard deviation grow?",
)
SCALED_BY_KEY_COUNT = Wording(
    "root_of_key_count",
    "You scale by the number of keys.",
    "The key width is how many numbers one key holds. Which axis is that?",
)
SCALED_BY_VALUE_WIDTH = Wording(
    "root_of_value_width",
    "You scale by the width of the values.",
    "Values take no part in the scores. Whose width sets the size of a dot product?",
)
SCALED_AFTER_SOFTMAX = Wording(
    "scaled_after_softmax",
    "You scale the weights after the softmax.",
    "The scaling is there to keep the softmax's input small.",
)
AVERAGED_KEYS = Wording(
    "weights_applied_to_keys",
    "Your output is an average of the keys.",
    "Keys decide how much is read. What is it that gets read?",
)
BUILT_IN_ATTENTION = ("scaled_dot_product_attention", "multi_head_attention_forward")
