"""An online softmax on paper."""

import random

import numpy as np

from autograder.exercises.shared.working import added, dot, filled, shown
from autograder.spec.exercise import Hints
from autograder.spec.paper import Lines, PaperExercise, Problem, Slip, Step

_Pair = tuple[float, float]


def _problem(
    old_largest: float, old_total: float, old_weighted: float, scores: _Pair, values: _Pair
) -> Problem:
    def late(so_far: Lines) -> np.ndarray:
        return np.exp(np.array(scores) - so_far["largest"])

    return Problem(
        f"After the first tile, $m = {old_largest}$, $t = {old_total}$ and $w = {old_weighted}$."
        f" The second and last tile has scores ${scores}$, already scaled, and values ${values}$.",
        (
            Step(
                "largest",
                "the new m",
                lambda _: float(max(scores)),
                working=filled("max({}, {}, {})", old_largest, *scores),
            ),
            Step(
                "shrink",
                "the factor c that corrects the old sums",
                lambda so_far: np.exp(old_largest - so_far["largest"]),
                (
                    Slip(
                        "shrink_inverted",
                        "Your factor makes the old sums larger.",
                        "Against a higher maximum the old scores count for less.",
                        lambda so_far: np.exp(so_far["largest"] - old_largest),
                    ),
                ),
                working=filled("e^({} − {})", old_largest, max(scores)),
            ),
            Step(
                "total",
                "the new t",
                lambda so_far: old_total * so_far["shrink"] + late(so_far).sum(),
                (
                    Slip(
                        "total_not_shrunk",
                        "You did not shrink the old total.",
                        "It was measured against the old maximum.",
                        lambda so_far: old_total + late(so_far).sum(),
                    ),
                ),
                working=lambda n: f"{dot([old_total], [n['shrink']])} + {added(late(n))}",
            ),
            Step(
                "output",
                "the new w, divided by the new t",
                lambda so_far: (
                    (old_weighted * so_far["shrink"] + late(so_far) @ values) / so_far["total"]
                ),
                (
                    Slip(
                        "weighted_not_shrunk",
                        "You did not shrink the old w.",
                        "Both running sums take the same factor.",
                        lambda so_far: (old_weighted + late(so_far) @ values) / so_far["total"],
                    ),
                    Slip(
                        "not_divided",
                        "That is w itself.",
                        "The weights sum to one only after dividing by t.",
                        lambda so_far: old_weighted * so_far["shrink"] + late(so_far) @ values,
                    ),
                ),
                working=lambda n: (
                    f"({dot([old_weighted, *values], [n['shrink'], *late(n)])})"
                    f" / {shown(n['total'])}"
                ),
            ),
        ),
    )


def _own_numbers(rng: random.Random) -> Problem:
    """In tenths. The second tile always beats the first's maximum."""
    old = rng.randrange(-20, 40)
    high = old + rng.randrange(4, 21)
    first, second = rng.sample([high, high - rng.randrange(3, 20)], 2)
    total, weighted = rng.randrange(11, 20) / 10, rng.randrange(15, 70) / 10
    values = rng.sample(range(1, 10), 2)
    return _problem(old / 10, total, weighted, (first / 10, second / 10), (values[0], values[1]))


EXERCISE = PaperExercise(
    id="tiles_by_hand",
    title="an online softmax on paper",
    difficulty="Medium",
    minutes=8,
    problem=_problem(1, 1.368, 3.472, scores=(3, 2), values=(1, 5)),
    vary=_own_numbers,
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
