"""`recovery_by_hand`: how much of the answer a patch brings back."""

import random

import numpy as np

from autograder.exercises.shared.working import each, filled
from autograder.spec.exercise import Hints
from autograder.spec.paper import PaperExercise, Problem, Slip, Step


def _share(clean: float, corrupted: float, patched: float) -> float:
    return (patched - corrupted) / (clean - corrupted)


def _problem(french: tuple[int, ...], spanish: tuple[int, ...]) -> Problem:
    """The two logits in the clean, the corrupted and the patched run."""
    gaps = np.subtract(french, spanish)
    runs = zip(("clean", "corrupted", "patched"), french, spanish, strict=True)
    rows = "\n".join(f"| {run} | {first} | {second} |" for run, first, second in runs)
    return Problem(
        f"Three runs give these logits.\n\n| run | French | Spanish |\n|---|---|---|\n{rows}",
        (
            Step(
                "differences",
                "of the three runs, in order",
                lambda _: gaps,
                (
                    Slip(
                        "difference_reversed",
                        "You take French from Spanish.",
                        "The clean run's answer comes first, so that the clean run is positive.",
                        lambda _: -gaps,
                    ),
                    Slip(
                        "signs_dropped",
                        "You drop the signs.",
                        "The sign says which answer is ahead.",
                        lambda _: abs(gaps),
                    ),
                ),
                working=each("{} − {}", french, spanish),
            ),
            Step(
                "odds",
                "P(French) / P(Spanish) in the patched run",
                lambda so_far: np.exp(so_far["differences"][2]),
                (
                    Slip(
                        "ratio_of_logits",
                        "You divide the logits.",
                        "A probability is an exponential over a total, and the total cancels.",
                        lambda _: french[2] / spanish[2],
                    ),
                    Slip(
                        "probability_not_odds",
                        "That is French's share of the two.",
                        "Divide by Spanish's probability alone.",
                        lambda so_far: 1 / (1 + np.exp(-so_far["differences"][2])),
                    ),
                ),
                working=filled("e^{}", gaps[2]),
            ),
            Step(
                "recovery",
                "of the patched run",
                lambda so_far: _share(*so_far["differences"]),
                (
                    Slip(
                        "measured_from_clean",
                        "That is the share that is still missing.",
                        "The corrupted run should score 0, and the clean one 1.",
                        lambda so_far: 1 - _share(*so_far["differences"]),
                    ),
                    Slip(
                        "in_percent",
                        "You give it in percent.",
                        "On this scale the clean run is 1.",
                        lambda so_far: 100 * _share(*so_far["differences"]),
                    ),
                    Slip(
                        "one_logit_only",
                        "You follow the logit of French alone.",
                        "Adding one number to all the logits changes nothing. Use differences.",
                        lambda _: _share(*french),
                    ),
                    Slip(
                        "zero_as_the_start",
                        "You measure from a difference of zero.",
                        "Measure from where the corrupted run stands.",
                        lambda so_far: so_far["differences"][2] / so_far["differences"][0],
                    ),
                ),
                working=filled("({2} − {1}) / ({0} − {1})", *gaps),
            ),
        ),
    )


def _own_numbers(rng: random.Random) -> Problem:
    french = rng.sample(range(26, 50), 3)
    gaps = rng.randrange(4, 26), -rng.randrange(4, 26), rng.choice((-3, -2, -1, 1, 2, 3))
    problem = _problem(tuple(french), tuple(np.subtract(french, gaps).tolist()))
    return problem.reworded(f"{problem.statement}\n\nA difference is French less Spanish.")


EXERCISE = PaperExercise(
    id="recovery_by_hand",
    title="score a patch",
    difficulty="Easy",
    minutes=6,
    problem=_problem(french=(7, 3, 9), spanish=(4, 10, 10)),
    vary=_own_numbers,
    hints=Hints(
        idea="Mark the three differences on a line. How far along is the patched run, on the way "
        "from the corrupted run to the clean one?",
        formula=r"$e^a / e^b = e^{a - b}$, and recovery is (patched − corrupted) / (clean − "
        "corrupted).",
        outline="Subtract in each row. Exponentiate the last difference. Divide the distance "
        "that the patch covered by the whole distance.",
    ),
    help={"I do not know the other logits": "You need none. Both probabilities share a total."},
)
