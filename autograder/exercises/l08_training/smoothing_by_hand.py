"""`smoothing_by_hand`: a smoothed loss by hand."""

import numpy as np

from autograder.exercises.l08_training.shared import OTHERS_ONLY, SUM_ABOVE_ONE
from autograder.spec.exercise import Hints
from autograder.spec.paper import PaperExercise, Problem, Slip, Step

_PREDICTED = np.array([0.1, 0.2, 0.6, 0.05, 0.05])
_IS_RIGHT = np.arange(5) == 2

EXERCISE = PaperExercise(
    id="smoothing_by_hand",
    title="a smoothed loss by hand",
    difficulty="Easy",
    minutes=5,
    problem=Problem(
        "A model gives five tokens the probabilities $(0.1, 0.2, 0.6, 0.05, 0.05)$. The right "
        r"token is the third, and $\varepsilon = 0.3$.",
        (
            Step(
                "targets",
                "the five smoothed targets",
                lambda _: 0.7 * _IS_RIGHT + 0.06,
                (
                    Slip.of(SUM_ABOVE_ONE, lambda _: _IS_RIGHT + 0.06),
                    Slip.of(OTHERS_ONLY, lambda _: np.where(_IS_RIGHT, 0.7, 0.075)),
                    Slip(
                        "targets_sum_below_one",
                        "Your smoothed targets sum to less than one.",
                        "The right token is one of the five that share the smoothing.",
                        lambda _: np.where(_IS_RIGHT, 0.7, 0.06),
                    ),
                ),
            ),
            Step(
                "surprises",
                "minus the natural logarithm of each probability",
                lambda _: -np.log(_PREDICTED),
                (
                    Slip(
                        "logarithm_base_ten",
                        "You took logarithms to base 10.",
                        "On a calculator the natural logarithm is `ln`.",
                        lambda _: -np.log10(_PREDICTED),
                    ),
                    Slip(
                        "minus_sign_missing",
                        "Your surprises are negative.",
                        "The logarithm of a probability is negative, so minus it is positive.",
                        lambda _: np.log(_PREDICTED),
                    ),
                ),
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
                        lambda lines: lines["targets"][2] * lines["surprises"][2],
                    ),
                ),
            ),
        ),
    ),
    hints=Hints(
        idea="Take ε from the right token, and deal it out equally to all five.",
        formula=r"$q_v = (1 - \varepsilon)[v = y] + \varepsilon / V$, and the loss is "
        r"$\sum_v q_v (-\ln p_v)$.",
        outline="Check that your targets sum to one. Then multiply each by its surprise, and add.",
    ),
    help={"How many decimals?": "Two are enough for each line."},
)
