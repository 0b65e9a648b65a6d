"""Mending a draft with four faults. Each criterion sees one of them."""

from typing import Any

import torch

from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake, OffLimits
from autograder.spec.trial import Trial
from course_lib import mended_sublayer, suspects
from course_lib.suspects import Projections


def _given(trial: Trial) -> tuple[Projections, torch.Tensor]:
    batch, seq, n_heads, d_head = trial.sizes(4, low=3)
    layer = trial.fill(Projections(n_heads * d_head, n_heads))
    return layer, trial.normal(batch, seq, n_heads * d_head)


def _causal(answer: Any, trial: Trial) -> None:
    layer, x = _given(trial)
    whole, start = trial.call(answer, layer, x), trial.call(answer, layer, x[:, :2])
    trial.same("A position's result still depends on later tokens.", whole[:, :2], start)
    rest = trial.call(answer, layer, x[:, 1:])
    trial.differ("A position's result does not depend on earlier tokens.", whole[:, 1:], rest)


def _rows_apart(answer: Any, trial: Trial) -> None:
    layer, x = _given(trial)
    whole, last = trial.call(answer, layer, x), trial.call(answer, layer, x[-1:])
    trial.same("A row's result still depends on the rest of the batch.", whole[-1:], last)
    trial.differ("Your sublayer adds nothing to `x`.", whole, x)


def _learns(answer: Any, trial: Trial) -> None:
    layer, x = _given(trial)
    trial.call(answer, layer, x).square().sum().backward()
    reached = all(p.grad is not None and bool(p.grad.any()) for p in layer.parameters())
    trial.same("Some of the layer's parameters still get no gradient.", reached, True)


def _values(answer: Any, trial: Trial) -> None:
    layer, x = _given(trial)
    trial.record("result", trial.call(answer, layer, x), "batch seq width")
    quiet = trial.call(answer, layer, x * 0.003)
    trial.record("result for a very small `x`", quiet, "batch seq width")


def _left_in(fault: suspects.Fault, name: str, headline: str, nudge: str) -> Mistake:
    return Mistake(name, headline, nudge, {fault.right: fault.wrong})


EXERCISE = CodeExercise(
    reference=mended_sublayer,
    title="mend the draft",
    difficulty="Medium",
    minutes=12,
    criteria=(
        Criterion("causal", 0.5, _causal),
        Criterion("rows apart", 0.5, _rows_apart),
        Criterion("learns", 0.5, _learns),
        Criterion("values", 1.5, _values),
    ),
    off_limits=OffLimits("`F.scaled_dot_product_attention`", ("scaled_dot_product_attention",)),
    is_unaided=True,
    local_names="batch seq width d_head centred variance normed shape q k v scores allowed weights "
    "mixed",
    mistakes=(
        _left_in(
            suspects.MASK_OFF_BY_ONE,
            "still_looks_ahead",
            "Suspect A's fault is still there.",
            "Print the mask for three tokens. What may the first one see?",
        ),
        _left_in(
            suspects.VARIANCE_OVER_THE_BATCH,
            "still_mixes_rows",
            "Suspect B's fault is still there.",
            "Write the shape beside each line. Which line works along the batch axis?",
        ),
        _left_in(
            suspects.WEIGHTS_DETACHED,
            "still_cuts_gradients",
            "Suspect C's fault is still there.",
            "Follow the path from the idle parameters to the result. Where is it cut?",
        ),
        _left_in(
            suspects.SCALED_BY_THE_WIDTH,
            "fourth_fault_left",
            "The three suspects' faults are mended, and the fourth is still there.",
            "Compare the draft with the formula for attention. How long are a query and a key?",
        ),
        Mistake(
            "scale_removed",
            "You no longer scale the scores.",
            "They do need scaling. By what?",
            {"/ math.sqrt(d_head)": ""},
        ),
        Mistake(
            "mask_too_strict",
            "A token may no longer see itself.",
            "Then the first has nothing to attend to. The diagonal is allowed.",
            {"tril()": "tril(-1)"},
        ),
        Mistake(
            "variance_over_tokens",
            "Your variance is now taken over the tokens.",
            "Layer norm works on each token by itself.",
            {"square().mean(dim=-1,": "square().mean(dim=1,"},
        ),
    ),
    hints=Hints(
        idea="Each test says where to look: at what limits a query's keys, at whatever adds up "
        "along an axis, and at the path from the queries to the result.",
        formula=r"Each head computes $\operatorname{softmax}(QK^\top / \sqrt{d_k})\,V$, where "
        "$d_k$ is the length of one head's keys.",
        outline="One fault is in the norm, one in the scores, one in the mask and one in the "
        "weights. Each takes only a few characters to mend.",
    ),
)
