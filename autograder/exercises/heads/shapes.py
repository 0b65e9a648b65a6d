"""Following shapes, and single features, through a layer on paper."""

import random

from autograder.spec.exercise import Hints
from autograder.spec.paper import PaperExercise, Problem, Slip, Step


def full_width_slip(d_model: int) -> Slip:
    return Slip(
        "head_has_full_width",
        "You gave each head the whole model width.",
        "The heads share one token's features between them.",
        lambda _: d_model,
    )


def layer_shapes(batch: int, queries: int, keys: int, d_model: int, heads: int) -> Problem:
    def split(name: str, length: int, *slips: Slip) -> Step:
        unmoved = Slip(
            "heads_axis_not_moved",
            "You left the heads after the tokens.",
            "Attention works on the last two axes. Which two must those be?",
            lambda lines: [batch, length, heads, lines["d_head"]],
        )
        return Step(
            name,
            f"shape of the {name} after the split into heads",
            lambda lines: [batch, heads, length, lines["d_head"]],
            (unmoved, *slips),
            points=0.25,
        )

    keys_from_x = Slip(
        "keys_with_query_length",
        "You gave the keys the length of the queries.",
        "Which of the two sequences are the keys made from?",
        lambda lines: [batch, heads, queries, lines["d_head"]],
    )
    transposed = Slip(
        "transposed_scores",
        "You put the keys down the rows and the queries across.",
        "Each query has a row of its own.",
        lambda _: [batch, heads, keys, queries],
    )
    width_kept = Slip(
        "scores_keep_features",
        "Your scores still have an axis of features.",
        "A dot product sums the features away, and leaves one number for each pair of tokens.",
        lambda lines: [batch, heads, queries, lines["d_head"]],
    )
    row_a_key = Slip(
        "one_output_a_key",
        "You have one output for each key.",
        "The average runs over the keys. Who receives it?",
        lambda lines: [batch, heads, keys, lines["d_head"]],
    )
    averaged = Slip(
        "heads_averaged",
        "Your output is only as wide as one head.",
        "The heads are laid side by side, not added up.",
        lambda lines: [batch, queries, lines["d_head"]],
    )
    steps = (
        Step(
            "d_head",
            "the width of one head",
            lambda _: d_model // heads,
            (full_width_slip(d_model),),
            points=0.25,
        ),
        split("queries", queries),
        split("keys", keys, keys_from_x),
        Step(
            "weights",
            "shape of the attention weights",
            lambda _: [batch, heads, queries, keys],
            (transposed, width_kept),
        ),
        Step(
            "heads",
            "shape of the weights times the values",
            lambda lines: [batch, heads, queries, lines["d_head"]],
            (row_a_key,),
        ),
        Step(
            "output",
            "shape of the layer's output",
            lambda _: [batch, queries, d_model],
            (averaged,),
            points=0.25,
        ),
    )
    statement = (
        f"A layer has {heads} heads. `x` has shape ({batch}, {queries}, {d_model}) and `memory` "
        f"has shape ({batch}, {keys}, {d_model})."
    )
    return Problem(statement, steps)


def random_shapes(rng: random.Random) -> Problem:
    batch, queries, keys = rng.sample((3, 5, 7, 9, 10, 11, 20), 3)
    heads, d_head = rng.choice((2, 4, 6, 8, 12)), rng.choice((16, 32, 64))
    return layer_shapes(batch, queries, keys, heads * d_head, heads)


SHAPES = PaperExercise(
    id="attention_shapes",
    title="the shapes of a whole layer",
    difficulty="Easy",
    minutes=8,
    problem=layer_shapes(batch=2, queries=5, keys=7, d_model=96, heads=6),
    hints=Hints(
        idea="Write the axes' names first and put in the numbers last. Queries come from `x`. "
        "Keys and values come from `memory`.",
        formula="In the last two axes, (a, b) times (b, c) is (a, c). Earlier axes are unchanged.",
        outline="After the split, every tensor starts with batch and heads. What follows is the "
        "shape that it had in lesson 1, with `d_head` as the width.",
    ),
    help={"How do I type a shape?": "As a list or a tuple, such as `[4, 10, 32]`."},
)

_COUNTED_FROM_ONE = (
    "counted_from_one",
    "You are counting from 1.",
    "Heads, tokens and features are all counted from 0.",
)
_SWAPPED = (
    "head_count_and_width_swapped",
    "You made each head 3 features wide.",
    "Three is the number of heads. How many of the 12 features does each get?",
)
_DEALT = (
    "features_dealt_in_turn",
    "You deal the features out in turn, like cards.",
    "A head owns a run of adjacent features. Write out which four each head has.",
)

FIND_A_FEATURE = PaperExercise(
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
                    Slip(*_DEALT, lambda _: [9 % 3, 9 // 3]),
                    Slip(*_COUNTED_FROM_ONE, lambda _: [3, 2]),
                    Slip(*_SWAPPED, lambda _: divmod(9, 3)),
                ),
            ),
            Step(
                "merged",
                "the feature that place 3 of head 1 becomes after the merge",
                lambda _: 1 * 4 + 3,
                (
                    Slip(*_DEALT, lambda _: 3 * 3 + 1),
                    Slip(*_COUNTED_FROM_ONE, lambda _: 8),
                    Slip(*_SWAPPED, lambda _: 1 * 3 + 3),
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
