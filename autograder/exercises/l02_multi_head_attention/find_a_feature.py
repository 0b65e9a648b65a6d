"""`find_a_feature`: follow one feature."""

import random

from autograder.exercises.shared.working import filled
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
    "You took the number of heads for the width of one.",
    "How many of a token's features does each head get?",
)
_DEALT = Wording(
    "features_dealt_in_turn",
    "You deal the features out in turn, like cards.",
    "A head owns a run of adjacent features. Write out which ones each head has.",
)


def _follow(tokens: int, heads: int, d_head: int, feature: int, head: int, place: int) -> Problem:
    width = heads * d_head
    return Problem(
        f"One sequence has {tokens} tokens of {width} features, and there are {heads} heads. "
        f"For the last line, suppose that someone reshapes it straight from ({tokens}, {width}) "
        f"to ({heads}, {tokens}, {d_head}).",
        (
            Step(
                "split",
                f"[head, place in that head] of a token's feature {feature}",
                lambda _: divmod(feature, d_head),
                (
                    Slip.of(_DEALT, lambda _: [feature % heads, feature // heads]),
                    Slip.of(_COUNTED_FROM_ONE, lambda _: [n + 1 for n in divmod(feature, d_head)]),
                    Slip.of(_SWAPPED, lambda _: divmod(feature, heads)),
                ),
                working=filled(
                    "{} = {}×{} + {}", feature, feature // d_head, d_head, feature % d_head
                ),
            ),
            Step(
                "merged",
                f"the feature that place {place} of head {head} merges into",
                lambda _: head * d_head + place,
                (
                    Slip.of(_DEALT, lambda _: place * heads + head),
                    Slip.of(_COUNTED_FROM_ONE, lambda _: head * d_head + place + 1),
                    Slip.of(_SWAPPED, lambda _: head * heads + place),
                ),
                working=f"{head}×{d_head} + {place}",
            ),
            Step(
                "reshaped",
                "[token, feature] that reshape puts at (1, 0, 0)",
                lambda _: divmod(tokens * d_head, width),
                (
                    Slip(
                        "reshape_moves_nothing",
                        "That is what belongs there, but it is not what a reshape puts there.",
                        "A reshape keeps the reading order. How many numbers come first?",
                        lambda _: [0, d_head],
                    ),
                ),
                working=f"{tokens}×{d_head} numbers come before it, and a token has {width}.",
            ),
        ),
    )


def _own_numbers(rng: random.Random) -> Problem:
    heads, d_head = rng.sample(range(4, 13), 2)
    feature = rng.randrange(d_head, heads * d_head)
    head, place = rng.randrange(1, heads), rng.randrange(1, d_head)
    problem = _follow(rng.randrange(heads + 1, 40), heads, d_head, feature, head, place)
    return problem.reworded(
        f"{problem.statement} Count from 0. Follow feature {feature} through the split, and place "
        f"{place} of head {head} through the merge.",
        split="[head, place in that head] of that feature",
        merged="the feature that the given place of the given head becomes",
    )


EXERCISE = PaperExercise(
    id="find_a_feature",
    title="follow one feature",
    difficulty="Medium",
    minutes=7,
    problem=_follow(tokens=5, heads=3, d_head=4, feature=9, head=1, place=3),
    vary=_own_numbers,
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
