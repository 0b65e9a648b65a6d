"""`rms_norm_by_hand`: RMSNorm on paper."""

import numpy as np

from autograder.spec.exercise import Hints
from autograder.spec.paper import PaperExercise, Problem, Slip, Step

TOKEN, GAIN = np.array([1.0, -1.0, 3.0, 5.0]), np.array([1.0, 2.0, 1.0, 0.5])

EXERCISE = PaperExercise(
    id="rms_norm_by_hand",
    title="RMSNorm on paper",
    difficulty="Easy",
    minutes=4,
    problem=Problem(
        r"A token is $x = (1, -1, 3, 5)$ and the gain is $g = (1, 2, 1, 0.5)$. "
        r"Take $\epsilon = 0$.",
        (
            Step(
                "rms",
                "the root of the mean of the squares",
                lambda _: np.sqrt(np.mean(TOKEN**2)),
                (
                    Slip(
                        "mean_subtracted",
                        "That is the standard deviation.",
                        "RMSNorm squares the features as they are, with no mean taken off.",
                        lambda _: TOKEN.std(),
                    ),
                    Slip(
                        "sum_of_squares",
                        "That is the length of the vector.",
                        "Divide by the number of features before taking the root.",
                        lambda _: np.linalg.norm(TOKEN),
                    ),
                    Slip(
                        "no_root",
                        "That is the mean square.",
                        "One step is left.",
                        lambda _: np.mean(TOKEN**2),
                    ),
                ),
            ),
            Step(
                "output",
                "the four outputs",
                lambda so_far: TOKEN / so_far["rms"] * GAIN,
                (
                    Slip(
                        "gain_forgotten",
                        "You left out the gain.",
                        "Each feature is multiplied by its own entry of g.",
                        lambda so_far: TOKEN / so_far["rms"],
                    ),
                    Slip(
                        "centred",
                        "You subtracted the mean.",
                        "RMSNorm only rescales.",
                        lambda so_far: (TOKEN - TOKEN.mean()) / so_far["rms"] * GAIN,
                    ),
                ),
            ),
        ),
    ),
    hints=Hints(
        "Read the name backwards: square, mean, root.",
        r"$y_i = g_i \, x_i / \text{rms}$",
        "Add the four squares, divide by 4 and take the root. Divide x by that, and apply g.",
    ),
    help={"My outputs do not average zero": "They need not. Only LayerNorm centres a token."},
)
