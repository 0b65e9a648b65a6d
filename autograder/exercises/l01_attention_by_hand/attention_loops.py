"""Attention, a query at a time."""

from typing import Any

from autograder.exercises.l01_attention_by_hand.shared import (
    AVERAGED_KEYS,
    BUILT_IN_ATTENTION,
    DIVIDED_BY_WIDTH,
    NO_SCALING,
    SCALED_AFTER_SOFTMAX,
    SCALED_BY_KEY_COUNT,
    SCALED_BY_VALUE_WIDTH,
)
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake, OffLimits
from autograder.spec.trial import Trial
from course_lib import attention, attention_loops


def _loops_square(answer: Any, trial: Trial) -> None:
    # With equal widths, reading the keys gives wrong numbers that can be named, not a wrong shape.
    queries, keys, width = trial.sizes(3, low=3)
    output = trial.call(
        answer, trial.normal(queries, width), trial.normal(keys, width), trial.normal(keys, width)
    )
    trial.record("output", output, "query d_v")


def _loops_any_width(answer: Any, trial: Trial) -> None:
    queries, keys, d_k, d_v = trial.sizes(4)
    q, k, v = trial.normal(queries, d_k), trial.normal(keys, d_k), trial.normal(keys, d_v)
    output = trial.call(answer, q, k, v)
    trial.record("output", output, "query d_v")
    trial.advise_on_gradients(output, q=q, k=k, v=v)


EXERCISE = CodeExercise(
    reference=attention_loops,
    title="attention with loops",
    difficulty="Medium",
    minutes=15,
    criteria=(Criterion("values", 1, _loops_square), Criterion("any widths", 1, _loops_any_width)),
    off_limits=OffLimits(
        "torch's attention functions; `course_lib.attention`", BUILT_IN_ATTENTION, (attention,)
    ),
    local_names="rows query scores key weights pairs shares weight value",
    mistakes=(
        Mistake.of(NO_SCALING, {" / math.sqrt(len(query))": ""}),
        Mistake.of(DIVIDED_BY_WIDTH, {"math.sqrt(len(query))": "len(query)"}),
        Mistake.of(SCALED_BY_KEY_COUNT, {"len(query)": "len(k)"}),
        Mistake.of(SCALED_BY_VALUE_WIDTH, {"len(query)": "v.shape[1]"}),
        Mistake.of(
            SCALED_AFTER_SOFTMAX,
            {"scores / math.sqrt(len(query)))": "scores) / math.sqrt(len(query))"},
        ),
        Mistake.of(AVERAGED_KEYS, {"zip(weights, v,": "zip(weights, k,"}),
        Mistake(
            "no_softmax",
            "You use the scaled scores themselves as weights.",
            "Two lines of your paper row are missing.",
            {"softmax(scores /": "(scores /"},
        ),
        Mistake(
            "torch_root_of_number",
            "`torch.sqrt` takes a tensor, and a width is a plain number.",
            "Python's `math` module is imported for you.",
            {"math.sqrt": "torch.sqrt"},
        ),
        Mistake(
            "rows_not_stacked",
            "`torch.tensor` takes a list of numbers, and yours is a list of vectors.",
            "`torch.stack` joins tensors.",
            {"torch.stack(rows)": "torch.tensor(rows)"},
        ),
        Mistake(
            "averaged_twice",
            "You take the mean of the weighted values.",
            "The weights already sum to one, so nothing is left to divide by.",
            {".sum(dim=0)": ".mean(dim=0)"},
        ),
    ),
    hints=Hints(
        idea="The body of the outer loop is your paper row, line for line.",
        formula=r"$\text{output}_i = \sum_j w_{ij} v_j$, with $w_i$ the softmax over $j$ of "
        r"$q_i \cdot k_j / \sqrt{d_k}$.",
        outline="For each query: collect its dot product with each key, stack those into one "
        "tensor, scale, take the softmax, and add up weight times value. Stack the rows.",
    ),
    help={
        "I have a list and I need a tensor": "`torch.stack` joins a list of equally shaped tensors "
        "along a new first axis.",
        "The check has a note about a GPU": "A note costs no points. `torch.tensor` and "
        "`torch.zeros` make their result on the CPU, wherever the inputs are. Give them "
        "`device=q.device`, or use `torch.stack`.",
    },
)
