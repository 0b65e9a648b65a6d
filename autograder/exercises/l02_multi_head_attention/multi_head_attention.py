"""MultiHeadAttention."""

from typing import Any

import torch
from torch import Tensor, nn

from autograder.exercises.shared.layers import call_in_both_modes
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake, OffLimits
from autograder.spec.faults import TrialFault
from autograder.spec.trial import Trial
from autograder.spec.wording import Wording
from course_lib import MultiHeadAttention

AXES = "batch query feature"


def _setting(answer: Any, trial: Trial) -> tuple[Any, Tensor, Tensor, int]:
    """A layer, x, a memory of another length, and the number of heads."""
    batch, heads, queries, keys, d_head = trial.sizes(5)
    d_model = heads * d_head
    layer = trial.build(answer, d_model, heads)
    return layer, trial.normal(batch, queries, d_model), trial.normal(batch, keys, d_model), heads


def _output(layer: Any, trial: Trial, *inputs: Tensor, **options: Tensor) -> Any:
    output = trial.call(layer, *inputs, **options)
    if isinstance(output, tuple | list):
        raise TrialFault("wrong_return", "`forward` should return one tensor, not several.")
    return output


def _self_attention(answer: Any, trial: Trial) -> None:
    layer, x, _, _ = _setting(answer, trial)
    output = _output(layer, trial, x)
    trial.record("output", output, AXES)
    alone = _output(layer, trial, x[1:2])
    trial.same("A sequence gives another output alone than it does in a batch.", alone, output[1:2])
    trial.record("output for large inputs", _output(layer, trial, x * 8), AXES)
    (d_model,) = trial.sizes(1, low=5)
    trial.record(
        "output with one head",
        _output(trial.build(answer, d_model, 1), trial, trial.normal(1, 4, d_model)),
        AXES,
    )


def _cross_attention(answer: Any, trial: Trial) -> None:
    layer, x, memory, _ = _setting(answer, trial)
    # At equal lengths, reading the wrong sequence gives numbers that can be named, not an error.
    trial.record(
        "output with a memory", _output(layer, trial, x, memory=trial.normal(*x.shape)), AXES
    )
    trial.record("output with a memory of another length", _output(layer, trial, x, memory), AXES)
    trial.record("output for one query", _output(layer, trial, x[:, :1], memory), AXES)
    trial.record("output of a later call with no memory", _output(layer, trial, x), AXES)


def _masks(answer: Any, trial: Trial) -> None:
    layer, x, memory, heads = _setting(answer, trial)
    batch, queries, keys = *x.shape[:2], memory.shape[1]
    square = trial.mask(batch, 1, queries, queries)
    trial.record("masked output", _output(layer, trial, x, mask=square), AXES)
    padding = trial.mask(batch, 1, 1, keys)
    output = _output(layer, trial, x, memory, mask=padding)
    trial.record("masked output with a memory", output, AXES)
    altered = torch.where(padding[:, 0, 0, :, None], memory, memory * -20)
    unmoved = _output(layer, trial, x, altered, mask=padding)
    trial.same("A token that the mask blocks still has an influence.", unmoved, output)
    shapes = {"two-axis mask": (queries, keys), "mask for each head": (batch, heads, queries, keys)}
    for name, shape in shapes.items():
        trial.record(
            f"output under a {name}", _output(layer, trial, x, memory, trial.mask(*shape)), AXES
        )


def _gradients(answer: Any, trial: Trial) -> None:
    layer, x, memory, _ = _setting(answer, trial)
    output = _output(layer, trial, x) + call_in_both_modes(layer, trial, x, memory)
    trial.gradients(output, layer, x=x, memory=memory)


_ATTEND = "attention(q, k, v, mask)"
_MERGED = "merge_heads(heads)"
_RETURN = f"self.out_proj({_MERGED})"
_SOURCE = "source = x if memory is None else memory"


def _splitting(body: str) -> dict[str, str]:
    """Edits that split a tensor `t` into `h` heads in another way."""
    return {_SOURCE: f"{_SOURCE}; split_heads = lambda t, h: {body}"}


def _merging(body: str) -> dict[str, str]:
    return {_MERGED: body}


_UNSWAPPED_SPLIT = _splitting("t.reshape(len(t), h, t.shape[1], -1)")
_UNSWAPPED_MERGE = _merging("heads.reshape(x.shape)")
_QUERY_LENGTH = Wording(
    "keys_with_query_length",
    "You reshape the keys and values with the length of the queries.",
    "`memory` need not be as long as `x`. Let each tensor be split by its own length.",
)
_TWO_ROLES = "one_projection_two_roles"
_OWN_PROJECTION = "Check that each of the four layers is called exactly once."

_HEAD_MISTAKES = (
    Mistake(
        "root_of_model_width",
        "You scale the scores by the root of the model width.",
        "Each dot product is taken inside one head. How many terms does it have?",
        {_ATTEND: "attention(q / math.sqrt(self.n_heads), k, v, mask)"},
    ),
    Mistake(
        "scaled_twice",
        "Your scores end up divided by the head width, not by its root.",
        "`attention` already scales the scores. Do you scale them as well?",
        {_ATTEND: "attention(q / math.sqrt(q.shape[-1]), k, v, mask)"},
    ),
    Mistake(
        "no_scaling",
        "Your scores are not scaled.",
        "Each head needs the scaling of lesson 1, and `attention` has it built in.",
        {_ATTEND: "attention(q * math.sqrt(q.shape[-1]), k, v, mask)"},
    ),
    Mistake(
        "one_wide_head",
        "Your layer has one wide head, whatever `n_heads` is.",
        "The split comes between the projections and the attention.",
        {"self.n_heads = n_heads": "self.n_heads = 1"},
    ),
    Mistake(
        "split_without_transpose",
        "Your heads hold pieces of different tokens.",
        "A reshape alone cannot split the heads. You have written a function that can.",
        _UNSWAPPED_SPLIT,
    ),
    Mistake(
        "merge_without_transpose",
        "After the merge, your tokens hold pieces of other tokens.",
        "A reshape alone cannot merge the heads. You have written a function that can.",
        _UNSWAPPED_MERGE,
    ),
    Mistake(
        "neither_transposed",
        "You split and merge by reshaping alone, so each head sees a jumble of tokens.",
        "The two errors do not cancel, because attention runs between them. An axis has to move.",
        _UNSWAPPED_SPLIT | _UNSWAPPED_MERGE,
    ),
    Mistake(
        "attends_across_heads",
        "Each token's heads attend to one another, and no token reads any other.",
        "Attention runs over the last axis but one. Is that the tokens?",
        _splitting("t.unflatten(-1, (h, -1))") | _UNSWAPPED_MERGE,
    ),
    Mistake(
        "features_dealt_in_turn",
        "You deal the features to the heads in turn, like cards.",
        "Published weights expect each head to own a run of adjacent features.",
        _splitting("t.unflatten(-1, (-1, h)).permute(0, 3, 1, 2)")
        | _merging("heads.permute(0, 2, 3, 1).flatten(2)"),
    ),
    Mistake(
        "softmax_over_queries",
        "Your softmax runs over the queries, so columns sum to one and rows do not.",
        "Each query shares out its attention among the keys, which are on the last axis.",
        {_ATTEND: "attention(k, q, q, mask if mask is None else mask.mT)[1].mT @ v, None"},
    ),
)

_PROJECTION_MISTAKES = (
    Mistake(
        "no_output_projection",
        "You leave out the output projection.",
        "Which layer lets one head's result reach another head's features?",
        {_RETURN: _MERGED},
    ),
    Mistake(
        _TWO_ROLES,
        "Your keys are made by the query projection.",
        _OWN_PROJECTION,
        {"self.k_proj(source)": "self.q_proj(source)"},
    ),
    Mistake(
        _TWO_ROLES,
        "Your values are made by the key projection.",
        _OWN_PROJECTION,
        {"self.v_proj(source)": "self.k_proj(source)"},
    ),
    Mistake(
        _TWO_ROLES,
        "Your values are made by the query projection.",
        _OWN_PROJECTION,
        {"self.v_proj(source)": "self.q_proj(source)"},
    ),
    Mistake(
        _TWO_ROLES,
        "Your queries, keys and values are all made by the query projection.",
        _OWN_PROJECTION,
        {"self.k_proj(": "self.q_proj(", "self.v_proj(": "self.q_proj("},
    ),
    Mistake(
        "keys_and_values_swapped",
        "Your keys and values have changed places.",
        "Compare your call with the order of `attention`'s arguments.",
        {_ATTEND: "attention(q, v, k, mask)"},
    ),
    Mistake(
        "queries_and_keys_swapped",
        "Your queries and keys have changed places.",
        "Row i of the scores should hold what query i thinks of every key.",
        {_ATTEND: "attention(k, q, v, mask)"},
    ),
    Mistake(
        "residual_inside",
        "You add the input to the output.",
        "That is the job of the residual step in lesson 3. This layer returns only what it read.",
        {_RETURN: f"x + {_RETURN}"},
    ),
    Mistake(
        "pair_not_unpacked",
        "You use a tuple, such as what `attention` returns, as one tensor.",
        "It returns a pair: the output and the weights. Which do you need?",
        {_MERGED: "merge_heads((heads, _))"},
    ),
    Mistake(
        "returns_weights_too",
        "You return more than the output.",
        "Unlike `attention`, this layer returns the output alone.",
        {_RETURN: f"{_RETURN}, _"},
    ),
)

_MEMORY_MISTAKES = (
    Mistake.of(
        _QUERY_LENGTH, _splitting("t.reshape(*x.shape[:2], h, x.shape[2] // h).transpose(1, 2)")
    ),
    Mistake.of(_QUERY_LENGTH, _splitting("t.reshape(*x.shape[:2], h, -1).transpose(1, 2)")),
    Mistake(
        "memory_ignored",
        "`memory` has no effect on your result.",
        "When it is given, two of the three projections should read it.",
        {_SOURCE: "source = x"},
    ),
    Mistake(
        "values_from_x",
        "Your keys come from `memory`, but your values come from `x`.",
        "A key and its value belong to the same token.",
        {"self.v_proj(source)": "self.v_proj(x)"},
    ),
    Mistake(
        "keys_from_x",
        "Your values come from `memory`, but your keys come from `x`.",
        "A key and its value belong to the same token.",
        {"self.k_proj(source)": "self.k_proj(x)"},
    ),
    Mistake(
        "queries_from_memory",
        "Your queries come from `memory`.",
        "There is one output for each token of `x`. So who asks the questions?",
        {"self.q_proj(x)": "self.q_proj(source)"},
    ),
    Mistake(
        "tensor_as_condition",
        "You use the tensor `memory` as a condition.",
        "A tensor of many numbers is neither true nor false. Ask whether it `is None`.",
        {_SOURCE: "source = memory or x"},
    ),
    Mistake(
        "mask_has_no_effect",
        "The mask has no effect on your result.",
        "Does it reach `attention`?",
        {_ATTEND: "attention(q, k, v)"},
    ),
    Mistake(
        "mask_dropped_with_memory",
        "You use the mask in self-attention, but drop it when there is a memory.",
        "A memory can hold padding too. One call of `attention` can serve both cases.",
        {_ATTEND: "attention(q, k, v, mask if memory is None else None)"},
    ),
    Mistake(
        "mask_inverted",
        "Your mask is the wrong way round: you block the keys that are allowed.",
        "True means may attend, here as in `attention`.",
        {_ATTEND: "attention(q, k, v, mask if mask is None else ~mask)"},
    ),
    Mistake(
        "mask_given_extra_axis",
        "You add an axis to the mask.",
        "It already broadcasts to (batch, heads, queries, keys), so it needs no reshaping.",
        {_ATTEND: "attention(q, k, v, mask if mask is None else mask.unsqueeze(1))"},
    ),
)

EXERCISE = CodeExercise(
    reference=MultiHeadAttention,
    title="the whole layer",
    difficulty="Hard",
    minutes=20,
    criteria=(
        Criterion("self-attention", 1.5, _self_attention),
        Criterion("cross-attention", 1, _cross_attention),
        Criterion("masks", 1, _masks),
        Criterion("gradients", 0.5, _gradients),
    ),
    off_limits=OffLimits(
        "`nn.MultiheadAttention` and its functional form",
        ("multi_head_attention_forward", "native_multi_head_attention"),
        (nn.MultiheadAttention,),
    ),
    local_names="source q k v heads _",
    mistakes=(*_HEAD_MISTAKES, *_PROJECTION_MISTAKES, *_MEMORY_MISTAKES),
    hints=Hints(
        idea="You already have every piece. `attention` treats the heads as one more batch axis, "
        "so it needs no change and no loop.",
        formula=r"$\text{output} = \text{merge}(\text{attention}(Q, K, V))\,W_O + b_O$, where $Q$, "
        "$K$ and $V$ are each projected and then split.",
        outline="In `__init__`, set up the module, keep the number of heads and make the four "
        "layers. In `forward`, choose the sequence that is read. Project and split three times. "
        "Attend, passing the mask on. Merge the output and project it.",
    ),
    help={
        "It says that a tuple has no `shape` or `transpose`": "`attention` returns the output and "
        "the weights. You need only the first.",
        "It fails only when there is a memory": "`memory` has a length of its own. And test for "
        "it with `is None`, since a tensor cannot be a condition.",
        "`forward` cannot see `n_heads`": "An argument of `__init__` is gone when that returns, "
        "unless you keep it on `self`.",
    },
)
