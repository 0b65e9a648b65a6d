"""`find_a_feature`: follow one feature."""

from autograder.spec.exercise import Hints
from autograder.spec.paper import PaperExercise, Problem, Slip, Step
from autograder.spec.wording import Wording

_COUNTED_FROM_ONE = Wording(
    "counted_from_one",
    "You are counting from 1.",
    "Heads, tokens and features are all counted from 0.",
)
_SWAPPED = Wording(
    "head_count_and_width_swapped",
    "You made each head 3 features wide.",
    "Three is the number of heads. How many of the 12 features does each get?",
)
_DEALT = Wording(
    "features_dealt_in_turn",
    "You deal the features out in turn, like cards.",
    "A head owns a run of adjacent features. Write out which four each head has.",
)

EXERCISE = PaperExercise(
    id="find_a_feature",
    title="follow one feature",
    difficulty="Medium",
    minutes=7,
    problem=Problem(
        "One sequence has 5 tokens of 12 features, and there are 3 heads. For the last line, "
        "suppose that someone reshapes it straight from (5, 12) to (3, 5, 4).",
        (
            Step(
                "split",
                "[head, place in that head] of a token's feature 9",
                lambda _: divmod(9, 4),
                (
                    Slip.of(_DEALT, lambda _: [9 % 3, 9 // 3]),
                    Slip.of(_COUNTED_FROM_ONE, lambda _: [3, 2]),
                    Slip.of(_SWAPPED, lambda _: divmod(9, 3)),
                ),
            ),
            Step(
                "merged",
                "the feature that place 3 of head 1 becomes after the merge",
                lambda _: 1 * 4 + 3,
                (
                    Slip.of(_DEALT, lambda _: 3 * 3 + 1),
                    Slip.of(_COUNTED_FROM_ONE, lambda _: 8),
                    Slip.of(_SWAPPED, lambda _: 1 * 3 + 3),
                ),
            ),
            Step(
                "reshaped",
                "[token, feature] that the straight reshape puts at index (1, 0, 0)",
                lambda _: divmod(1 * 5 * 4, 12),
                (
                    Slip(
                        "reshape_moves_nothing",
                        "That is what belongs there, but it is not what a reshape puts there.",
                        "A reshape keeps the reading order. How many numbers come first?",
                        lambda _: [0, 4],
                    ),
                ),
            ),
        ),
    ),
    hints=Hints(
        idea="Write the 60 numbers as one long row, token after token. A reshape only changes "
        "where that row is cut.",
        formula="Feature = head × `d_head` + place. In the shape (A, B, C), index (a, b, c) "
        "has a·B·C + b·C + c numbers before it.",
        outline="For the last line, count the numbers that fill block 0 of the (3, 5, 4) tensor. "
        "Then count that far along the tokens, twelve to each.",
    ),
    help={"Where does counting start?": "At 0, for heads, tokens, features and places alike."},
)
