"""A test that the learner writes, tried on layers whose verdicts are known."""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor

from autograder.spec.edits import Everywhere
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.faults import TrialFault
from autograder.spec.trial import Trial
from course_lib.equivariance import is_equivariant

Layer = Callable[[Tensor], Tensor]


def _positions(x: Tensor) -> Tensor:
    return torch.linspace(0, 1, x.shape[1], device=x.device)[:, None]


def _verdicts(answer: Any, trial: Trial, shape: list[int], layers: Mapping[str, Layer]) -> None:
    x = trial.normal(*shape).detach()
    x[:, 0, 0] = 5  # larger than whatever takes its place
    # One long cycle moves every token, and is not its own inverse.
    cycle = torch.tensor(trial.random.sample(range(shape[1]), shape[1]))
    order = cycle.roll(1)[cycle.argsort()]
    for name, layer in layers.items():
        verdict = torch.as_tensor(trial.call(answer, layer, x, order))
        if verdict.dtype != torch.bool or verdict.numel() != 1:
            raise TrialFault("wrong_return", "Your test should return one `True` or `False`.")
        # As a word, a verdict names a mistake only if all the other verdicts match it too.
        trial.record(f"verdict on {name}", str(bool(verdict)))


def _clear_cases(answer: Any, trial: Trial) -> None:
    # With equal sizes, reordering another axis gives wrong verdicts, not an error.
    layers: dict[str, Layer] = {
        "a layer that doubles each token": lambda x: 2 * x,
        "a layer that gives each token the maximum": lambda x: x.amax(1, True).expand_as(x),
        "a layer that adds positions": lambda x: x + _positions(x),
        "a layer that sorts along the sequence": lambda x: x.sort(dim=1).values,
        "a running sum over each token's features": lambda x: x.cumsum(-1),
    }
    _verdicts(answer, trial, trial.sizes(1, low=4) * 3, layers)


def _rounding(answer: Any, trial: Trial) -> None:
    layers: dict[str, Layer] = {
        "a layer whose rounding differs by 2e-7": lambda x: x.relu() + 2e-7 * _positions(x),
        "a layer whose output shifts by 0.002": lambda x: x.tanh() + 0.002 * _positions(x),
    }
    _verdicts(answer, trial, trial.sizes(3, low=3), layers)


def _small_faults(answer: Any, trial: Trial) -> None:
    def marked_sequence(x: Tensor) -> Tensor:
        marked = x.clone()
        marked[-1, -1, -1] += 0.003
        return marked

    layers: dict[str, Layer] = {
        "ReLU": torch.relu,
        "a layer that marks one number of the last sequence": marked_sequence,
        "a layer that adds the first token's first feature": lambda x: x + x[:, :1, :1],
        "a layer that subtracts the first token's first feature": lambda x: x - x[:, :1, :1],
    }
    _verdicts(answer, trial, trial.sizes(3, low=4), layers)


_COMPARE = "torch.allclose(reordered_first, reordered_last, atol=1e-4)"
_GAP = "(reordered_first - reordered_last)"

EXERCISE = CodeExercise(
    reference=is_equivariant,
    title="a test for equivariance",
    difficulty="Easy",
    minutes=10,
    criteria=(
        Criterion("clear cases", 1, _clear_cases),
        Criterion("rounding", 0.5, _rounding),
        Criterion("small faults", 0.5, _small_faults),
    ),
    local_names="reordered_first reordered_last",
    mistakes=(
        Mistake(
            "tests_invariance",
            "You test whether the output stays as it was, which is invariance.",
            "Under equivariance the outputs move with their tokens. What is one side missing?",
            {"layer(x)[:, order]": "layer(x)"},
        ),
        Mistake(
            "reorders_the_batch",
            "You reorder the sequences of the batch, not the tokens of each sequence.",
            "A single index acts on the first axis. Which axis counts tokens?",
            {Everywhere("[:, order]"): "[order]"},
        ),
        Mistake(
            "reorders_the_features",
            "You reorder each token's features, not the tokens.",
            "The axes are batch, seq and d_model.",
            {Everywhere("[:, order]"): "[..., order]"},
        ),
        Mistake(
            "reorders_twice",
            "Your verdicts are those of a test that reorders twice on one side of the comparison.",
            "Each side should be reordered once: one before the layer and one after it.",
            {"layer(x)[:, order]": "layer(x)", "(x[:, order])": "(x[:, order])[:, order]"},
        ),
        Mistake(
            "rounding_counts_as_a_fault",
            "Your test takes rounding for a real difference.",
            "Sums in another order round differently. What absolute tolerance do you allow?",
            {", atol=1e-4": ""},
        ),
        Mistake(
            "tolerance_too_wide",
            "Your test lets small but real differences through.",
            "Only differences of up to 1e-4 are rounding.",
            {"atol=1e-4": "atol=1e-2"},
        ),
        Mistake(
            "signed_difference",
            "Your test misses differences of one sign.",
            "A large negative difference is below any tolerance.",
            {_COMPARE: f"{_GAP}.max() < 1e-4"},
        ),
        Mistake(
            "signed_difference",
            "Your test misses differences of one sign.",
            "A large negative difference is below any tolerance.",
            {_COMPARE: f"{_GAP}.min() > -1e-4"},
        ),
        Mistake(
            "differences_cancel",
            "You average the differences with their signs, so they cancel.",
            "Every number has to agree. What is the largest difference, in either direction?",
            {_COMPARE: f"{_GAP}.mean().abs() < 1e-4"},
        ),
        Mistake(
            "fault_goes_unnoticed",
            "Your test misses a difference in a single number.",
            "Every number of every sequence has to agree, not just their average or the first.",
            {_COMPARE: f"{_GAP}.abs().mean() < 1e-4"},
        ),
    ),
    hints=Hints(
        idea="Take two routes from `x`: reorder and then apply the layer, or apply the layer and "
        "then reorder. See whether they arrive at the same tensor.",
        formula=r"$f(Px) = P f(x)$, where $P$ reorders the tokens.",
        outline="Index the sequence axis with `order`, once on the input and once on the output. "
        "Compare the two results with an absolute tolerance.",
    ),
    help={
        "How do I reorder one axis?": "Indexing with a tensor of integers picks those entries in "
        "that order. A `:` leaves an axis as it is.",
        "Attention fails my test by a hair": "`torch.allclose` takes an absolute tolerance, "
        "`atol`. Its default is too tight for numbers near zero.",
    },
)
