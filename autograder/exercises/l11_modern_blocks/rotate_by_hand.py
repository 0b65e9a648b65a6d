"""`rotate_by_hand`: turn a query on paper."""

import random
from typing import Any

import numpy as np

from autograder.exercises.shared.working import each
from autograder.spec.exercise import Hints
from autograder.spec.paper import Lines, PaperExercise, Problem, Slip, Step


def _turned(x: Any, cos: Any, sin: Any) -> np.ndarray:
    first, second = np.split(np.array(x, dtype=float), 2)
    return np.concatenate([first * cos - second * sin, first * sin + second * cos])


def _problem(query: tuple[int, ...], position: int, base: int) -> Problem:
    def turned_query(so_far: Lines, order: Any = slice(None), way: int = 1) -> np.ndarray:
        angles = way * so_far["angles"]
        return _turned(np.array(query)[order], np.cos(angles), np.sin(angles))[order]

    def working(so_far: Lines) -> str:
        pairs = query[:2], query[2:], so_far["angles"]
        formulas = "{0} cos {2} − {1} sin {2}", "{0} sin {2} + {1} cos {2}"
        return "\n".join(each(formula, *pairs) for formula in formulas)

    return Problem(
        f"One head has width 4 and the base is {base}. The query ${query}$ stands at position"
        f" {position}. Angles are in radians.",
        (
            Step(
                "frequencies",
                "the frequencies of pair 0 and pair 1",
                lambda _: [1.0, base**-0.5],
                (
                    Slip(
                        "exponent_halved",
                        "Your exponent is −i / d.",
                        "It is −2i / d.",
                        lambda _: [1.0, base**-0.25],
                    ),
                    Slip(
                        "exponent_positive",
                        "Your frequencies rise.",
                        "The exponent is negative, so later pairs turn more slowly.",
                        lambda _: [1.0, base**0.5],
                    ),
                ),
                working=f"{base}^0, {base}^(−2/4)",
            ),
            Step(
                "angles",
                "the angle of each pair",
                lambda so_far: position * so_far["frequencies"],
                (
                    Slip(
                        "counted_from_one",
                        "You turned by one position too few.",
                        "Position 0 is not turned, and position 1 is turned once.",
                        lambda so_far: (position - 1) * so_far["frequencies"],
                    ),
                ),
                working=lambda so_far: each(f"{position}×{{}}", so_far["frequencies"]),
            ),
            Step(
                "turned",
                "the four features, turned, in the same order",
                turned_query,
                (
                    Slip(
                        "neighbours_paired",
                        "You paired neighbouring features.",
                        "Pair 0 is features 0 and 2. Pair 1 is features 1 and 3.",
                        lambda so_far: turned_query(so_far, [0, 2, 1, 3]),
                    ),
                    Slip(
                        "clockwise",
                        "You turned clockwise.",
                        "The minus sign belongs to the first feature of the pair.",
                        lambda so_far: turned_query(so_far, way=-1),
                    ),
                    Slip(
                        "pairs_side_by_side",
                        "You wrote each pair's results side by side.",
                        "Each goes back where it came from: both firsts, then both seconds.",
                        lambda so_far: turned_query(so_far)[[0, 2, 1, 3]],
                    ),
                    Slip(
                        "degrees",
                        "You worked in degrees.",
                        "Set your calculator to radians.",
                        lambda so_far: turned_query({"angles": np.radians(so_far["angles"])}),
                    ),
                ),
                points=1,
                working=working,
            ),
        ),
    )


def _own_numbers(rng: random.Random) -> Problem:
    query = tuple(rng.sample((-3, -2, -1, 1, 2, 3), 4))
    return _problem(
        query, rng.randrange(2, 20), rng.choice((2, 3, 4, 5, 6, 8, 10, 16, 25, 50, 100))
    )


EXERCISE = PaperExercise(
    id="rotate_by_hand",
    title="turn a query on paper",
    difficulty="Medium",
    minutes=8,
    problem=_problem((1, 2, 0, 1), position=2, base=4),
    vary=_own_numbers,
    hints=Hints(
        "The query is two points in two planes: (1, 0) and (2, 1). Each turns by its own angle.",
        r"$(a, b) \to (a\cos\theta - b\sin\theta,\ a\sin\theta + b\cos\theta)$",
        "Find two frequencies, multiply by the position, turn each pair, and put the four numbers"
        " back in their places.",
    ),
    help={
        "How can I check my result?": "Turning keeps lengths: the squares should still add to 6."
    },
)
