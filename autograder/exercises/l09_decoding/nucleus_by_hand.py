"""Temperature and top-p on paper."""

import random
from typing import Any

import numpy as np

from autograder.exercises.shared.working import added, each, shown
from autograder.spec.exercise import Hints
from autograder.spec.paper import Drill, PaperExercise, Problem, Slip, Step


def _nucleus_problem(logits: list[float], temperature: float, p: float) -> Problem:
    """The logits are in falling order."""
    scores = np.array(logits)

    def shares(values: np.ndarray) -> np.ndarray:
        return values / values.sum()

    def needed(lines: Any) -> int:
        return int((np.cumsum(lines["probabilities"])[:-1] < p).sum()) + 1

    def kept(lines: Any) -> np.ndarray:
        return lines["probabilities"] * (np.arange(len(scores)) < lines["kept"])

    multiplied = Slip(
        "temperature_multiplies",
        "You multiplied by the temperature.",
        "A temperature under 1 widens the gaps between logits.",
        lambda _: scores * temperature,
    )
    untempered = Slip(
        "temperature_has_no_effect",
        "That is the softmax of the logits as they were given.",
        "Use the line above.",
        lambda _: shares(np.exp(scores)),
    )
    short = Slip(
        "top_p_drops_crossing_token",
        "Those tokens add up to less than p.",
        "The token that takes the total past p stays.",
        lambda lines: needed(lines) - 1,
    )
    unshared = Slip(
        "top_p_not_renormalised",
        "These no longer sum to one.",
        "Share the probability that was cut among the tokens that stay.",
        kept,
    )
    by_p = Slip(
        "top_p_divided_by_p",
        "You divided by p.",
        "The tokens that stay hold a little more than p. Divide by what they do hold.",
        lambda lines: kept(lines) / p,
    )
    return Problem(
        f"Four tokens have the logits {logits}. Apply a temperature of {temperature}, then top-p "
        f"with p = {p}.",
        (
            Step(
                "scaled",
                "the four logits at this temperature",
                lambda _: scores / temperature,
                (multiplied,),
                working=each(f"{{}} / {temperature}", scores),
            ),
            Step(
                "probabilities",
                "their softmax",
                lambda lines: shares(np.exp(lines["scaled"])),
                (untempered,),
                working=lambda lines: (
                    f"The exponentials sum to {added(np.exp(lines['scaled']))}.\n"
                    + each(f"e^{{}} / {shown(np.exp(lines['scaled']).sum())}", lines["scaled"])
                ),
            ),
            Step(
                "kept",
                "how many tokens top-p keeps",
                needed,
                (short,),
                working=lambda lines: (
                    f"The running totals are {shown(np.cumsum(lines['probabilities']))}. "
                    f"Stop at the first to reach {p}."
                ),
            ),
            Step(
                "final",
                "all four probabilities after the cut",
                lambda lines: shares(kept(lines)),
                (unshared, by_p),
                working=lambda lines: each(f"{{}} / {shown(kept(lines).sum())}", kept(lines)),
            ),
        ),
    )


def _is_clear(problem: Problem, p: float) -> bool:
    """A total too near p would make the count depend on how the learner rounds."""
    return bool(np.abs(np.cumsum(problem.solve()["probabilities"]) - p).min() > 0.03)


def _fresh_nucleus(rng: random.Random) -> Problem:
    while True:
        logits = [half / 2 for half in sorted(rng.sample(range(-3, 6), 4), reverse=True)]
        p = rng.choice((0.6, 0.7, 0.8, 0.9))
        problem = _nucleus_problem(logits, rng.choice((0.5, 2.0)), p)
        if _is_clear(problem, p):
            return problem


def _own_numbers(rng: random.Random) -> Problem:
    while True:
        logits = [tenths / 10 for tenths in sorted(rng.sample(range(-15, 25), 4), reverse=True)]
        p = rng.choice((0.6, 0.7, 0.8, 0.9))
        problem = _nucleus_problem(logits, rng.choice((0.4, 0.5, 2.0, 2.5)), p)
        if _is_clear(problem, p) and problem.solve()["kept"] in (2, 3):
            return problem


EXERCISE = PaperExercise(
    id="nucleus_by_hand",
    title="temperature and top-p by hand",
    difficulty="Easy",
    minutes=6,
    problem=_nucleus_problem([1.0, 0.5, 0.0, -1.0], 0.5, 0.8),
    vary=_own_numbers,
    hints=Hints(
        "Temperature acts on the logits, and the cut on the probabilities that result.",
        r"$p_i = e^{z_i / T} / \sum_j e^{z_j / T}$. Keep tokens until their total reaches $p$.",
        "Divide, take exponentials and divide by their sum. Add up from the left until you reach "
        "p. Divide those by their total, and write 0 for the rest.",
    ),
    help={"How exact must I be?": "Two decimals are enough. The count is a whole number."},
)

DRILL = Drill("nucleus", "Temperature and top-p", _fresh_nucleus)
