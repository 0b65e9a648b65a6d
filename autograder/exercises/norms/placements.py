"""pre_ln and post_ln. Each one's model answer is a mistake in the other."""

from typing import Any

import torch
from torch import Tensor, nn

from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib import post_ln, pre_ln

AXES = "batch token feature"


def _setting(t: Trial) -> tuple[Tensor, nn.Module, nn.Module]:
    batch, seq, d_model = t.sizes(3, low=4)
    sublayer = t.fill(nn.Sequential(nn.Linear(d_model, d_model), nn.Softplus()))
    return t.normal(batch, seq, d_model, scale=2), sublayer, t.fill(nn.LayerNorm(d_model))


def _values(answer: Any, t: Trial) -> None:
    t.record("result", t.call(answer, *_setting(t)), AXES)

    def mix_tokens(h: Tensor) -> Tensor:
        return h.cumsum(dim=1).sin()

    result = t.call(answer, t.normal(*t.sizes(3)), mix_tokens, torch.tanh)
    t.record("result with plain functions", result, AXES)


def _gradients(answer: Any, t: Trial) -> None:
    x, sublayer, norm = _setting(t)
    parts = nn.ModuleDict({"sublayer": sublayer, "norm": norm})
    t.gradients(t.call(answer, x, sublayer, norm), parts, x=x)


_CRITERIA = (Criterion("values", 1, _values), Criterion("gradients", 0.5, _gradients))
_PRE, _POST = "x + sublayer(norm(x))", "norm(x + sublayer(x))"
_OWN_NORM = "F.layer_norm(x, x.shape[-1:])"


def _mistakes(right: str, aim: str) -> tuple[Mistake, ...]:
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
        "norm_missing": ("You never apply the norm.", "x + sublayer(x)"),
    }
    in_place = {_PRE: "x.add_(sublayer(norm(x)))", _POST: "norm(x.add_(sublayer(x)))"}
    return (
        *(Mistake(name, said, aim, {right: wrong}) for name, (said, wrong) in misplaced.items()),
        Mistake(
            "other_placement",
            f"You have written {'Post-LN' if right == _PRE else 'Pre-LN'}.",
            aim,
            {right: _POST if right == _PRE else _PRE},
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


_IN_PLACE_HELP = {
    "It says that I change my input": "On tensors, `x += y` overwrites the caller's `x`. "
    "`x = x + y` makes a new tensor.",
}

POST_LN = CodeExercise(
    reference=post_ln,
    title="a Post-LN step",
    difficulty="Easy",
    minutes=4,
    criteria=_CRITERIA,
    mistakes=_mistakes(
        _POST,
        "In Post-LN the norm is the last thing to happen, and it sees both paths together.",
    ),
    hints=Hints(
        idea="Follow the left-hand diagram from the bottom. Each box is one call.",
        formula=r"$y = \mathrm{LN}(x + f(x))$",
        outline="Run the sublayer on the input. Add the input. Normalise the sum.",
    ),
    help=_IN_PLACE_HELP,
)

PRE_LN = CodeExercise(
    reference=pre_ln,
    title="a Pre-LN step",
    difficulty="Easy",
    minutes=4,
    criteria=_CRITERIA,
    mistakes=_mistakes(
        _PRE,
        "In Pre-LN only the sublayer sees the normalised tensor. The skip carries the input.",
    ),
    hints=Hints(
        idea="Follow the right-hand diagram from the bottom. The paths part before the norm.",
        formula=r"$y = x + f(\mathrm{LN}(x))$",
        outline="Normalise the input under a new name. Run the sublayer on that. Add the original.",
    ),
    help={
        "I normalise first and it still fails": "If you store the normalised tensor under the "
        "name `x`, what is left for the skip path?",
        **_IN_PLACE_HELP,
    },
)
