"""Lesson 08: the parts of a training recipe, and how to score the result."""

import math
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

from autograder.exercises.error_counts import (
    EDIT_DISTANCE,
    EDITS_BY_HAND,
    ERROR_RATES,
    random_table,
)
from autograder.exercises.smoothed_targets import SMOOTHED_LOSS, SMOOTHING_BY_HAND
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake, OffLimits
from autograder.spec.faults import TrialFault
from autograder.spec.lesson import Lesson
from autograder.spec.paper import Drill
from autograder.spec.trial import Trial
from course_lib.training import batches_by_length, clip_gradients, learning_rate, orthogonalize


def _record_rates(answer: Any, t: Trial, steps: range, total: int, warmup: int) -> None:
    peak = round(t.random.uniform(2, 5), 1)
    for step in steps:
        name = f"rate at step {step} of {total}, with warmup_steps={warmup} and peak={peak},"
        t.record(name, t.call(answer, step, total, warmup, peak))


def _warm_up(answer: Any, t: Trial) -> None:
    warmup = t.random.randint(3, 6)
    _record_rates(answer, t, range(warmup), warmup + t.random.randint(8, 12), warmup)


def _decay(answer: Any, t: Trial) -> None:
    warmup, total = t.random.randint(3, 6), t.random.randint(14, 18)
    _record_rates(answer, t, range(warmup, total), total, warmup)


def _extreme_schedules(answer: Any, t: Trial) -> None:
    (total,) = t.sizes(1, low=4)
    for warmup in (1, total):
        _record_rates(answer, t, range(total), total, warmup)


_RISING, _FALLING = "(step + 1) / warmup_steps", "(total_steps - warmup_steps + 1)"
_LOWER = "min(rising, falling)"

LEARNING_RATE = CodeExercise(
    reference=learning_rate,
    title="warm-up and decay",
    difficulty="Easy",
    minutes=10,
    criteria=(
        Criterion("warm-up", 0.75, _warm_up),
        Criterion("decay", 0.75, _decay),
        Criterion("shortest and longest warm-up", 0.5, _extreme_schedules),
    ),
    off_limits=OffLimits(
        "`torch.optim.lr_scheduler`", code=(torch.optim.lr_scheduler.LRScheduler,)
    ),
    mistakes=(
        Mistake(
            "first_rate_zero",
            "Your first step has a rate of zero, so its batch changes nothing.",
            "Steps count from 0. The rising line is zero one step before that.",
            {_LOWER: "(step / warmup_steps if step < warmup_steps else falling)"},
        ),
        Mistake(
            "no_warm_up",
            "Your rate starts at the peak.",
            "It should climb there over the first `warmup_steps` steps.",
            {_RISING: "1"},
        ),
        Mistake(
            "no_decay",
            "Your rate stays at the peak after the warm-up.",
            "From the peak it follows a second line, down to zero at `total_steps`.",
            {_LOWER: "min(rising, 1)"},
        ),
        Mistake(
            "decay_starts_late",
            "Your rate spends two steps at the peak.",
            "The falling line starts at step `warmup_steps - 1`. How far is that from the end?",
            {_LOWER: "min(rising, (total_steps - step) / max(1, total_steps - warmup_steps))"},
        ),
        Mistake(
            "last_rate_zero",
            "Your last step has a rate of zero.",
            "The line reaches zero at `total_steps`, one after the last step that is taken.",
            {
                _LOWER: "(rising if step < warmup_steps else (total_steps - step - 1) / "
                "(total_steps - warmup_steps))"
            },
        ),
        Mistake(
            "decay_from_step_zero",
            "Your decay runs from step 0, so the rate drops suddenly after the warm-up.",
            "The two lines should meet at the peak.",
            {_FALLING: "total_steps", _LOWER: "(rising if step < warmup_steps else falling)"},
        ),
        Mistake(
            "peak_ignored",
            "Your rate peaks at 1, whatever `peak` is.",
            "Return the rate itself, not a factor for it.",
            {"peak * ": ""},
        ),
    ),
    hints=Hints(
        idea="There are two straight lines, and you know two points on each.",
        formula=r"A line that is 0 at $a$ and 1 at $b$ has the value $(s - a) / (b - a)$ at $s$.",
        outline="Both lines are 1 at the peak's step. One is 0 at step −1 and the other at "
        "`total_steps`. Take whichever is lower, and scale it by the peak.",
    ),
    help={"I am out by one": "Try your function on the six steps of the worked example."},
)


def _record_batches(answer: Any, t: Trial, lengths: list[int], max_tokens: int) -> None:
    given = list(lengths)
    returned = t.call(answer, given, max_tokens)
    try:
        batches = [[int(index) for index in batch] for batch in returned]
    except (TypeError, ValueError):
        raise TrialFault(
            "wrong_return", "Return a list of batches, each a list of indices."
        ) from None
    t.record(f"result for {lengths} and max_tokens={max_tokens}", str(batches))
    t.same(f"Your function changes the list that it is given, {lengths}.", given == lengths, True)
    order = [index for batch in batches for index in batch]
    has_each_once = sorted(order) == list(range(len(lengths)))
    swapped = has_each_once and any(i > j and lengths[i] == lengths[j] for i, j in pairwise(order))
    t.same(f"Your sort does not keep equal lengths in order, in {lengths}.", swapped, False)


def _distinct_lengths(answer: Any, t: Trial) -> None:
    unit = t.random.randint(2, 4)
    lengths = [unit * n for n in (5, 1, 9, 3, 2, 4, 7)]
    _record_batches(answer, t, lengths, 11 * unit)


def _equal_lengths(answer: Any, t: Trial) -> None:
    lengths = [2] * 7 + [3] * 4 + [4] * 2
    t.random.shuffle(lengths)
    _record_batches(answer, t, lengths, 12)
    # torch's unstable sort happens to be stable on up to 16 items.
    _record_batches(answer, t, [t.random.randint(1, 6) for _ in range(24)], t.random.randint(7, 16))


def _awkward_lengths(answer: Any, t: Trial) -> None:
    (limit,) = t.sizes(1, low=5)
    for lengths in ([limit + 2, 2, limit + 1, 1], [limit + 3, limit + 1], []):
        _record_batches(answer, t, lengths, limit)


_SORTED = "sorted(range(len(lengths)), key=lambda i: lengths[i])"
_PADDED_SIZE = "(len(batches[-1]) + 1) * lengths[index]"
_RETURN = "return batches"

BATCHES = CodeExercise(
    reference=batches_by_length,
    title="batches by length",
    difficulty="Medium",
    minutes=15,
    criteria=(
        Criterion("different lengths", 1, _distinct_lengths),
        Criterion("equal lengths", 0.5, _equal_lengths),
        Criterion("too long, or none", 0.5, _awkward_lengths),
    ),
    mistakes=(
        Mistake(
            "not_sorted",
            "You batch the sequences in the order in which they come.",
            "Neighbours in a batch should be of like length. What has to happen first?",
            {
                _SORTED: "range(len(lengths))",
                "* lengths[index]": "* max(lengths[i] for i in [*batches[-1], index])",
            },
        ),
        Mistake(
            "returns_lengths",
            "Your batches hold lengths, not indices.",
            "The caller needs to know which sequences to fetch. Sort the indices by their lengths.",
            {_RETURN: "return [[lengths[i] for i in batch] for batch in batches]"},
        ),
        Mistake(
            "first_index_repeated",
            "Your batches repeat one index for all the sequences of a length.",
            "`list.index` finds only the first. Sort the indices themselves.",
            {_SORTED: "map(lengths.index, sorted(lengths))"},
        ),
        Mistake(
            "padding_not_counted",
            "You add up the lengths, so the padding is not counted.",
            "Every row of a batch is as wide as its longest.",
            {_PADDED_SIZE: "sum(lengths[i] for i in batches[-1]) + lengths[index]"},
        ),
        Mistake(
            "newcomer_not_counted",
            "Your batches can go over `max_tokens` by a row.",
            "Ask what the size would be with the new sequence in it.",
            {"(len(batches[-1]) + 1)": "len(batches[-1])"},
        ),
        Mistake(
            "exact_fit_refused",
            "You close a batch that would have held exactly `max_tokens`.",
            "At most means that equal is allowed.",
            {"<= max_tokens": "< max_tokens"},
        ),
        Mistake(
            "last_batch_lost",
            "Your last batch is missing, so the longest sequences are never trained on.",
            "When the loop ends, one batch is still open.",
            {_RETURN: "return batches[:-1]"},
        ),
        Mistake(
            "empty_batch",
            "You return an empty batch when even the shortest sequence is too long.",
            "Close a batch only if there is something in it.",
            {_RETURN: "return [[]] * (bool(lengths) and min(lengths) > max_tokens) + batches"},
        ),
    ),
    hints=Hints(
        idea="Go from the shortest up. Each sequence joins the open batch or starts a new one.",
        formula="With a newcomer, the padded size is (rows + 1) × the newcomer's length.",
        outline="Sort the indices by length. For each, append it to the last batch if there is "
        "one and it would still fit. Otherwise append a new batch that holds only it.",
    ),
    help={
        "How do I sort indices?": "`sorted` takes a `key` function, and keeps equal items in "
        "their order. `torch.argsort` keeps that order only with `stable=True`.",
    },
)


def _record_clipping(answer: Any, t: Trial, share: float, unused: int = 0) -> None:
    """Clip to `share` of the norm that the gradients have."""
    rows, columns, width = t.sizes(3)
    parameters = [nn.Parameter(t.normal(*s).detach()) for s in ((rows, columns), (width,), (2,))]
    gradients = [t.normal(*p.shape, scale=3).detach() for p in parameters]
    max_norm = share * math.sqrt(sum(float(g.square().sum()) for g in gradients))
    weights = torch.cat([p.detach().flatten() for p in parameters])
    for parameter, gradient in zip(parameters, gradients, strict=True):
        parameter.grad = gradient if share else 0 * gradient
    given = [nn.Parameter(torch.ones(2)) for _ in range(unused)] + parameters
    norm = t.call(answer, given, max_norm or 1.0)
    case = f"when max_norm is {share} times the norm" if share else "when all the gradients are 0"
    for i, parameter in enumerate(parameters):
        if parameter.grad is None:
            raise TrialFault("wrong_return", "Your function removed a gradient.")
        t.record(f"gradient of parameter {i} ({case})", parameter.grad)
    t.record(f"returned norm {case}", norm)
    after = torch.cat([p.detach().flatten() for p in parameters])
    t.same(f"You change the weights themselves {case}.", weights, after)


def _large_gradients(answer: Any, t: Trial) -> None:
    for share in (0.2, 0.9):
        _record_clipping(answer, t, share)


def _small_gradients(answer: Any, t: Trial) -> None:
    for share in (1.3, 0):
        _record_clipping(answer, t, share)


_SHRINK = "gradient.mul_(max_norm / norm)"

CLIPPING = CodeExercise(
    reference=clip_gradients,
    title="clipping",
    difficulty="Medium",
    minutes=10,
    criteria=(
        Criterion("large gradients", 1, _large_gradients),
        Criterion("small gradients", 0.5, _small_gradients),
        Criterion("no gradient", 0.5, lambda answer, t: _record_clipping(answer, t, 0.5, unused=1)),
    ),
    off_limits=OffLimits(
        "the clipping functions of `torch.nn.utils`",
        code=(nn.utils.clip_grad_norm_, nn.utils.clip_grads_with_norm_, nn.utils.get_total_norm),
    ),
    mistakes=(
        Mistake(
            "clips_each_tensor",
            "You clip each gradient by its own norm, which changes the direction of the step.",
            "One norm covers all the gradients, and one factor shrinks them all.",
            {_SHRINK: "gradient.mul_(min(1, max_norm / gradient.norm().item()))"},
        ),
        Mistake(
            "clips_each_value",
            "You clamp each number of the gradients, which changes the direction of the step.",
            "Multiply, so that the numbers keep their proportions.",
            {_SHRINK: "gradient.clamp_(-max_norm, max_norm)"},
        ),
        Mistake(
            "norms_added",
            "You add the tensors' norms.",
            "Lengths at right angles combine as in Pythagoras: add the squares.",
            {".square().sum() for": ".norm() for", ".sum().sqrt()": ".sum()"},
        ),
        Mistake(
            "norm_without_root",
            "Your norm is the sum of the squares.",
            "One step is left to turn that into a length.",
            {".sqrt()": ""},
        ),
        Mistake(
            "gradients_unchanged",
            "The gradients are the same after your function as before it.",
            "Assigning to a loop variable leaves the parameter's `.grad` as it was.",
            {_SHRINK: "gradient = gradient * (max_norm / norm)"},
        ),
        Mistake(
            "small_gradients_grown",
            "You scale small gradients up to `max_norm`.",
            "It is a ceiling. Below it, nothing changes.",
            {"norm > max_norm": "norm > 0"},
        ),
        Mistake(
            "returns_clipped_norm",
            "You return the norm from after the clipping.",
            "The norm from before is the one that shows how wild the batch was.",
            {"return norm": "return min(norm, max_norm)"},
        ),
    ),
    hints=Hints(
        idea="Treat all the gradients as one long vector. If it is too long, shorten it.",
        formula=r"$n = \sqrt{\sum g^2}$ over every number. If $n > c$, each $g$ becomes $g\,c/n$.",
        outline="Collect the gradients that exist. Add their sums of squares and take the root. "
        "If that is over the limit, scale each gradient in place. Return the root.",
    ),
    help={
        "I get an error about `NoneType`": "A parameter that the loss did not use has no gradient.",
        "I get an error about a Boolean value": "`if` cannot judge a whole tensor. Ask whether the "
        "gradient `is None`.",
        "My change does not stick": "Use `*=`, or assign to the parameter's `.grad`.",
    },
)


def _matrices(t: Trial, *leading: int) -> Tensor:
    return t.normal(*leading, *t.sizes(2, low=3), scale=3).detach()


def _one_matrix(answer: Any, t: Trial) -> None:
    matrix = _matrices(t)
    for steps in (0, 1, 5):
        t.record(f"result with steps={steps}", t.call(answer, matrix, steps), "row column")


def _many_matrices(answer: Any, t: Trial) -> None:
    matrices = _matrices(t, 2)
    matrices[1] *= 0.01
    t.record("result for a stack", t.call(answer, matrices, 2), "matrix row column")
    t.record("result for four axes", t.call(answer, _matrices(t, 2, 2).mT, 2))


def _as_in_training(answer: Any, t: Trial) -> None:
    matrix = _matrices(t)
    t.record("result for a zero matrix", t.call(answer, 0 * matrix, 2), "row column")
    t.record("result for a faint matrix", t.call(answer, 1e-4 * matrix, 0), "row column")
    t.record("result in bfloat16", t.call(answer, matrix.bfloat16(), 1), tolerance=0.2)


_NORM = "torch.linalg.matrix_norm(matrices, keepdim=True)"

ORTHOGONALIZE = CodeExercise(
    reference=orthogonalize,
    title="Muon's step",
    difficulty="Medium",
    minutes=10,
    criteria=(
        Criterion("one matrix", 1, _one_matrix),
        Criterion("stacks", 0.5, _many_matrices),
        Criterion("zero, faint and bfloat16", 0.5, _as_in_training),
    ),
    off_limits=OffLimits("a singular value decomposition", ("svd", "linalg_svd")),
    mistakes=(
        Mistake(
            "not_normalised",
            "You do not divide by the norm first, so the steps blow up.",
            "The polynomial behaves only for singular values up to about 1.",
            {" / (size + 1e-7)": ""},
        ),
        Mistake(
            "one_norm_for_all",
            "You divide the whole stack by one norm.",
            "Each matrix needs its own, over the last two axes.",
            {_NORM: "matrices.norm()"},
        ),
        Mistake(
            "norm_of_rows",
            "You divide each row by its own norm.",
            "One number covers a whole matrix: reduce over the last two axes.",
            {_NORM: "matrices.norm(dim=-1, keepdim=True)"},
        ),
        Mistake(
            "norm_without_root",
            "You divide by the sum of the squares.",
            "One step is left to turn that into a norm.",
            {_NORM: f"{_NORM} ** 2"},
        ),
        Mistake(
            "elementwise_square",
            "You square the entries of A.",
            "A² is a matrix product.",
            {"gram @ gram": "gram * gram"},
        ),
        Mistake(
            "gram_not_updated",
            "You work out A once, from the first X.",
            "Each step needs the A of its own X.",
            {"gram = x @ x.transpose(-2, -1)": "gram = gram if _ else x @ x.transpose(-2, -1)"},
        ),
        Mistake(
            "zero_matrix_is_nan",
            "A matrix of zeros comes out as NaN.",
            "Its norm is zero. What keeps the division safe?",
            {" + 1e-7": ""},
        ),
    ),
    hints=Hints(
        idea="It is the formula as it stands: one division, then a loop of matrix products.",
        formula=r"$X \leftarrow aX + (bA + cA^2)X$, where $A = XX^\top$.",
        outline="Find each matrix's norm, keeping both axes, and divide. In each step, multiply X "
        "by its transpose, and then combine the three terms.",
    ),
    help={
        "How do I get a norm for each matrix?": "`sum` takes several axes at once, as a tuple.",
        "One matrix works, but a stack does not": "`.T` reverses all the axes. Swap the last two.",
        "I get an error about dtypes": "Training passes bfloat16 where it can. A tensor that you "
        "make yourself needs the input's `dtype`; the formula needs no such tensor.",
    },
)

LESSON = Lesson(
    "08_training",
    (
        EDITS_BY_HAND,
        EDIT_DISTANCE,
        ERROR_RATES,
        BATCHES,
        LEARNING_RATE,
        CLIPPING,
        SMOOTHING_BY_HAND,
        SMOOTHED_LOSS,
        ORTHOGONALIZE,
    ),
    (Drill("edit_table", "A table of edit distances", random_table),),
)
