"""The arithmetic and the memory of a training run, on paper."""

import random

from autograder.exercises.shared.working import filled
from autograder.spec.exercise import Hints
from autograder.spec.paper import PaperExercise, Problem, Slip, Step


def _steps(
    parameters: float, tokens: float, speed: float, logits_shape: tuple[int, int, int], wider: int
) -> tuple[Step, ...]:
    batch, context, vocab = logits_shape
    logits_gb = batch * context * vocab * 4 / 1e9
    return (
        Step(
            "per_token",
            "FLOPs to train on one token",
            lambda _: 6 * parameters,
            (
                Slip(
                    "forward_only",
                    "You counted only the forward pass.",
                    "Going backward, each matrix takes part in two more products of the same size.",
                    lambda _: 2 * parameters,
                ),
                Slip(
                    "one_backward_product",
                    "You counted one product for the backward pass.",
                    "It needs the gradient of the layer's weights, and that of the layer's input.",
                    lambda _: 4 * parameters,
                ),
                Slip(
                    "additions_left_out",
                    "You counted the multiplications alone.",
                    "Each result is also added to a sum, and that is a FLOP too.",
                    lambda _: 3 * parameters,
                ),
            ),
            working=filled("6 × {}", parameters),
        ),
        Step(
            "hours",
            "for the whole run",
            lambda lines: lines["per_token"] * tokens / speed / 3600,
            (
                Slip(
                    "seconds_for_hours",
                    "That is in seconds.",
                    "An hour has 3,600.",
                    lambda lines: lines["per_token"] * tokens / speed,
                ),
            ),
            tolerance=0.4,
            working=lambda n: filled("{} × {} / {} / 3600", n["per_token"], tokens, speed),
        ),
        Step(
            "state_gb",
            "GB for weights, gradients and AdamW",
            lambda _: 16 * parameters / 1e9,
            (
                Slip(
                    "one_average",
                    "You have three numbers for each parameter.",
                    "How many averages does your `adamw_update` keep?",
                    lambda _: 12 * parameters / 1e9,
                ),
                Slip(
                    "numbers_for_bytes",
                    "You are short by a factor of four.",
                    "Each parameter needs four numbers, and each number takes four bytes.",
                    lambda _: 4 * parameters / 1e9,
                ),
            ),
            working=filled("4 numbers × 4 bytes × {} / 10⁹", parameters),
        ),
        Step(
            "logits_gb",
            "GB for the logits of one batch",
            lambda _: logits_gb,
            (
                Slip(
                    "last_position_only",
                    "You have logits for only one position of each window.",
                    "In training, every position predicts its next token.",
                    lambda _: logits_gb / context,
                ),
                Slip(
                    "logits_not_in_bytes",
                    "That is the number of logits, in billions.",
                    "Each takes four bytes.",
                    lambda _: logits_gb / 4,
                ),
            ),
            working=f"{batch} × {context} × {vocab} × 4 / 10⁹",
        ),
        Step(
            "wider",
            "how many times the hours, for the wider model",
            lambda _: wider**4,
            (
                Slip(
                    "parameters_double",
                    "You have let the parameters grow only as the width does, or the tokens stay.",
                    "A matrix grows in both directions, and the tokens keep pace with it.",
                    lambda _: wider**2,
                ),
            ),
            working=f"{wider}² times the parameters, and {wider}² times the tokens",
        ),
    )


def _own_numbers(rng: random.Random) -> Problem:
    millions, billions, speed = (
        rng.randrange(110, 900, 10),
        rng.randrange(3, 20),
        rng.randrange(2, 9),
    )
    batch, vocab, wider = rng.randrange(8, 49), rng.randrange(30, 70) * 1000, rng.randrange(3, 10)
    return Problem(
        f"A model has {millions} million parameters and a vocabulary of {vocab:,}. It trains with "
        f"AdamW on {billions} billion tokens, in batches of {batch} windows of 1,000. The GPU does "
        f"${speed} \\times 10^{{13}}$ FLOPs a second. Every number takes 4 bytes, and a GB is "
        f"$10^9$ bytes.\n\nFor the last line, make the model {wider} times as wide, and give it "
        "the same number of tokens *for each parameter*. Take all its parameters to be in the "
        "blocks.",
        _steps(millions * 1e6, billions * 1e9, speed * 1e13, (batch, 1000, vocab), wider),
    )


EXERCISE = PaperExercise(
    id="cost_of_a_run",
    title="what a run costs",
    difficulty="Medium",
    minutes=10,
    problem=Problem(
        "A model has 100 million parameters and a vocabulary of 50,000. It trains with AdamW on "
        "2 billion tokens, in batches of 16 windows of 1,000. The GPU does $2 \\times 10^{13}$ "
        "FLOPs a second. Every number takes 4 bytes, and a GB is $10^9$ bytes.\n\nFor the last "
        "line, make the model twice as wide, and give it the same number of tokens *for each "
        "parameter*. Take all its parameters to be in the blocks.",
        _steps(1e8, 2e9, 2e13, (16, 1000, 50_000), wider=2),
    ),
    vary=_own_numbers,
    hints=Hints(
        idea="Count what happens to one parameter for one token, and what has to be stored for "
        "one parameter. Then multiply.",
        formula="Three products, of a multiplication and an addition each, make $6ND$ FLOPs for "
        "$N$ parameters and $D$ tokens. A block's parameters go as the square of its width.",
        outline="Hours are FLOPs over speed over 3,600. Each parameter comes with a gradient, "
        "`m` and `v`. Logits have the shape (batch, length, vocab).",
    ),
    help={"How do I type large numbers?": "As arithmetic, or as `3e9` for three billion."},
)
