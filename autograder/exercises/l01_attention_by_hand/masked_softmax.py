"""Rows with no allowed key."""

from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake, OffLimits
from autograder.spec.trial import Trial
from course_lib import masked_softmax


class _NanLog(TorchFunctionMode):
    saw_nan = False

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        # What `empty` returns holds whatever was in memory.
        if isinstance(result, torch.Tensor) and "empty" not in getattr(func, "__name__", ""):
            self.saw_nan |= result.is_cpu and bool(result.isnan().any())
        return result


def _empty_row_mask(trial: Trial) -> tuple[torch.Tensor, torch.Tensor]:
    batch, queries, keys = trial.sizes(3, low=3)
    mask = trial.mask(batch, queries, keys)
    mask[0, 1] = mask[-1, -1] = False
    return trial.normal(batch, queries, keys, scale=2), mask


def _ordinary_rows(answer: Any, trial: Trial) -> None:
    batch, heads, queries, keys = trial.sizes(4, low=3)
    scores, mask = trial.normal(batch, heads, queries, keys), trial.mask(batch, 1, 1, keys)
    trial.record("weights", trial.call(answer, scores, mask), "batch head query key", draw=True)
    far_apart = trial.call(answer, scores + 200 * ~mask, mask)
    trial.record("weights when blocked scores are large", far_apart, "batch head query key")


def _empty_rows(answer: Any, trial: Trial) -> None:
    scores, mask = _empty_row_mask(trial)
    with _NanLog() as log:
        weights = trial.call(answer, scores, mask)
    trial.record("weights", weights, "batch query key", draw=True)
    if log.saw_nan:
        trial.advise(
            "Your code makes a NaN for an empty row and then covers it up. That does no harm here, "
            "but it would hide a NaN that came from a real fault too. Try not to make one."
        )


def _empty_row_gradients(answer: Any, trial: Trial) -> None:
    scores, mask = _empty_row_mask(trial)
    trial.gradients(trial.call(answer, scores, mask), scores=scores)


_GUARDED_FILL = "softmax(scores.masked_fill(~mask & has_key, -math.inf))"

EXERCISE = CodeExercise(
    reference=masked_softmax,
    title="rows with no allowed key",
    difficulty="Hard",
    minutes=10,
    criteria=(
        Criterion("ordinary rows", 0.5, _ordinary_rows),
        Criterion("empty rows", 1, _empty_rows),
        Criterion("gradients", 0.5, _empty_row_gradients),
    ),
    off_limits=OffLimits(
        "`torch.masked`", ("safe_softmax", "masked_softmax"), (torch.masked.softmax,)
    ),
    local_names="has_key weights",
    mistakes=(
        Mistake(
            "empty_row_is_nan",
            "A row with no allowed key comes out as NaN.",
            "Its softmax is 0 / 0. How could that row avoid being all minus infinity?",
            {" & has_key": ""},
        ),
        Mistake(
            "empty_row_is_uniform",
            "A row with no allowed key spreads its weight evenly over the blocked keys.",
            "Equal scores give equal weights, however low they are. That row needs one more step.",
            {"~mask & has_key, -math.inf": "~mask, -1e9", "weights * has_key": "weights"},
        ),
        Mistake(
            "empty_row_is_unmasked",
            "A row with no allowed key attends as if there were no mask.",
            "That avoids the NaN. Now those rows have to become zero.",
            {"weights * has_key": "weights"},
        ),
        Mistake(
            "any_drops_axis",
            "`any` dropped the last axis, so its result no longer lines up with the rows.",
            "Print its shape. It should end in 1.",
            {", keepdim=True": ""},
        ),
        Mistake(
            "renormalised_after_softmax",
            "You mask after the softmax, and then divide by what is left.",
            "If a blocked score is far the largest, nothing is left. Block before the softmax.",
            {
                "softmax(scores.masked_fill(~mask & has_key, -math.inf))": "softmax(scores) * mask",
                "weights * has_key": "weights / (weights.sum(-1, keepdim=True) + 1e-9)",
            },
        ),
        Mistake(
            "nan_in_gradients",
            "Your weights are right, but their gradients hold NaN.",
            "Replacing a NaN afterwards hides it only on the way forward. Avoid making one.",
            {
                _GUARDED_FILL: "softmax(scores + torch.where(mask, 0.0, -math.inf))",
                "weights * has_key": "weights.nan_to_num()",
            },
        ),
        Mistake(
            "mask_after_softmax",
            "You apply the mask after the softmax, so the weights no longer sum to one.",
            "A blocked key must drop out before the weights are shared.",
            {_GUARDED_FILL: "softmax(scores) * mask"},
        ),
    ),
    hints=Hints(
        idea="Do not let an empty row reach the softmax as all minus infinity. Give it any finite "
        "scores, and clear it afterwards.",
        formula=r"$w = h \cdot \mathrm{softmax}(s')$, where $h$ is 1 if the row has an allowed key "
        r"and 0 if not, and $s'$ is blocked only in rows where $h$ is 1.",
        outline="Find which rows have an allowed key, keeping the axis. Block scores in those rows "
        "only. Take the softmax. Zero the other rows.",
    ),
    help={
        "How do I find the empty rows?": "`any` reduces booleans along an axis, as `sum` does "
        "numbers, and takes `keepdim` too.",
    },
)
