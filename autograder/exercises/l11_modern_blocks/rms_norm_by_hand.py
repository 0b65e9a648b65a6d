"""`rms_norm_by_hand`: RMSNorm on paper."""

import random

import numpy as np

from autograder.exercises.shared.working import added, each
from autograder.spec.exercise import Hints
from autograder.spec.paper import PaperExercise, Problem, Slip, Step


def _problem(x: tuple[float, ...], g: tuple[float, ...]) -> Problem:
    token, gain = np.array(x, dtype=float), np.array(g)
    return Problem(
        f"A token is $x = {x}$ and the gain is $g = {g}$. "
        r"Take $\epsilon = 0$.",
        (
            Step(
                "rms",
                "the root of the mean of the squares",
                lambda _: np.sqrt(np.mean(token**2)),
                (
                    Slip(
                        "mean_subtracted",
                        "That is the standard deviation.",
                        "RMSNorm squares the features as they are, with no mean taken off.",
                        lambda _: token.std(),
                    ),
                    Slip(
                        "sum_of_squares",
                        "That is the length of the vector.",
                        "Divide by the number of features before taking the root.",
                        lambda _: np.linalg.norm(token),
                    ),
                    Slip(
                        "no_root",
                        "That is the mean square.",
                        "One step is left.",
                        lambda _: np.mean(token**2),
                    ),
                ),
                working=f"√(({added(x, '{}²')}) / 4)",
            ),
            Step(
                "output",
                "the four outputs",
                lambda so_far: token / so_far["rms"] * gain,
                (
                    Slip(
                        "gain_forgotten",
                        "You left out the gain.",
                        "Each feature is multiplied by its own entry of g.",
                        lambda so_far: token / so_far["rms"],
                    ),
                    Slip(
                        "centred",
                        "You subtracted the mean.",
                        "RMSNorm only rescales.",
                        lambda so_far: (token - token.mean()) / so_far["rms"] * gain,
                    ),
                ),
                working=lambda so_far: each("{} / {} × {}", x, [so_far["rms"]] * 4, g),
            ),
        ),
    )


def _own_numbers(rng: random.Random) -> Problem:
    x = rng.sample([*range(-6, 0), *range(1, 10)], 4)
    return _problem(tuple(x), tuple(rng.sample((0.5, 1, 1.5, 2, 3), 4)))


EXERCISE = PaperExercise(
    id="rms_norm_by_hand",
    title="RMSNorm on paper",
    difficulty="Easy",
    minutes=4,
    problem=_problem(x=(1, -1, 3, 5), g=(1, 2, 1, 0.5)),
    vary=_own_numbers,
    hints=Hints(
        "Read the name backwards: square, mean, root.",
        r"$y_i = g_i \, x_i / \text{rms}$",
        "Add the four squares, divide by 4 and take the root. Divide x by that, and apply g.",
    ),
    help={"My outputs do not average zero": "They need not. Only LayerNorm centres a token."},
)
