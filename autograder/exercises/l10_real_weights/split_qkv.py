"""GPT-2's fused projection."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.faults import TrialFault
from autograder.spec.trial import Trial
from course_lib.fused_qkv import split_qkv


def _split(answer: Any, trial: Trial) -> tuple[Tensor, tuple[Any, ...]]:
    d_model = trial.random.randint(4, 8)
    fused = trial.normal(d_model, 3 * d_model)
    weights = trial.call(answer, fused)
    if isinstance(weights, Iterator):
        raise TrialFault("wrong_return", "You return a generator. Wrap it in `tuple(...)`.")
    if isinstance(weights, Tensor) and weights.ndim == 3:  # a stack of three unpacks as well
        weights = weights.unbind()
    return fused, trial.unpack(weights, "q", "k", "v")


def _split_values(answer: Any, trial: Trial) -> None:
    for role, weight in zip("qkv", _split(answer, trial)[1], strict=True):
        trial.record(f"weight of `{role}_proj`", weight, "outputs inputs")


def _split_projects(answer: Any, trial: Trial) -> None:
    fused, weights = _split(answer, trial)
    x = trial.normal(2, len(fused))
    projected = torch.cat([x @ weight.T for weight in weights], dim=1)
    trial.same("Linear layers with your weights do not give `x @ fused`.", projected, x @ fused)


_CHUNK = "fused.chunk(3, dim=1)"

EXERCISE = CodeExercise(
    reference=split_qkv,
    title="take the fused matrix apart",
    difficulty="Easy",
    minutes=8,
    criteria=(
        Criterion("values", 1, _split_values),
        Criterion("same projections", 1, _split_projects),
    ),
    local_names="q k v",
    mistakes=(
        Mistake(
            "not_transposed",
            "Your matrices are still (inputs, outputs).",
            "They are square, so nothing complains. Which axis does `nn.Linear` keep first?",
            {"q.T, k.T, v.T": "q, k, v"},
        ),
        Mistake(
            "reshaped_not_transposed",
            "You reshaped the matrix where it needed transposing.",
            "A reshape regroups neighbours in memory. Each output's weights are a column.",
            {_CHUNK: "fused.reshape(3, len(fused), -1)", "q.T, k.T, v.T": "q, k, v"},
        ),
        Mistake(
            "cut_in_memory_order",
            "You cut the matrix into thirds in memory order.",
            "That takes whole rows. The queries are the first third of every row.",
            {_CHUNK: "fused.reshape(3, len(fused), -1)"},
        ),
        Mistake(
            "every_third_column",
            "You deal the columns out in turn: q, k, v, q, k, v.",
            "All the query columns come first, side by side.",
            {_CHUNK: "fused.unflatten(1, (-1, 3)).unbind(2)"},
        ),
        Mistake(
            "roles_out_of_order",
            "Your queries and keys have changed places.",
            "The columns, and the result, go queries, keys, values.",
            {"q.T, k.T": "k.T, q.T"},
        ),
        Mistake(
            "cut_along_inputs",
            "You cut the matrix along its input axis.",
            "Each projection reads every input. It is the outputs that are three times too many.",
            {"dim=1": "dim=0"},
        ),
    ),
    hints=Hints(
        "Column j of `fused` makes output j. In an `nn.Linear` it is row j that does.",
        r"If $F = [A \mid B \mid C]$ then $xF = [xA \mid xB \mid xC]$, and `nn.Linear` computes"
        r" $xW^\top$.",
        "Cut the second axis into three equal parts, and transpose each.",
    ),
    help={
        "My shapes are right but the check fails": "A square matrix has the same shape as its"
        " transpose. Follow the number 6 through the worked example.",
        "`split` gives me too many pieces": "`split` takes the size of a piece, and `chunk` the"
        " number of pieces.",
    },
)
