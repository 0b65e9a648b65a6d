"""Silencing heads with a hook."""

from typing import Any

import torch
from torch import Tensor, nn

from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.faults import TrialFault
from autograder.spec.trial import Trial
from course_lib import GroupedQueryAttention, MultiHeadAttention, attention, knock_out

N_HEADS = 6


@torch.no_grad()
def _try(answer: Any, trial: Trial, count: int, grouped: bool = False) -> tuple[Tensor, Tensor]:
    """Record the output with heads knocked out. Returns the outputs from before and after."""
    batch, seq, d_head = trial.sizes(3)
    layer: nn.Module = MultiHeadAttention(N_HEADS * d_head, N_HEADS)
    if grouped:
        layer = GroupedQueryAttention(N_HEADS * d_head, N_HEADS, 2, lambda *a: attention(*a)[0])
    trial.fill(layer)
    x = trial.normal(batch, seq, N_HEADS * d_head)
    before = layer(x)
    heads = [1] if grouped else trial.random.sample(range(1, N_HEADS), count)
    handle = trial.call(answer, layer, heads, d_head)
    if not hasattr(handle, "remove"):
        raise TrialFault("wrong_return", "Return the handle that registering your hook gave you.")
    trial.record("layer's output", trial.call(layer, x), "batch seq d_model")
    trial.record("layer's output in a second pass", trial.call(layer, x[:1]), "batch seq d_model")
    trial.run(handle.remove)
    return before, layer(x)


def _one_head(answer: Any, trial: Trial) -> None:
    _try(answer, trial, 1)


def _several_heads(answer: Any, trial: Trial) -> None:
    trial.same("After `handle.remove()` the layer is not as it was.", *_try(answer, trial, 2))


def _shared_values(answer: Any, trial: Trial) -> None:
    _try(answer, trial, 1, grouped=True)


def _on_output_of(name: str) -> dict[str, str]:
    return {
        "inputs: tuple[Tensor]": "inputs: tuple[Tensor], output: Tensor",
        "inputs[0]": "output",
        "layer.out_proj.register_forward_pre_hook": f"layer.{name}.register_forward_hook",
    }


_SLICE = "head * d_head : (head + 1) * d_head"

EXERCISE = CodeExercise(
    reference=knock_out,
    title="knock a head out",
    difficulty="Hard",
    minutes=12,
    criteria=(
        Criterion("one head", 1, _one_head),
        Criterion("several, and undone", 0.5, _several_heads),
        Criterion("grouped queries", 0.5, _shared_values),
    ),
    local_names="silence module inputs merged head",
    mistakes=(
        Mistake(
            "nothing_changes",
            "The layer's output does not change.",
            "A hook has to return the new tensor, and must still be there when the layer runs.",
            {"return merged": "return None"},
        ),
        Mistake(
            "after_the_mixing",
            "You zero a slice of the layer's final output.",
            "`out_proj` has spread each head over all the features by then.",
            _on_output_of("out_proj"),
        ),
        Mistake(
            "queries_zeroed",
            "You zero the head's queries or keys.",
            "Its scores are then all equal, so it still puts out the average of its values.",
            _on_output_of("q_proj"),
        ),
        Mistake(
            "values_zeroed",
            "You zero values, which other heads may share.",
            "That works until queries are grouped. Where does each head's own output appear?",
            _on_output_of("v_proj"),
        ),
        Mistake(
            "one_feature",
            "You zero a single feature for each head.",
            "A head owns a run of `d_head` features.",
            {_SLICE: "head"},
        ),
        Mistake(
            "run_starts_at_head",
            "Your run of zeros starts at the head's number.",
            "Each head before it takes up `d_head` features.",
            {_SLICE: "head : head + d_head"},
        ),
        Mistake(
            "features_interleaved",
            "You zero features that are spread over all the heads.",
            "As in lesson 2, each head's features are adjacent.",
            {_SLICE: "head :: merged.shape[-1] // d_head"},
        ),
        Mistake(
            "first_head_only",
            "You knock out only the first head of the list.",
            "Is your `return` inside the loop?",
            {"in heads": "in heads[:1]"},
        ),
    ),
    hints=Hints(
        idea="No module returns the heads' outputs. But one module is handed them, side by side.",
        formula="Head $h$ is features $h \\, d_\\text{head}$ up to $(h + 1)\\, d_\\text{head}$ "
        "of the input of `out_proj`.",
        outline="Write a pre-hook that copies `inputs[0]`, zeroes each head's run of features, "
        "and returns the copy. Register it, and return the handle.",
    ),
    help={
        "`inputs` has no `clone`": "It is a tuple of all the module's arguments. The tensor is "
        "its first item.",
    },
)
