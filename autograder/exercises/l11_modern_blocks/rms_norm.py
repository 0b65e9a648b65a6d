"""`RMSNorm`: RMSNorm."""

from typing import Any

from torch import Tensor

from autograder.exercises.l11_modern_blocks.shared import record_size
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake, OffLimits
from autograder.spec.trial import Trial
from course_lib.rms_norm import RMSNorm


def _norm_start(answer: Any, trial: Trial) -> None:
    (d_model,) = trial.sizes(1, low=4)
    record_size(trial.build(answer, d_model), trial)
    trial.record("`weight` of a new layer", trial.call(answer, d_model).weight, "d_model")


def _normed(answer: Any, trial: Trial) -> tuple[Any, Tensor, Tensor]:
    batch, seq, d_model = trial.sizes(3, low=3)
    norm = trial.build(answer, d_model, trial.random.uniform(0.3, 0.7))
    x = trial.normal(batch, seq, d_model) + 0.7
    return norm, x, trial.call(norm, x)


def _norm_values(answer: Any, trial: Trial) -> None:
    norm, x, output = _normed(answer, trial)
    trial.record("output", output, "batch seq d_model")
    trial.record("output for two axes", trial.call(norm, x[0]), "seq d_model")
    faint = trial.call(trial.build(answer, x.shape[-1]), x / 1000)
    trial.record("output for tiny inputs, with the default `eps`", faint, "batch seq d_model")


def _norm_gradients(answer: Any, trial: Trial) -> None:
    norm, x, output = _normed(answer, trial)
    trial.gradients(output, x=x, weight=norm.weight)


_SQUARES = "(x * x).mean(dim=-1, keepdim=True)"
_SCALED = "x * torch.rsqrt(mean_square + self.eps)"

EXERCISE = CodeExercise(
    reference=RMSNorm,
    title="RMSNorm",
    difficulty="Easy",
    minutes=6,
    criteria=(
        Criterion("parameters", 0.5, _norm_start),
        Criterion("values", 1, _norm_values),
        Criterion("gradients", 0.5, _norm_gradients),
    ),
    local_names="mean_square y",
    mistakes=(
        Mistake(
            "mean_subtracted",
            "You subtract the mean, as LayerNorm does.",
            "RMSNorm only rescales.",
            {"mean_square = ": "x = x - x.mean(-1, keepdim=True)\n        mean_square = "},
        ),
        Mistake(
            "mean_before_square",
            "You square the mean of the features.",
            "Square first, so that positive and negative features cannot cancel.",
            {_SQUARES: "x.mean(-1, keepdim=True) ** 2"},
        ),
        Mistake(
            "variance_for_mean_square",
            "You divide by the standard deviation.",
            "A variance takes off the mean before squaring. Square the features as they are.",
            {_SQUARES: "x.var(-1, keepdim=True, correction=0)"},
        ),
        Mistake(
            "sum_of_squares",
            "You divide by the length of the vector.",
            "That grows with the width. Take the mean of the squares.",
            {").mean(": ").sum("},
        ),
        Mistake(
            "eps_outside_root",
            "Your epsilon is outside the root.",
            "It is added to the mean square.",
            {_SCALED: "x / (mean_square.sqrt() + self.eps)"},
        ),
        Mistake(
            "eps_ignored",
            "You do not use the `eps` that is passed in.",
            "Published models choose their own, so keep the argument.",
            {"self.eps = eps": "self.eps = 1e-5"},
        ),
        Mistake(
            "no_root",
            "You divide by the mean square, not by its root.",
            "Doubling x should leave the output as it was.",
            {_SCALED: "x / (mean_square + self.eps)"},
        ),
        Mistake(
            "across_tokens",
            "Your mean runs across the tokens.",
            "Each token is scaled by its own features.",
            {"dim=-1": "dim=-2"},
        ),
        Mistake(
            "gain_unused",
            "You never apply the gain.",
            "`weight` multiplies the normalised features.",
            {" * self.weight": ""},
        ),
        Mistake(
            "gain_starts_at_zero",
            "Your gain starts at zero.",
            "A new layer would output nothing. Which value leaves the features alone?",
            {"torch.ones": "torch.zeros"},
        ),
        Mistake(
            "has_bias",
            "Your layer has a second parameter.",
            "RMSNorm has a gain and no bias.",
            {
                "self.eps = eps": "self.eps = eps\n"
                "        self.bias = nn.Parameter(torch.zeros(d_model))"
            },
        ),
        Mistake(
            "size_detached",
            "Your mean square is cut from the graph.",
            "It depends on x, so gradients have to flow through it.",
            {_SQUARES: _SQUARES + ".detach()"},
        ),
    ),
    off_limits=OffLimits("`nn.RMSNorm` and `F.rms_norm`", ("rms_norm", "fused_rms_norm")),
    hints=Hints(
        "It is your LayerNorm with the mean and the bias taken out.",
        r"$y = g \odot x / \sqrt{\text{mean}(x^2) + \epsilon}$",
        "Keep `eps` and make `weight`. Average the squares over the last axis, add `eps`, divide"
        " by the root and multiply by `weight`.",
    ),
    help={"The division fails on shapes": "Keep the averaged axis, with `keepdim=True`."},
)
