"""`smoothing_by_hand`: a smoothed loss by hand."""

import random

import numpy as np

from autograder.exercises.l08_training.shared import OTHERS_ONLY, SUM_ABOVE_ONE
from autograder.exercises.shared.working import dot, each
from autograder.spec.exercise import Hints
from autograder.spec.paper import PaperExercise, Problem, Slip, Step

_PLACES = ("first", "second", "third", "fourth", "fifth")


def _problem(given: tuple[float, ...], right: int, eps: float) -> Problem:
    predicted, is_right, share = np.array(given), np.arange(5) == right, eps / 5
    return Problem(
        f"A model gives five tokens the probabilities ${given}$. The right "
        rf"token is the {_PLACES[right]}, and $\varepsilon = {eps}$.",
        (
            Step(
                "targets",
                "the five smoothed targets",
                lambda _: (1 - eps) * is_right + share,
                (
                    Slip.of(SUM_ABOVE_ONE, lambda _: is_right + share),
                    Slip.of(OTHERS_ONLY, lambda _: np.where(is_right, 1 - eps, eps / 4)),
                    Slip(
                        "targets_sum_below_one",
                        "Your smoothed targets sum to less than one.",
                        "The right token is one of the five that share the smoothing.",
                        lambda _: np.where(is_right, 1 - eps, share),
                    ),
                ),
                working=f"Each gets {eps} / 5, and the right one 1 − {eps} more.",
            ),
            Step(
                "surprises",
                "minus the natural logarithm of each probability",
                lambda _: -np.log(predicted),
                (
                    Slip(
                        "logarithm_base_ten",
                        "You took logarithms to base 10.",
                        "On a calculator the natural logarithm is `ln`.",
                        lambda _: -np.log10(predicted),
                    ),
                    Slip(
                        "minus_sign_missing",
                        "Your surprises are negative.",
                        "The logarithm of a probability is negative, so minus it is positive.",
                        lambda _: np.log(predicted),
                    ),
                ),
                working=each("−ln {}", predicted),
            ),
            Step(
                "loss",
                "one number",
                lambda lines: lines["targets"] @ lines["surprises"],
                (
                    Slip(
                        "right_token_only",
                        "Your loss has only the right token's term.",
                        "Every token now has a target above zero, so every token has a term.",
                        lambda lines: lines["targets"][right] * lines["surprises"][right],
                    ),
                ),
                working=lambda lines: dot(lines["targets"], lines["surprises"]),
            ),
        ),
    )


def _own_numbers(rng: random.Random) -> Problem:
    cuts = [0, *sorted(rng.sample(range(1, 20), 4)), 20]
    given = tuple(twentieths / 20 for twentieths in np.diff(cuts).tolist())
    return _problem(given, rng.randrange(5), rng.randrange(8, 15) / 20)


EXERCISE = PaperExercise(
    id="smoothing_by_hand",
    title="a smoothed loss by hand",
    difficulty="Easy",
    minutes=5,
    problem=_problem((0.1, 0.2, 0.6, 0.05, 0.05), right=2, eps=0.3),
    vary=_own_numbers,
    hints=Hints(
        idea="Take ε from the right token, and deal it out equally to all five.",
        formula=r"$q_v = (1 - \varepsilon)[v = y] + \varepsilon / V$, and the loss is "
        r"$\sum_v q_v (-\ln p_v)$.",
        outline="Check that your targets sum to one. Then multiply each by its surprise, and add.",
    ),
    help={"How many decimals?": "Two are enough for each line."},
)
