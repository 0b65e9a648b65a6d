"""A gradient by the chain rule, and one step downhill."""

import random

from autograder.exercises.shared.working import filled
from autograder.spec.exercise import Hints
from autograder.spec.paper import PaperExercise, Problem, Slip, Step


def _problem(w: float, b: float, x: float, target: float, rate: float) -> Problem:
    steps = (
        Step(
            "error",
            "the guess minus the target",
            lambda _: w * x + b - target,
            (
                Slip(
                    "target_minus_guess",
                    "You took the guess from the target.",
                    "The sign will matter for the gradient. It is the guess minus the target.",
                    lambda _: target - w * x - b,
                ),
            ),
            working=filled("{}×{} + {} − {}", w, x, b, target),
        ),
        Step(
            "b_gradient",
            "the slope of the loss in b",
            lambda lines: 2 * lines["error"],
            (
                Slip(
                    "loss_for_slope",
                    "That is the loss itself.",
                    "How fast does a square grow, as the number that is squared grows?",
                    lambda lines: lines["error"] ** 2,
                ),
                Slip(
                    "square_forgotten",
                    "That is the slope of the error.",
                    "The loss is the error's square, which has a slope of its own.",
                    lambda _: 1.0,
                ),
                Slip(
                    "two_forgotten",
                    "That is the error itself.",
                    "A square grows twice as fast as that. Look again at the example.",
                    lambda lines: lines["error"],
                ),
            ),
            working=lambda lines: filled("2×{}", lines["error"]),
        ),
        Step(
            "w_gradient",
            "the slope of the loss in w",
            lambda lines: lines["b_gradient"] * x,
            (
                Slip(
                    "times_w",
                    "You multiplied by w.",
                    "When w grows by a little, the error grows by how many times as much?",
                    lambda lines: lines["b_gradient"] * w,
                ),
                Slip(
                    "chain_cut_short",
                    "That is the slope of the loss in the error.",
                    "Multiply it by the slope of the error in w.",
                    lambda lines: lines["b_gradient"],
                ),
            ),
            working=lambda lines: filled("{}×{}", lines["b_gradient"], x),
        ),
        Step(
            "new_w",
            "w after one step",
            lambda lines: w - rate * lines["w_gradient"],
            (
                Slip(
                    "uphill",
                    "You stepped uphill.",
                    "A positive slope means that the loss grows with w.",
                    lambda lines: w + rate * lines["w_gradient"],
                ),
                Slip(
                    "rate_forgotten",
                    "You stepped by the whole gradient.",
                    "Scale it by the learning rate.",
                    lambda lines: w - lines["w_gradient"],
                ),
            ),
            working=lambda lines: filled("{} − {}×{}", w, rate, lines["w_gradient"]),
        ),
    )
    return Problem(
        f"A model guesses $wx + b$, with $w = {w:g}$ and $b = {b:g}$. Its input is $x = {x:g}$ and "
        f"the target is {target:g}. The loss is the square of the error, and the learning rate "
        f"is {rate}.",
        steps,
    )


def _own_numbers(rng: random.Random) -> Problem:
    w, b, x, target = (float(rng.randrange(2, top)) for top in (13, 10, 10, 30))
    return _problem(w, b, x, target, rng.choice((0.01, 0.02, 0.05)))


EXERCISE = PaperExercise(
    id="one_step_on_paper",
    title="a gradient by hand",
    difficulty="Medium",
    minutes=8,
    problem=_problem(w=2.0, b=1.0, x=3.0, target=4.0, rate=0.02),
    vary=_own_numbers,
    hints=Hints(
        idea="Each parameter moves the error, and the error moves the loss. Multiply the slopes.",
        formula="The slope of $e^2$ in $e$ is $2e$. The slope of $wx + b$ is $x$ in $w$, and 1 "
        "in $b$.",
        outline="Both gradients share the factor for the square. For the step, take the rate "
        "times the gradient away from w.",
    ),
)
