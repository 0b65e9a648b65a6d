"""`attention_multiplications`: count the multiplications."""

import random

from autograder.exercises.shared.working import filled
from autograder.spec.exercise import Hints
from autograder.spec.paper import PaperExercise, Problem, Slip, Step


def _multiplications(seq: int, d_model: int, heads: int) -> Problem:
    one_head = Slip(
        "one_head_counted",
        "You counted one head.",
        "Every head has a table of weights of its own.",
        lambda _: seq * seq * d_model // heads,
    )
    full_width = Slip(
        "head_has_full_width",
        "You gave each head the whole model width.",
        "How long are the vectors that one head works on?",
        lambda _: seq * seq * d_model * heads,
    )
    entries = Slip(
        "counted_entries",
        "You counted the scores, not the multiplications.",
        "Each score is a dot product. How many multiplications does one take?",
        lambda _: seq * seq * heads,
    )
    projections = (
        Slip(
            "one_projection_counted",
            "You counted one projection.",
            "How many linear layers does the diagram have?",
            lambda _: seq * d_model**2,
        ),
        Slip(
            "three_projections",
            "You counted three projections.",
            "What happens after the heads are merged?",
            lambda _: 3 * seq * d_model**2,
        ),
        Slip(
            "one_token_counted",
            "You counted the projections of one token.",
            "Every token goes through them.",
            lambda _: 4 * d_model**2,
        ),
    )
    all_doubled = Slip(
        "all_linear",
        "You doubled everything.",
        "Twice the queries meet twice the keys.",
        lambda lines: 2 * (lines["projections"] + lines["scores"] + lines["averaging"]),
    )
    all_quadrupled = Slip(
        "all_quadratic",
        "You multiplied everything by four.",
        "A projection handles each token once, however many others there are.",
        lambda lines: 4 * (lines["projections"] + lines["scores"] + lines["averaging"]),
    )
    scores_alone = Slip(
        "averaging_left_out",
        "You set the projections against the scores alone.",
        "Averaging the values costs as much again.",
        lambda _: 4 * d_model,
    )
    steps = (
        Step(
            "projections",
            "in all the projections",
            lambda _: 4 * seq * d_model**2,
            projections,
            working=f"4 projections × {seq} × {d_model} × {d_model}",
        ),
        Step(
            "scores",
            "in queries times keys, over all heads",
            lambda _: seq * seq * d_model,
            (one_head, full_width, entries),
            working=f"{heads} heads × {seq} × {d_model // heads} × {seq}",
        ),
        Step(
            "averaging",
            "in weights times values, over all heads",
            lambda lines: lines["scores"],
            (one_head, full_width),
            working=f"{heads} heads × {seq} × {seq} × {d_model // heads}",
        ),
        Step(
            "twice_as_long",
            f"the total of those three for {2 * seq} tokens",
            lambda lines: 2 * lines["projections"] + 4 * (lines["scores"] + lines["averaging"]),
            (all_doubled, all_quadrupled),
            working=lambda n: filled(
                "2×{} + 4×({} + {})", n["projections"], n["scores"], n["averaging"]
            ),
        ),
        Step(
            "break_even",
            "length where scores + averaging = projections",
            # Plain integers, because NumPy would let lines of zeros give 0 // 0 = 0.
            lambda lines: (
                seq * int(lines["projections"]) // int(lines["scores"] + lines["averaging"])
            ),
            (scores_alone,),
            working=f"2 × n² × {d_model} = 4 × n × {d_model}², so n = 2 × {d_model}",
        ),
    )
    statement = (
        f"Self-attention runs on one sequence of {seq} tokens, with `d_model` = {d_model} and "
        f"{heads} heads."
    )
    return Problem(statement, steps)


def _own_numbers(rng: random.Random) -> Problem:
    heads, d_head = rng.randrange(5, 17), rng.randrange(24, 100, 4)
    problem = _multiplications(rng.randrange(110, 990, 10), heads * d_head, heads)
    statement = f"{problem.statement} Count the multiplications in its matrix products."
    return problem.reworded(statement, twice_as_long="the total of those three at twice the length")


EXERCISE = PaperExercise(
    id="attention_multiplications",
    title="count the multiplications",
    difficulty="Medium",
    minutes=10,
    problem=_multiplications(seq=100, d_model=512, heads=8),
    vary=_own_numbers,
    hints=Hints(
        idea="Write the two shapes of each matrix product. Count one head, then all of them.",
        formula="An (a, b) matrix times a (b, c) matrix takes a·b·c multiplications.",
        outline="A projection is (100, 512) times (512, 512). One head's scores are (100, 64) "
        "times (64, 100). For the last line, write both costs with n for 100 and set them equal.",
    ),
    help={"The numbers are huge": "Type the product, such as `10 * 20 * 30`. It must be exact."},
)
