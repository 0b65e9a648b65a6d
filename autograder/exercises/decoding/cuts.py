"""Cutting the tail of a distribution: top-k and top-p."""

from typing import Any

from autograder.exercises.decoding.sampling import exact_probs, random_probs, record_probs
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib.decoding import top_k, top_p


def _top_k_values(answer: Any, trial: Trial) -> None:
    record_probs(
        trial, "result", trial.call(answer, random_probs(trial), trial.random.randint(2, 4))
    )


def _top_k_extremes(answer: Any, trial: Trial) -> None:
    probs = random_probs(trial)
    record_probs(trial, "result for k = 1", trial.call(answer, probs, 1))
    record_probs(trial, "result for k = 50", trial.call(answer, probs, 50))


_RENORMALISED = "kept / kept.sum(dim=-1, keepdim=True)"
_IN_ORDER = "torch.ones_like(probs).long().cumsum(-1) - 1"
_SCATTERED = "torch.zeros_like(probs).scatter(-1, tokens, "


def _sharing_mistakes(cut: str) -> tuple[Mistake, ...]:
    """Both cuts end by sharing out what was removed, and go wrong there in the same ways."""
    return (
        Mistake(
            f"{cut}_not_renormalised",
            "You keep the right tokens, but they no longer sum to one.",
            "The probability that was cut has to be shared among those that stay.",
            {_RENORMALISED: "kept"},
        ),
        Mistake(
            f"{cut}_softmax_of_probabilities",
            "You take a softmax of probabilities, which brings back every token you cut.",
            "A softmax is for logits: exp(0) is 1. These only need scaling to sum to one.",
            {_RENORMALISED: "kept.softmax(dim=-1)"},
        ),
        Mistake(
            f"{cut}_normalised_over_batch",
            "You divide by the total of the whole batch.",
            "Each row has its own total.",
            {_RENORMALISED: "kept / kept.sum()"},
        ),
        Mistake(
            f"{cut}_left_sorted",
            "Your probabilities are in sorted order, so they belong to the wrong tokens.",
            "A column is a token's id. Put each value back where it came from.",
            {_SCATTERED: _SCATTERED.replace("tokens", _IN_ORDER)},
        ),
    )


TOP_K = CodeExercise(
    reference=top_k,
    title="top-k",
    difficulty="Medium",
    minutes=6,
    criteria=(Criterion("values", 1, _top_k_values), Criterion("extreme k", 1, _top_k_extremes)),
    hints=Hints(
        "Find each row's largest values and where they are. Everything else becomes zero.",
        r"$p'_i = p_i / \sum_{j \in K} p_j$ for $i$ in the kept set $K$, and 0 otherwise.",
        "Limit k to the vocabulary. `topk` gives values and places; `scatter` writes them into "
        "zeros. Divide by each row's sum.",
    ),
    help={
        "I get “selected index k out of range”": "`topk` refuses a `k` larger than the axis.",
    },
    mistakes=(
        Mistake(
            "top_k_keeps_least_likely",
            "You keep the k least likely tokens.",
            "`sort` puts the smallest first unless you tell it otherwise.",
            {"shape[-1]), dim=-1)": "shape[-1]), dim=-1, largest=False)"},
        ),
        Mistake(
            "top_k_one_too_few",
            "You keep k - 1 tokens.",
            "The k-th largest is itself one of those that stay.",
            {"min(k, probs.shape[-1])": "min(k, probs.shape[-1]) - 1"},
        ),
        Mistake(
            "top_k_one_too_many",
            "You keep k + 1 tokens.",
            "Counting from 0, where in sorted order is the k-th largest?",
            {"min(k, ": "min(k + 1, "},
        ),
        Mistake(
            "top_k_beyond_vocabulary",
            "Your code fails when k is larger than the vocabulary.",
            "Then there is nothing to cut.",
            {"min(k, probs.shape[-1])": "k"},
        ),
        *_sharing_mistakes("top_k"),
    ),
)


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


TOP_P = CodeExercise(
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
            {"probs.sort(dim=-1, descending=True)": "probs, " + _IN_ORDER},
        ),
        Mistake(
            "top_p_order_applied_twice",
            "You apply the sorting order again, where you need to undo it.",
            "`gather` reads from the given places. Its opposite writes to them.",
            {_SCATTERED: "torch.gather(dim=-1, index=tokens, input="},
        ),
        *_sharing_mistakes("top_p"),
    ),
)
