"""What several of this lesson's exercises share."""

from typing import Any

import torch
from torch import Tensor, nn

from autograder.spec.exercise import Criterion, Mistake
from autograder.spec.trial import Trial

AXES = "batch token feature"


def _setting(trial: Trial) -> tuple[Tensor, nn.Module, nn.Module]:
    batch, seq, d_model = trial.sizes(3, low=4)
    sublayer = trial.fill(nn.Sequential(nn.Linear(d_model, d_model), nn.Softplus()))
    return trial.normal(batch, seq, d_model, scale=2), sublayer, trial.fill(nn.LayerNorm(d_model))


def _values(answer: Any, trial: Trial) -> None:
    trial.record("result", trial.call(answer, *_setting(trial)), AXES)

    def mix_tokens(h: Tensor) -> Tensor:
        return h.cumsum(dim=1).sin()

    result = trial.call(answer, trial.normal(*trial.sizes(3)), mix_tokens, torch.tanh)
    trial.record("result with plain functions", result, AXES)


def _gradients(answer: Any, trial: Trial) -> None:
    x, sublayer, norm = _setting(trial)
    parts = nn.ModuleDict({"sublayer": sublayer, "norm": norm})
    trial.gradients(trial.call(answer, x, sublayer, norm), parts, x=x)


PLACEMENT_CRITERIA = (Criterion("values", 1, _values), Criterion("gradients", 0.5, _gradients))
PRE_LN_STEP, POST_LN_STEP = "x + sublayer(norm(x))", "norm(x + sublayer(x))"
_OWN_NORM = "F.layer_norm(x, x.shape[-1:])"


def placement_mistakes(right: str, aim: str) -> tuple[Mistake, ...]:
    """`aim` says where the norm belongs."""
    misplaced = {
        "norm_on_branch": (
            "You normalise the sublayer's output, before the add.",
            "x + norm(sublayer(x))",
        ),
        "skip_is_normalised": (
            "Your skip path carries the normalised tensor, not the input.",
            "norm(x) + sublayer(norm(x))",
        ),
        "only_skip_normalised": ("You normalise the skip path alone.", "norm(x) + sublayer(x)"),
        "norm_used_twice": (
            "You normalise both before the sublayer and after the add.",
            "norm(x + sublayer(norm(x)))",
        ),
        "norm_missing": ("The norm has no effect on your result.", "x + sublayer(x)"),
    }
    in_place = {PRE_LN_STEP: "x.add_(sublayer(norm(x)))", POST_LN_STEP: "norm(x.add_(sublayer(x)))"}
    return (
        *(Mistake(name, said, aim, {right: wrong}) for name, (said, wrong) in misplaced.items()),
        Mistake(
            "other_placement",
            f"You have written {'Post-LN' if right == PRE_LN_STEP else 'Pre-LN'}.",
            aim,
            {right: POST_LN_STEP if right == PRE_LN_STEP else PRE_LN_STEP},
        ),
        Mistake(
            "residual_missing",
            "Your step has no skip path.",
            "The sublayer's output is a correction. What is it added to?",
            {"x + sublayer": "sublayer"},
        ),
        Mistake(
            "skip_overwritten",
            "You add the sublayer's output to itself.",
            "If you store that output under the name `x`, what is left for the skip path?",
            {"x + sublayer": "2 * sublayer"},
        ),
        Mistake(
            "skip_detached",
            "No gradient flows back along the skip path.",
            "Carrying the gradient is what that path is for. Does it need `detach` or `data`?",
            {"x + sublayer": "x.detach() + sublayer"},
        ),
        Mistake(
            "norm_argument_ignored",
            "You use a norm of your own in place of the one that you were given.",
            "The caller's `norm` holds the gain and bias that it has learned.",
            {f"return {right}": f"norm = lambda x: {_OWN_NORM}; return {right}"},
        ),
        Mistake(
            "changes_input",
            "You add in place, which overwrites the caller's tensor.",
            "Backpropagation still needs the old values. `+=` changes a tensor, and `+` makes one.",
            {right: in_place[right]},
        ),
    )


IN_PLACE_HELP = {
    "It says that I change my input": "On tensors, `x += y` overwrites the caller's `x`. "
    "`x = x + y` makes a new tensor.",
}
