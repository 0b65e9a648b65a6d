"""GELU."""

from typing import Any

import torch

from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake, OffLimits
from autograder.spec.trial import Trial
from course_lib import gelu

# The tanh approximation is out by up to 5e-4, and writing the root of two as 1.414 by 4e-5.
EXACT = 6e-5


def _values(answer: Any, trial: Trial) -> None:
    x = torch.linspace(-3, 3, 25) + trial.normal(25, scale=0.05)

    def describe(index: tuple[int, ...], want: Any, got: Any) -> str:
        return (
            f"GELU({x[index].item():.3f}) should be {want[index]:.5f}. Yours is {got[index]:.5f}."
        )

    trial.record("result", trial.call(answer, x), tolerance=EXACT, describe=describe)


def _any_input(answer: Any, trial: Trial) -> None:
    trial.record(
        "result for three axes", trial.call(answer, trial.normal(*trial.sizes(3, low=3), scale=4))
    )
    extremes = torch.tensor([-200.0, -10.0, 0.0, 10.0, 200.0])
    trial.record("result for -200, -10, 0, 10 and 200", trial.call(answer, extremes))


def _gradients(answer: Any, trial: Trial) -> None:
    # Dense enough that a close approximation fails on every seed, not just on some.
    x = trial.normal(*trial.sizes(2, low=25), scale=1.5)
    trial.gradients(trial.call(answer, x), x=x)


_GATE = "0.5 * (1 + torch.erf(x / math.sqrt(2)))"
_IDEA = "Work out the gate, a number between 0 and 1 for each entry, and multiply by it."
_USE_ERF = "The exercise asks for the exact form, which needs `torch.erf`."
_ROOT_TWO = "The chance of lying between −x and x is erf(x / √2)."

EXERCISE = CodeExercise(
    reference=gelu,
    title="GELU",
    difficulty="Easy",
    minutes=8,
    criteria=(
        Criterion("values", 1, _values),
        Criterion("any input", 0.5, _any_input),
        Criterion("gradients", 0.5, _gradients),
    ),
    off_limits=OffLimits("`F.gelu` and `nn.GELU`", ("gelu",)),
    mistakes=(
        Mistake(
            "tanh_approximation",
            "You have written the tanh approximation of GELU.",
            _USE_ERF,
            {"torch.erf(x / math.sqrt(2))": "torch.tanh(0.7978846 * (x + 0.044715 * x**3))"},
        ),
        Mistake(
            "sigmoid_approximation",
            "You have written the sigmoid approximation of GELU.",
            _USE_ERF,
            {_GATE: "torch.sigmoid(1.702 * x)"},
        ),
        Mistake(
            "sigmoid_gate",
            "Your gate is the sigmoid, which makes this SiLU.",
            "GELU's gate is Φ. It has a similar shape, but is steeper.",
            {_GATE: "torch.sigmoid(x)"},
        ),
        Mistake(
            "erf_not_scaled", "You pass `x` to `erf` unscaled.", _ROOT_TWO, {" / math.sqrt(2)": ""}
        ),
        Mistake(
            "divided_by_two", "You divide by 2 inside `erf`.", _ROOT_TWO, {"math.sqrt(2)": "2"}
        ),
        Mistake(
            "root_outside_erf",
            "You divide by the root of two after `erf`, not inside it.",
            _ROOT_TWO,
            {"erf(x / math.sqrt(2))": "erf(x) / math.sqrt(2)"},
        ),
        Mistake(
            "erf_of_a_number",
            "You give a tensor to `math.erf`, which takes one plain number.",
            "Torch has a version that works on every entry.",
            {"torch.erf": "math.erf"},
        ),
        Mistake(
            "gate_only",
            "You return Φ(x), the gate alone.",
            "It says what share of the input gets through. For a large x, GELU is close to x.",
            {"x * 0.5": "0.5"},
        ),
        Mistake(
            "half_missing",
            "Your result is twice what it should be.",
            "A probability cannot pass 1. How high does your gate go?",
            {" * 0.5": ""},
        ),
        Mistake(
            "erf_as_gate",
            "You use `erf` itself as the gate.",
            "`erf` runs from −1 to 1, and a probability from 0 to 1.",
            {_GATE: "torch.erf(x / math.sqrt(2))"},
        ),
        Mistake(
            "erf_not_halved",
            "Your gate adds all of `erf` to a half.",
            "`erf` counts the area on both sides of 0. The half already covers one side.",
            {_GATE: "(0.5 + torch.erf(x / math.sqrt(2)))"},
        ),
        Mistake(
            "lower_half_missing",
            "Your gate is a half too low.",
            "Half of `erf` is the area between 0 and x. How much lies below 0?",
            {_GATE: "0.5 * torch.erf(x / math.sqrt(2))"},
        ),
        Mistake(
            "gate_detached",
            "The gate is cut from the graph.",
            "`math.erf`, NumPy and `detach` all hide it from torch. Stay with torch's functions.",
            {"erf(x /": "erf(x.detach() /"},
        ),
    ),
    hints=Hints(
        idea=_IDEA,
        formula=r"$x\,\Phi(x)$, where $\Phi(x) = \tfrac12\,(1 + \mathrm{erf}(x / \sqrt 2))$.",
        outline="Divide by the root of two. Take `torch.erf`. Move its range from (−1, 1) to "
        "(0, 1). Multiply by the input.",
    ),
    help={
        "I get an error about converting to a scalar": "`math.erf` takes one number. `torch.erf` "
        "takes a tensor.",
        "`torch.sqrt(2)` raises an error": "It wants a tensor. For a number, use `math.sqrt`.",
        "Show me the idea": _IDEA,  # listed here to come before the formula
        "How do I get from erf to the gate?": "Draw the bell curve, and take a positive $x$. Half "
        "of the area lies below 0. What share of the area between $-x$ and $x$ lies above 0?",
        "Show me the formula": r"$\Phi(x) = \tfrac12 + \tfrac12\,\mathrm{erf}(x / \sqrt 2)$",
    },
)
