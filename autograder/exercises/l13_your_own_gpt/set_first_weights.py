"""A GPT's first weights, judged by their spreads."""

from typing import Any

import torch
from torch import Tensor, nn

from autograder.spec.edits import Everywhere, Occurrence
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib import set_first_weights

# A spread measured on 6,000 numbers is out by 1%, and this allows about 10%.
SAMPLING = 0.05


def _filled(answer: Any, trial: Trial) -> tuple[dict[str, Tensor], str]:
    """Parameters under a real model's names after the answer has set them, and a block's name."""
    width = trial.random.randrange(80, 100)
    block = f"stack.layers.{trial.random.randrange(12)}."
    shapes = {
        "embedding.tokens.weight": (2 * width, width),
        f"{block}self_attn.q_proj.linear.weight": (width, width),
        f"{block}self_attn.k_proj.linear.weight": (width, width),
        f"{block}self_attn.v_proj.weight": (width, width),
        f"{block}self_attn.out_proj.weight": (width, width),
        f"{block}ffn.gate.weight": (2 * width, width),
        f"{block}ffn.up.weight": (2 * width, width),
        f"{block}ffn.down.weight": (width, 2 * width),
        f"{block}norm1.weight": (width,),
        f"{block}norm2.weight": (width,),
        "stack.final_norm.weight": (width,),
    }
    parameters: dict[str, Tensor] = {
        name: nn.Parameter(torch.full(shape, 7.0)) for name, shape in shapes.items()
    }
    trial.run(answer, dict(parameters))
    return {name: parameter.detach() for name, parameter in parameters.items()}, block


def _record_spread(trial: Trial, name: str, weight: Tensor, usual: float) -> None:
    def describe(_index: tuple[int, ...], _want: Any, got: Any) -> str:
        return (
            f"`{name}` has shape {tuple(weight.shape)}, so its spread should be {usual:.3f}. "
            f"Yours is {got * usual:.3f}."
        )

    spread = weight.std().item()
    trial.record(f"spread of `{name}`", spread / usual, tolerance=SAMPLING, describe=describe)
    is_centred = abs(weight.mean().item()) <= spread / 5
    trial.same(f"The mean of `{name}` is not near zero.", is_centred, True)


def _constants(answer: Any, trial: Trial) -> None:
    weights, _ = _filled(answer, trial)
    for name, weight in weights.items():
        if weight.ndim == 1 or "out_proj" in name or "down" in name:
            furthest = (weight - float(weight.ndim == 1)).abs().argmax()
            value = weight.flatten()[furthest].item()
            # Which random number stands there says nothing more.
            is_constant = bool((weight == value).all())
            trial.record(f"value of `{name}`", f"{value:zg}" if is_constant else "random")


def _matrices(answer: Any, trial: Trial) -> None:
    weights, block = _filled(answer, trial)
    for name, weight in weights.items():
        if name.startswith(block) and not any(n in name for n in ("norm", "out_proj", "down")):
            _record_spread(trial, name, weight, weight.shape[1] ** -0.5)


def _table(answer: Any, trial: Trial) -> None:
    table = _filled(answer, trial)[0]["embedding.tokens.weight"]
    _record_spread(trial, "embedding.tokens.weight", table, 1 / table.shape[1])


_TABLE, _MATRIX = "std=1 / weight.shape[1]", "std=1 / math.sqrt(weight.shape[1])"
_WRITERS = '("out_proj.weight", "down.weight")'
_BOTH_ADD = "Each block adds to the residual stream twice. Which layer comes last each time?"

EXERCISE = CodeExercise(
    reference=set_first_weights,
    title="first weights",
    difficulty="Medium",
    minutes=10,
    criteria=(
        Criterion("ones and zeros", 1, _constants),
        Criterion("matrices", 0.5, _matrices),
        Criterion("token table", 0.5, _table),
    ),
    may_change_inputs=True,
    local_names="name weight",
    mistakes=(
        Mistake(
            "not_in_place",
            "The parameters are just as they were.",
            "`weight = ...` only points a name at a new tensor. The model still holds the old one.",
            {"parameters.items()": "[(n, p.detach().clone()) for n, p in parameters.items()]"},
        ),
        Mistake(
            "autograd_objects",
            "You change a parameter in place while autograd is watching.",
            "Work under `torch.no_grad()`, or use `nn.init`, which does so for you.",
            {"nn.init.zeros_(weight)": "weight.zero_()"},
        ),
        Mistake(
            "gains_at_zero",
            "You set the norms' gains to zero.",
            "Nothing would get through. A gain multiplies, so which value changes nothing?",
            {"nn.init.ones_": "nn.init.zeros_"},
        ),
        Mistake(
            "attention_not_silent",
            "Your attention layers add something to the stream from the start.",
            _BOTH_ADD,
            {_WRITERS: '"down.weight"'},
        ),
        Mistake(
            "feed_forward_not_silent",
            "Your feed-forward layers add something to the stream from the start.",
            _BOTH_ADD,
            {_WRITERS: '"out_proj.weight"'},
        ),
        Mistake(
            "all_matrices_zero",
            "You set every matrix of a block to zero.",
            "Then none of them gets a gradient. Only each sublayer's last one should be zero.",
            {_MATRIX: "std=0"},
        ),
        Mistake(
            "outputs_for_inputs",
            "You scale each matrix by its number of outputs.",
            "An `nn.Linear` stores its weight as (outputs, inputs).",
            {Occurrence(2, "weight.shape[1]"): "weight.shape[0]"},
        ),
        Mistake(
            "variance_for_spread",
            "Your matrices are too small, by a root.",
            "It is the squares that add up. `std` is the spread, and not its square.",
            {_MATRIX: _TABLE},
        ),
        Mistake(
            "table_like_a_matrix",
            "You give the token table the same spread as the other matrices.",
            "Then a token's own logit is the root of `d_model`. Look at your last line on paper.",
            {_TABLE: _MATRIX},
        ),
        Mistake(
            "table_scaled_by_vocabulary",
            "You scale the token table by its number of rows.",
            "The own logit depends on the length of a row, so on the number of features.",
            {Occurrence(1, "weight.shape[1]"): "weight.shape[0]"},
        ),
        Mistake(
            "not_centred",
            "Your random weights are all positive.",
            "`torch.rand` draws from 0 to 1. The normal distribution is `torch.randn`.",
            {
                Everywhere("nn.init.normal_"): (
                    "(lambda weight, std: nn.init.uniform_(weight, 0, std))"
                )
            },
        ),
    ),
    hints=Hints(
        idea="Sort the parameters into four kinds by their names and shapes. For the matrices, "
        "ask how large a sum of many random terms is.",
        formula=r"A sum of $n$ independent terms of spread $\sigma$ has spread $\sigma\sqrt{n}$. "
        r"A token's own logit is $\sigma\sqrt{d} \cdot \sqrt{d}$.",
        outline="Loop over the names and tensors. One axis means a gain. `out_proj` and `down` "
        "write to the stream. `tokens` is the table. For the rest, axis 1 counts the inputs.",
    ),
    help={
        "I get an error about a leaf Variable": "Autograd objects to changes in place. The "
        "functions of `nn.init` switch it off for you, and so does `with torch.no_grad():`.",
        "How do I tell the parameters apart?": "By name, as in `'up' in name`, or by "
        "`weight.ndim`. The cell above lists them for a model of one block.",
    },
)
