"""`top_p`: top-p."""

from typing import Any

from autograder.exercises.l09_decoding.shared import (
    IN_ORDER,
    SCATTERED,
    cut_mistakes,
    exact_probs,
    random_probs,
    record_probs,
)
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib.decoding import top_p


def _top_p_values(answer: Any, trial: Trial) -> None:
    # No one token reaches p, so an answer that cuts too much still gives numbers to diagnose.
    probs = random_probs(trial)
    result = trial.call(answer, probs.lerp(probs.mean(), 0.4), trial.random.uniform(0.7, 0.85))
    record_probs(trial, "result", result)


def _top_p_edges(answer: Any, trial: Trial) -> None:
    probs = exact_probs(trial)
    for p in (0.05, 0.75, 1.0):
        record_probs(trial, f"result for p = {p}", trial.call(answer, probs, p))
    short = trial.call(answer, probs * (1 - 2**-20), 1.0)
    record_probs(trial, "result when rounding leaves the total under p", short)


EXERCISE = CodeExercise(
    reference=top_p,
    title="top-p",
    difficulty="Medium",
    minutes=10,
    criteria=(Criterion("values", 2, _top_p_values), Criterion("edges", 1, _top_p_edges)),
    hints=Hints(
        "Go down the tokens from the likeliest. A token is needed if those before it fall short.",
        r"In sorted order, keep token $i$ when $\sum_{j < i} p_j < p$.",
        "Sort, and keep the order. Take running totals, less each token's own share. Zero those "
        "that are not needed, `scatter` back through the order, and renormalise.",
    ),
    help={
        "I get NaN when p is small": "You have cut every token. The one that takes the total "
        "to `p` or past it stays, so the likeliest token always does.",
        "The right numbers are in the wrong places": "`sort` returns the values and the column "
        "that each came from. Send them back there.",
    },
    local_names="ranked tokens mass_before nucleus kept",
    mistakes=(
        Mistake(
            "top_p_drops_crossing_token",
            "You cut the token that takes the total past p, so what you keep is less than p.",
            "Ask about the total before each token, not the total with it.",
            {"cumsum(dim=-1) - ranked": "cumsum(dim=-1)", "mass_before < p": "mass_before <= p"},
        ),
        Mistake(
            "top_p_exact_total",
            "When the total reaches p exactly, you keep one token more.",
            "Reaching p is enough.",
            {"mass_before < p": "mass_before <= p"},
        ),
        Mistake(
            "top_p_never_reached",
            "When rounding leaves a row's total just under p, you keep only one token.",
            "`argmax` gives 0 when nothing is True. If no total reaches p, every token stays.",
            {
                "mass_before < p": "mass_before <= mass_before.gather("
                "-1, (ranked.cumsum(-1) >= p).int().argmax(-1, True))"
            },
        ),
        Mistake(
            "top_p_divided_by_p",
            "You divide by p.",
            "The tokens that stay usually hold more than p. Divide by what they do hold.",
            {"kept.sum(dim=-1, keepdim=True)": "p"},
        ),
        Mistake(
            "top_p_from_least_likely",
            "You collect tokens from the least likely upwards.",
            "`sort` puts the smallest first unless you tell it otherwise.",
            {"descending=True": "descending=False"},
        ),
        Mistake(
            "top_p_unsorted",
            "You add up tokens in the order of their ids.",
            "The fewest tokens that reach p are the likeliest ones.",
            {"probs.sort(dim=-1, descending=True)": "probs, " + IN_ORDER},
        ),
        Mistake(
            "top_p_order_applied_twice",
            "You apply the sorting order again, where you need to undo it.",
            "`gather` reads from the given places. Its opposite writes to them.",
            {SCATTERED: "torch.gather(dim=-1, index=tokens, input="},
        ),
        *cut_mistakes("top_p"),
    ),
)
