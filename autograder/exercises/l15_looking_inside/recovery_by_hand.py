"""`recovery_by_hand`: how much of the answer a patch brings back."""

import numpy as np

from autograder.spec.exercise import Hints
from autograder.spec.paper import PaperExercise, Problem, Slip, Step


def _share(clean: float, corrupted: float, patched: float) -> float:
    return (patched - corrupted) / (clean - corrupted)


EXERCISE = PaperExercise(
    id="recovery_by_hand",
    title="score a patch",
    difficulty="Easy",
    minutes=6,
    problem=Problem(
        "Three runs give these logits.\n\n"
        "| run | French | Spanish |\n|---|---|---|\n"
        "| clean | 7 | 4 |\n| corrupted | 3 | 10 |\n| patched | 9 | 10 |",
        (
            Step(
                "differences",
                "of the three runs, in order",
                lambda _: [3, -7, -1],
                (
                    Slip(
                        "difference_reversed",
                        "You take French from Spanish.",
                        "The clean run's answer comes first, so that the clean run is positive.",
                        lambda _: [-3, 7, 1],
                    ),
                    Slip(
                        "signs_dropped",
                        "You drop the signs.",
                        "The sign says which answer is ahead.",
                        lambda _: [3, 7, 1],
                    ),
                ),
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
                        lambda _: 0.9,
                    ),
                    Slip(
                        "probability_not_odds",
                        "That is French's share of the two.",
                        "Divide by Spanish's probability alone.",
                        lambda so_far: 1 / (1 + np.exp(-so_far["differences"][2])),
                    ),
                ),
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
                        "one_logit_only",
                        "You follow the logit of French alone.",
                        "Adding one number to all the logits changes nothing. Use differences.",
                        lambda _: 1.5,
                    ),
                    Slip(
                        "zero_as_the_start",
                        "You measure from a difference of zero.",
                        "Measure from where the corrupted run stands.",
                        lambda so_far: so_far["differences"][2] / so_far["differences"][0],
                    ),
                ),
            ),
        ),
    ),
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
