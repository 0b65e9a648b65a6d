"""`rotate_by_hand`: turn a query on paper."""

from typing import Any

import numpy as np

from autograder.spec.exercise import Hints
from autograder.spec.paper import Lines, PaperExercise, Problem, Slip, Step


def _turned(x: Any, cos: Any, sin: Any) -> np.ndarray:
    first, second = np.split(np.array(x, dtype=float), 2)
    return np.concatenate([first * cos - second * sin, first * sin + second * cos])


def _query(so_far: Lines, order: Any = slice(None), way: int = 1) -> np.ndarray:
    angles = way * so_far["angles"]
    return _turned(np.array([1, 2, 0, 1])[order], np.cos(angles), np.sin(angles))[order]


EXERCISE = PaperExercise(
    id="rotate_by_hand",
    title="turn a query on paper",
    difficulty="Medium",
    minutes=8,
    problem=Problem(
        "One head has width 4 and the base is 4. The query $(1, 2, 0, 1)$ stands at position 2."
        " Angles are in radians.",
        (
            Step(
                "frequencies",
                "the frequencies of pair 0 and pair 1",
                lambda _: [1.0, 0.5],
                (
                    Slip(
                        "exponent_halved",
                        "Your exponent is −i / d.",
                        "It is −2i / d.",
                        lambda _: [1.0, 4**-0.25],
                    ),
                    Slip(
                        "exponent_positive",
                        "Your frequencies rise.",
                        "The exponent is negative, so later pairs turn more slowly.",
                        lambda _: [1.0, 2.0],
                    ),
                ),
            ),
            Step(
                "angles",
                "the angle of each pair",
                lambda so_far: 2 * so_far["frequencies"],
                (
                    Slip(
                        "counted_from_one",
                        "You turned by one position too few.",
                        "Position 0 is not turned, and position 2 is turned twice.",
                        lambda so_far: so_far["frequencies"],
                    ),
                ),
            ),
            Step(
                "turned",
                "the four features after turning, in their original order",
                _query,
                (
                    Slip(
                        "neighbours_paired",
                        "You paired neighbouring features.",
                        "Pair 0 is features 0 and 2. Pair 1 is features 1 and 3.",
                        lambda so_far: _query(so_far, [0, 2, 1, 3]),
                    ),
                    Slip(
                        "clockwise",
                        "You turned clockwise.",
                        "The minus sign belongs to the first feature of the pair.",
                        lambda so_far: _query(so_far, way=-1),
                    ),
                    Slip(
                        "pairs_side_by_side",
                        "You wrote each pair's results side by side.",
                        "Each goes back where it came from: both firsts, then both seconds.",
                        lambda so_far: _query(so_far)[[0, 2, 1, 3]],
                    ),
                    Slip(
                        "degrees",
                        "You worked in degrees.",
                        "Set your calculator to radians.",
                        lambda so_far: _query({"angles": np.radians(so_far["angles"])}),
                    ),
                ),
                points=1,
            ),
        ),
    ),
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
