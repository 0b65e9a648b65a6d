"""FeedForward."""

from typing import Any

import torch
from torch import Tensor, nn

from autograder.exercises.shared.layers import call_in_both_modes, record_other_axes
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib import FeedForward

AXES = "batch token feature"
# One object for all trials, since `build` caches by its arguments. It has no state.
_MODULE_ACTIVATION = nn.SiLU()


def _setting(answer: Any, trial: Trial, *activation: Any, **named: Any) -> tuple[Any, Tensor]:
    batch, seq, d_model = trial.sizes(3, low=3)
    d_ff = trial.random.choice((11, 13, 17, 19))  # no multiple of d_model
    return trial.build(answer, d_model, d_ff, *activation, **named), trial.normal(
        batch, seq, d_model, scale=4
    )


def _values(answer: Any, trial: Trial) -> None:
    layer, x = _setting(answer, trial)
    output = trial.call(layer, x)
    trial.record("output", output, AXES)
    trial.same(
        "A token gives another output alone than among other tokens.",
        trial.call(layer, x[:1, :1]),
        output[:1, :1],
    )


def _any_shape(answer: Any, trial: Trial) -> None:
    d_ff, d_model = sorted(trial.sizes(2, low=8))
    record_other_axes(trial.build(answer, d_model, d_ff), trial, d_model)


def _activation(answer: Any, trial: Trial) -> None:
    trial.record(
        "output with `torch.tanh`",
        trial.call(*_setting(answer, trial, activation=torch.tanh)),
        AXES,
    )
    trial.record(
        "output with `nn.SiLU()`", trial.call(*_setting(answer, trial, _MODULE_ACTIVATION)), AXES
    )


def _gradients(answer: Any, trial: Trial) -> None:
    # A smooth activation, so that rounding cannot put a unit on the other side of a kink.
    layer, x = _setting(answer, trial, torch.tanh)
    trial.gradients(call_in_both_modes(layer, trial, x), layer, x=x)


_HIDDEN, _OUTPUT = "self.activation(self.up(x))", "self.down(hidden)"
_BETWEEN = "The activation belongs between the two layers, and nowhere else."
_USE_THE_ARGUMENT = "Keep the `activation` argument on `self`, and call that in `forward`."

EXERCISE = CodeExercise(
    reference=FeedForward,
    title="the feed-forward layer",
    difficulty="Easy",
    minutes=10,
    criteria=(
        Criterion("values", 1, _values),
        Criterion("any shape", 0.5, _any_shape),
        Criterion("activation", 1, _activation),
        Criterion("gradients", 0.5, _gradients),
    ),
    local_names="hidden",
    mistakes=(
        Mistake(
            "no_activation",
            "You apply no activation, so your two layers collapse into one.",
            "If you do call it, do you keep what it returns?",
            {_HIDDEN: "self.up(x)"},
        ),
        Mistake(
            "activation_after_second_layer",
            "Your activation comes after the second layer, so the two layers collapse into one.",
            _BETWEEN,
            {_HIDDEN: "self.up(x)", _OUTPUT: f"self.activation({_OUTPUT})"},
        ),
        Mistake(
            "activation_after_both_layers",
            "You apply the activation again after the second layer.",
            "The output is added to the token, so it must be free to be negative.",
            {_OUTPUT: f"self.activation({_OUTPUT})"},
        ),
        Mistake(
            "activation_before_first_layer",
            "You apply the activation to the input, before the first layer.",
            _BETWEEN,
            {_HIDDEN: "self.up(self.activation(x))"},
        ),
        Mistake(
            "activation_ignored",
            "You always use ReLU, whatever activation the caller passes.",
            _USE_THE_ARGUMENT,
            {"self.activation = activation": "self.activation = F.relu"},
        ),
        Mistake(
            "always_gelu",
            "You always use GELU, whatever activation the caller passes.",
            _USE_THE_ARGUMENT,
            {"self.activation = activation": "self.activation = F.gelu"},
        ),
        Mistake(
            "default_is_gelu",
            "Your default activation is GELU.",
            "Keep the default in the exercise's signature, which is that of the 2017 model.",
            {"= F.relu": "= F.gelu"},
        ),
        Mistake(
            "activation_called_early",
            "You call the activation in `__init__`, where there is nothing to apply it to.",
            "Keep the function itself, with no brackets after its name.",
            {"self.activation = activation": "self.activation = activation()"},
        ),
        Mistake(
            "activation_not_kept",
            "`forward` cannot see the arguments of `__init__`.",
            _USE_THE_ARGUMENT,
            {"self.activation(": "activation("},
        ),
        Mistake(
            "hidden_width_fixed",
            "Your hidden layer is always four times the model width.",
            "Four is only a custom. The caller chooses, with `d_ff`.",
            {"d_model, d_ff)": "d_model, 4 * d_model)", "(d_ff, d_model": "(4 * d_model, d_model"},
        ),
        Mistake(
            "widths_swapped",
            "Your `up` layer has its two widths the wrong way round.",
            "`nn.Linear` takes the input width first, though it stores its weight the other way.",
            {"Linear(d_model, d_ff)": "Linear(d_ff, d_model)"},
        ),
        Mistake(
            "residual_inside",
            "You add the input to the output.",
            "`pre_ln` and `post_ln` do that. Done here too, it would be added twice.",
            {_OUTPUT: f"x + {_OUTPUT}"},
        ),
        Mistake(
            "not_narrowed",
            "You return the hidden layer.",
            "The result has to be as wide as the input.",
            {_OUTPUT: "hidden"},
        ),
    ),
    hints=Hints(
        idea="`nn.Linear` acts on the last axis and treats all the others as a batch, so the "
        "tokens stay apart with no work from you.",
        formula=r"$\phi(xW_\text{up} + b_\text{up})\,W_\text{down} + b_\text{down}$, where $\phi$ "
        "is the activation.",
        outline="In `__init__`, set up the module, make the two layers and keep the activation. "
        "In `forward`, write the three lines of your paper token.",
    ),
    help={
        "`nn.Sequential` refuses my activation": "It takes only modules, and `F.relu` is a plain "
        "function. Call the three parts yourself.",
    },
)
