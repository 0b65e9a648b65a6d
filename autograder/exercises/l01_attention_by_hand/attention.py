"""Attention with matrices and a mask."""

from typing import Any

import torch
from torch import nn

from autograder.exercises.l01_attention_by_hand.shared import (
    AVERAGED_KEYS,
    BUILT_IN_ATTENTION,
    DIVIDED_BY_WIDTH,
    NO_SCALING,
    ROWS_SUM_TO_ONE,
    SCALED_AFTER_SOFTMAX,
    SCALED_BY_KEY_COUNT,
    SCALED_BY_VALUE_WIDTH,
)
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake, OffLimits
from autograder.spec.trial import Trial
from course_lib import attention


def _attend(
    answer: Any, trial: Trial, *inputs: torch.Tensor, **mask: torch.Tensor
) -> tuple[Any, ...]:
    return trial.unpack(trial.call(answer, *inputs, **mask), "output", "weights")


def _attention_square(answer: Any, trial: Trial) -> None:
    # Self-attention's equal sizes let a transpose give wrong numbers that can be named.
    batch, seq, width = trial.sizes(3, low=3)
    output, weights = _attend(answer, trial, *(trial.normal(batch, seq, width) for _ in "qkv"))
    trial.record("weights", weights, "batch query key", draw=True)
    trial.record("output", output, "batch query d_v")
    trial.same(ROWS_SUM_TO_ONE, weights.sum(-1), 1)


def _inputs(trial: Trial) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    batch, heads, queries, keys, d_k, d_v = trial.sizes(6, low=3)
    q, k = trial.normal(batch, heads, queries, d_k), trial.normal(batch, heads, keys, d_k)
    return q, k, trial.normal(batch, heads, keys, d_v)


def _attention_any_shape(answer: Any, trial: Trial) -> None:
    q, k, v = _inputs(trial)
    output, weights = _attend(answer, trial, q, k, v)
    trial.record("weights", weights, "batch head query key")
    trial.record("output", output, "batch head query d_v")
    alone, _ = _attend(answer, trial, q[1, 1], k[1, 1], v[1, 1])
    trial.same(
        "A sequence gives another output alone than it does in a batch.", alone, output[1, 1]
    )
    # One vector added to every key shifts whole rows of scores, by a hundred or so.
    trial.record(
        "output for large scores", _attend(answer, trial, q, k + 100, v)[0], "batch head query d_v"
    )


def _attention_masked(answer: Any, trial: Trial) -> None:
    q, k, v = _inputs(trial)
    batch, _, queries, keys = *q.shape[:3], k.shape[2]
    mask = trial.mask(batch, 1, queries, keys)
    output, weights = _attend(answer, trial, q, k, v, mask=mask)
    trial.record("masked weights", weights, "batch head query key", draw=True)
    trial.record("masked output", output, "batch head query d_v")
    trial.same("A blocked key still gets some weight.", weights.masked_fill(mask, 0) > 1e-4, False)
    trial.same(ROWS_SUM_TO_ONE, weights.sum(-1), 1)
    for name, shape in {"padding": (batch, 1, 1, keys), "two-axis": (queries, keys)}.items():
        output, _ = _attend(answer, trial, q * 10, k, v, mask=trial.mask(*shape))
        trial.record(f"output under a {name} mask", output, "batch head query d_v")


def _attention_gradients(answer: Any, trial: Trial) -> None:
    q, k, v = _inputs(trial)
    mask = trial.mask(q.shape[2], k.shape[2])
    mask[0] = True  # a row with one key has a weight of 1, whatever its score
    output, _ = _attend(answer, trial, q, k, v, mask=mask)
    trial.gradients(output, q=q, k=k, v=v)


_SCALE = " / math.sqrt(q.shape[-1])"
_FILL = "scores = scores.masked_fill(~mask, -math.inf)"
_WEIGHTS = "weights = softmax(scores)"

EXERCISE = CodeExercise(
    reference=attention,
    title="attention with matrices",
    difficulty="Medium",
    minutes=15,
    criteria=(
        Criterion("values", 1, _attention_square),
        Criterion("any shape", 1, _attention_any_shape),
        Criterion("mask", 1, _attention_masked),
        Criterion("gradients", 1, _attention_gradients),
    ),
    off_limits=OffLimits(
        "`F.scaled_dot_product_attention` and `nn.MultiheadAttention`",
        BUILT_IN_ATTENTION,
        (nn.MultiheadAttention,),
    ),
    local_names="scores weights",
    mistakes=(
        Mistake.of(NO_SCALING, {_SCALE: ""}),
        Mistake.of(DIVIDED_BY_WIDTH, {_SCALE: " / q.shape[-1]"}),
        Mistake.of(SCALED_BY_KEY_COUNT, {"q.shape[-1]": "k.shape[-2]"}),
        Mistake.of(SCALED_BY_VALUE_WIDTH, {"q.shape[-1]": "v.shape[-1]"}),
        Mistake.of(SCALED_AFTER_SOFTMAX, {_SCALE: "", _WEIGHTS: _WEIGHTS + _SCALE}),
        Mistake.of(AVERAGED_KEYS, {"weights @ v": "weights @ k"}),
        Mistake(
            "multiplied_by_root",
            "You multiply the scores by the root of the key width.",
            "The scaling should make the scores of wide keys smaller.",
            {_SCALE: " * math.sqrt(q.shape[-1])"},
        ),
        Mistake(
            "root_of_model_width",
            "You scale by the width of all the heads together.",
            "Leading axes are only more copies of the same problem. Only one key's width counts.",
            {"q.shape[-1]": "q.shape[-1] * (q.shape[1] if q.ndim == 4 else 1)"},
        ),
        Mistake(
            "softmax_over_queries",
            "Your softmax runs over the queries, so columns sum to one and rows do not.",
            "Each query shares out its attention. Among what?",
            {_WEIGHTS: "weights = softmax(scores.mT).mT"},
        ),
        Mistake(
            "transposed_scores",
            "Your scores have keys down the rows and queries across.",
            "Row i should hold what query i thinks of every key. Which factor gets transposed?",
            {"q @ k.transpose": "k @ q.transpose"},
        ),
        Mistake(
            "transposes_every_axis",
            "`.T` reverses every axis, the batch included.",
            "Swap only the last two axes of the keys.",
            {"k.transpose(-2, -1)": "k.T"},
        ),
        Mistake(
            "softmax_overflows",
            "Your softmax overflows on large scores.",
            "You have already written one that does not.",
            {_WEIGHTS: "weights = scores.exp() / scores.exp().sum(-1, keepdim=True)"},
        ),
        Mistake(
            "transposes_from_the_front",
            "You swap axes 1 and 2, which are the last two only when there are three.",
            "A negative axis counts from the end.",
            {"transpose(-2, -1)": "transpose(1, 2)"},
        ),
        Mistake(
            "results_swapped",
            "You return the weights first and the output second.",
            "See the order in the docstring.",
            {"weights @ v, weights": "weights, weights @ v"},
        ),
        Mistake(
            "returns_scores",
            "You return the scores in place of the weights.",
            "The weights are what comes out of the softmax.",
            {"weights @ v, weights": "weights @ v, scores"},
        ),
        Mistake(
            "mask_as_condition",
            "You ask whether the whole mask is true, and it holds many booleans.",
            "Ask whether it `is not None`.",
            {"mask is not None": "mask"},
        ),
        Mistake(
            "mask_as_index",
            "You index with the mask, and indexing does not broadcast.",
            "The mask may have fewer axes, or axes of size 1. `masked_fill` allows that.",
            {"scores = scores.masked_fill(~mask, -math.inf)": "scores[~mask] = -math.inf"},
        ),
        Mistake(
            "mask_inverted",
            "Your mask is the wrong way round: you block the keys that are allowed.",
            "True means may attend, and `masked_fill` writes where its argument is True.",
            {"~mask": "mask"},
        ),
        Mistake(
            "blocked_scores_zero",
            "You set blocked scores to zero, so they still get weight.",
            "The exponential of zero is one. Which score has an exponential of zero?",
            {"-math.inf": "0.0"},
        ),
        Mistake(
            "mask_after_softmax",
            "You apply the mask after the softmax, so the weights no longer sum to one.",
            "A blocked key must drop out before the weights are shared.",
            {_FILL: "pass", _WEIGHTS: f"{_WEIGHTS} * (1 if mask is None else mask)"},
        ),
        Mistake(
            "mask_has_no_effect",
            "The mask has no effect on your result.",
            "If you call `masked_fill`, note that it returns a new tensor. Do you keep it?",
            {_FILL: "scores.masked_fill(~mask, -math.inf)"},
        ),
        Mistake(
            "zero_times_infinity",
            "Your allowed scores turn into NaN, as they do when zero is multiplied by infinity.",
            "Choose between a score and minus infinity, in place of doing arithmetic on the mask.",
            {_FILL: "scores = scores + (~mask) * -math.inf"},
        ),
    ),
    hints=Hints(
        idea="One matrix product gives every query's dot product with every key. A second gives "
        "every weighted average. Name axes from the end, and leading axes take care of themselves.",
        formula=r"$A = \mathrm{softmax}(QK^\top / \sqrt{d_k})$ and the output is $AV$. Blocked "
        r"scores become $-\infty$ before the softmax.",
        outline="Multiply the queries by the keys with their last two axes swapped. Scale. If "
        "there is a mask, overwrite the blocked scores. Softmax. Multiply by the values.",
    ),
    help={
        "It works for one sequence but not for a batch": "`.T` reverses all the axes. "
        "`.transpose(a, b)` swaps two, and negative numbers count from the end.",
        "I get an error about the truth value of a tensor": "Test for a mask with "
        "`mask is not None`, not with `if mask`.",
    },
)
