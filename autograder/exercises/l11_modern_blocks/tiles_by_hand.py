"""A running softmax on paper."""

import numpy as np

from autograder.spec.exercise import Hints
from autograder.spec.paper import Lines, PaperExercise, Problem, Slip, Step

LATE_SCORES, LATE_VALUES = np.array([3.0, 2.0]), np.array([1.0, 5.0])
OLD_LARGEST, OLD_TOTAL, OLD_WEIGHTED = 1.0, 1.368, 3.472


def _late(so_far: Lines) -> np.ndarray:
    return np.exp(LATE_SCORES - so_far["largest"])


EXERCISE = PaperExercise(
    id="tiles_by_hand",
    title="a running softmax on paper",
    difficulty="Medium",
    minutes=8,
    problem=Problem(
        "After the first tile, $m = 1$, $t = 1.368$ and $w = 3.472$. The second and last tile has"
        " scores $(3, 2)$, already scaled, and values $(1, 5)$.",
        (
            Step("largest", "the new m", lambda _: 3.0),
            Step(
                "shrink",
                "the factor c that corrects the old sums",
                lambda so_far: np.exp(OLD_LARGEST - so_far["largest"]),
                (
                    Slip(
                        "shrink_inverted",
                        "Your factor makes the old sums larger.",
                        "Against a higher maximum the old scores count for less.",
                        lambda so_far: np.exp(so_far["largest"] - OLD_LARGEST),
                    ),
                ),
            ),
            Step(
                "total",
                "the new t",
                lambda so_far: OLD_TOTAL * so_far["shrink"] + _late(so_far).sum(),
                (
                    Slip(
                        "total_not_shrunk",
                        "You did not shrink the old total.",
                        "It was measured against the old maximum.",
                        lambda so_far: OLD_TOTAL + _late(so_far).sum(),
                    ),
                ),
            ),
            Step(
                "output",
                "the new w, divided by the new t",
                lambda so_far: (
                    (OLD_WEIGHTED * so_far["shrink"] + _late(so_far) @ LATE_VALUES)
                    / so_far["total"]
                ),
                (
                    Slip(
                        "weighted_not_shrunk",
                        "You did not shrink the old w.",
                        "Both running sums take the same factor.",
                        lambda so_far: (
                            (OLD_WEIGHTED + _late(so_far) @ LATE_VALUES) / so_far["total"]
                        ),
                    ),
                    Slip(
                        "not_divided",
                        "That is w itself.",
                        "The weights sum to one only after dividing by t.",
                        lambda so_far: (
                            OLD_WEIGHTED * so_far["shrink"] + _late(so_far) @ LATE_VALUES
                        ),
                    ),
                ),
            ),
        ),
    ),
    hints=Hints(
        "The old sums were measured against a maximum that has just been beaten.",
        r"$c = e^{m - m'}$, $t' = ct + \sum e^{s - m'}$ and $w' = cw + \sum e^{s - m'} v$",
        "Find the new maximum and c. Take the two new exponentials. Update both sums, and divide.",
    ),
    help={
        "How can I check my result?": "Take an ordinary softmax of all four scores, 1, 0, 3 and"
        " 2, and average the values 2, 4, 1 and 5 with it.",
    },
)
