"""RMSNorm, on paper and in code."""

from typing import Any

import numpy as np
from torch import Tensor

from autograder.exercises.modern_blocks.common import record_size
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake, OffLimits
from autograder.spec.paper import PaperExercise, Problem, Slip, Step
from autograder.spec.trial import Trial
from course_lib.rms_norm import RMSNorm

TOKEN, GAIN = np.array([1.0, -1.0, 3.0, 5.0]), np.array([1.0, 2.0, 1.0, 0.5])

RMS_NORM_BY_HAND = PaperExercise(
    id="rms_norm_by_hand",
    title="RMSNorm on paper",
    difficulty="Easy",
    minutes=4,
    problem=Problem(
        r"A token is $x = (1, -1, 3, 5)$ and the gain is $g = (1, 2, 1, 0.5)$. "
        r"Take $\epsilon = 0$.",
        (
            Step(
                "rms",
                "the root of the mean of the squares",
                lambda _: np.sqrt(np.mean(TOKEN**2)),
                (
                    Slip(
                        "mean_subtracted",
                        "That is the standard deviation.",
                        "RMSNorm squares the features as they are, with no mean taken off.",
                        lambda _: TOKEN.std(),
                    ),
                    Slip(
                        "sum_of_squares",
                        "That is the length of the vector.",
                        "Divide by the number of features before taking the root.",
                        lambda _: np.linalg.norm(TOKEN),
                    ),
                    Slip(
                        "no_root",
                        "That is the mean square.",
                        "One step is left.",
                        lambda _: np.mean(TOKEN**2),
                    ),
                ),
            ),
            Step(
                "output",
                "the four outputs",
                lambda so_far: TOKEN / so_far["rms"] * GAIN,
                (
                    Slip(
                        "gain_forgotten",
                        "You left out the gain.",
                        "Each feature is multiplied by its own entry of g.",
                        lambda so_far: TOKEN / so_far["rms"],
                    ),
                    Slip(
                        "centred",
                        "You subtracted the mean.",
                        "RMSNorm only rescales.",
                        lambda so_far: (TOKEN - TOKEN.mean()) / so_far["rms"] * GAIN,
                    ),
                ),
            ),
        ),
    ),
    hints=Hints(
        "Read the name backwards: square, mean, root.",
        r"$y_i = g_i \, x_i / \text{rms}$",
        "Add the four squares, divide by 4 and take the root. Divide x by that, and apply g.",
    ),
    help={"My outputs do not average zero": "They need not. Only LayerNorm centres a token."},
)


def _norm_start(answer: Any, t: Trial) -> None:
    (d_model,) = t.sizes(1, low=4)
    record_size(t.build(answer, d_model), t)
    t.record("`weight` of a new layer", t.call(answer, d_model).weight, "d_model")


def _normed(answer: Any, t: Trial) -> tuple[Any, Tensor, Tensor]:
    batch, seq, d_model = t.sizes(3, low=3)
    norm = t.build(answer, d_model, t.random.uniform(0.3, 0.7))
    x = t.normal(batch, seq, d_model) + 0.7
    return norm, x, t.call(norm, x)


def _norm_values(answer: Any, t: Trial) -> None:
    norm, x, output = _normed(answer, t)
    t.record("output", output, "batch seq d_model")
    t.record("output for two axes", t.call(norm, x[0]), "seq d_model")
    faint = t.call(t.build(answer, x.shape[-1]), x / 1000)
    t.record("output for tiny inputs, with the default `eps`", faint, "batch seq d_model")


def _norm_gradients(answer: Any, t: Trial) -> None:
    norm, x, output = _normed(answer, t)
    t.gradients(output, x=x, weight=norm.weight)


_SQUARES = "(x * x).mean(dim=-1, keepdim=True)"
_SCALED = "x * torch.rsqrt(mean_square + self.eps)"

RMS_NORM = CodeExercise(
    reference=RMSNorm,
    title="RMSNorm",
    difficulty="Easy",
    minutes=6,
    criteria=(
        Criterion("parameters", 0.5, _norm_start),
        Criterion("values", 1, _norm_values),
        Criterion("gradients", 0.5, _norm_gradients),
    ),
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
