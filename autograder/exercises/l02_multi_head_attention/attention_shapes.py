"""`attention_shapes`: the shapes of a whole layer."""

import random

from autograder.exercises.l02_multi_head_attention.shared import full_width_slip
from autograder.exercises.shared.working import filled
from autograder.spec.exercise import Hints
from autograder.spec.paper import Drill, PaperExercise, Problem, Slip, Step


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
            working=lambda lines: (
                f"{batch} sequences, {heads} heads, {length} tokens, {lines['d_head']} wide"
            ),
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
            working=f"{d_model} / {heads}",
        ),
        split("queries", queries),
        split("keys", keys, keys_from_x),
        Step(
            "weights",
            "shape of the attention weights",
            lambda _: [batch, heads, queries, keys],
            (transposed, width_kept),
            working=lambda lines: filled(
                "In each head, ({0}, {2}) times ({2}, {1}).", queries, keys, lines["d_head"]
            ),
        ),
        Step(
            "heads",
            "shape of the weights times the values",
            lambda lines: [batch, heads, queries, lines["d_head"]],
            (row_a_key,),
            working=lambda lines: filled(
                "In each head, ({0}, {1}) times ({1}, {2}).", queries, keys, lines["d_head"]
            ),
        ),
        Step(
            "output",
            "shape of the layer's output",
            lambda _: [batch, queries, d_model],
            (averaged,),
            points=0.25,
            working=lambda lines: (
                f"The heads lie side by side: {heads} × {lines['d_head']} = {d_model}."
            ),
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


def _own_numbers(rng: random.Random) -> Problem:
    batch, heads = rng.sample(range(2, 10), 2)
    queries, keys, d_head = rng.sample(range(10, 65), 3)
    return layer_shapes(batch, queries, keys, heads * d_head, heads)


EXERCISE = PaperExercise(
    id="attention_shapes",
    title="the shapes of a whole layer",
    difficulty="Easy",
    minutes=8,
    problem=layer_shapes(batch=2, queries=5, keys=7, d_model=96, heads=6),
    vary=_own_numbers,
    hints=Hints(
        idea="Write the axes' names first and put in the numbers last. Queries come from `x`. "
        "Keys and values come from `memory`.",
        formula="In the last two axes, (a, b) times (b, c) is (a, c). Earlier axes are unchanged.",
        outline="After the split, every tensor starts with batch and heads. What follows is the "
        "shape that it had in lesson 1, with `d_head` as the width.",
    ),
    help={"How do I type a shape?": "As a list or a tuple, such as `[4, 10, 32]`."},
)

DRILL = Drill("shapes", "Shapes in multi-head attention", random_shapes)
