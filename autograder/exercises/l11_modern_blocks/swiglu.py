"""SwiGLU."""

from typing import Any

from torch import Tensor

from autograder.exercises.l11_modern_blocks.shared import record_size
from autograder.spec.edits import Everywhere
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib.swiglu import SwiGLU


def _gated(answer: Any, trial: Trial) -> tuple[Any, Tensor]:
    batch, seq, d_model, d_ff = trial.sizes(4, low=3)
    return trial.build(answer, d_model, d_ff), trial.normal(batch, seq, d_model, scale=2)


def _gated_size(answer: Any, trial: Trial) -> None:
    record_size(_gated(answer, trial)[0], trial)


def _gated_values(answer: Any, trial: Trial) -> None:
    layer, x = _gated(answer, trial)
    trial.record("output", trial.call(layer, x), "batch seq d_model")
    trial.record("output for two axes", trial.call(layer, x[0]), "seq d_model")


def _gated_gradients(answer: Any, trial: Trial) -> None:
    layer, x = _gated(answer, trial)
    weights = {name: getattr(layer, name).weight for name in ("gate", "up", "down")}
    trial.gradients(trial.call(layer, x), x=x, **weights)


_PRODUCT = "F.silu(self.gate(x)) * self.up(x)"

EXERCISE = CodeExercise(
    reference=SwiGLU,
    title="SwiGLU",
    difficulty="Easy",
    minutes=6,
    criteria=(
        Criterion("parameters", 0.5, _gated_size),
        Criterion("values", 1, _gated_values),
        Criterion("gradients", 0.5, _gated_gradients),
    ),
    local_names="hidden",
    mistakes=(
        Mistake(
            "has_bias",
            "Your linear layers have biases.",
            "`nn.Linear` makes one unless told not to, and SmolLM2's file has none.",
            {Everywhere(", bias=False"): ""},
        ),
        Mistake(
            "activation_on_up",
            "You apply SiLU to `up` and not to `gate`.",
            "It would train as well, but published weights expect the other way round.",
            {_PRODUCT: "self.gate(x) * F.silu(self.up(x))"},
        ),
        Mistake(
            "activation_on_product",
            "You apply SiLU to the product.",
            "Only the gate is bent. It multiplies afterwards.",
            {_PRODUCT: "F.silu(self.gate(x) * self.up(x))"},
        ),
        Mistake(
            "activation_on_both",
            "You apply SiLU to both projections.",
            "`up` stays linear.",
            {"* self.up(x)": "* F.silu(self.up(x))"},
        ),
        Mistake(
            "sigmoid_gate",
            "Your gate is a plain sigmoid.",
            "SiLU is the sigmoid times its own input.",
            {"F.silu": "F.sigmoid"},
        ),
        Mistake(
            "gelu_gate",
            "Your gate uses GELU.",
            "The two curves are close, but these weights were trained with SiLU.",
            {"F.silu": "F.gelu"},
        ),
        Mistake(
            "added_not_multiplied",
            "You add the two projections.",
            "A gate multiplies, so that it can shut a feature off.",
            {") * self.up": ") + self.up"},
        ),
        Mistake(
            "no_activation",
            "Your gate has no SiLU.",
            "Bend the gate before it multiplies.",
            {"F.silu": ""},
        ),
    ),
    hints=Hints(
        "`gate` and `up` read the same input and have the same shape. `down` reads their product.",
        r"Unit $j$ says $h_j = \text{SiLU}(g_j)\,u_j$, where $g = \text{gate}(x)$ and "
        r"$u = \text{up}(x)$ are each `d_ff` wide. The output is $\text{down}(h)$.",
        "Make three `nn.Linear`s with `bias=False`. In `forward`, bend one projection with"
        " `F.silu`, multiply by the other, and narrow.",
    ),
    help={
        "Show me the formula": r"$\text{down}(\text{SiLU}(\text{gate}(x)) \odot \text{up}(x))$, "
        r"where $\odot$ multiplies element by element.",
        "The product fails on shapes": "It is element by element: `*`, not `@`.",
    },
)
