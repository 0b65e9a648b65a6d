"""Attention in tiles."""

from typing import Any

import torch
from torch import Tensor

from autograder.exercises.l11_modern_blocks.shared import FUSED_ATTENTION
from autograder.spec.edits import Everywhere
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib.experiments.tensor_log import TensorLog
from course_lib.tiled import tiled_attention


def _qkv(trial: Trial) -> tuple[Tensor, Tensor, Tensor]:
    """Eleven or thirteen keys, so that the last tile is always a short one."""
    batch, heads, queries, d_k, d_v = trial.sizes(5)
    keys = trial.random.choice([11, 13])
    sizes = [(queries, d_k), (keys, d_k), (keys, d_v)]
    q, k, v = (trial.normal(batch, heads, *size, scale=1.3) for size in sizes)
    return q, k, v


_TILED_AXES = "batch heads queries d_v"


def _tiled_values(answer: Any, trial: Trial) -> None:
    q, k, v = _qkv(trial)
    output = trial.call(answer, q, k, v, None, trial.random.randint(3, 5))
    trial.record("output", output, _TILED_AXES)
    trial.gradients(output, q=q, k=k, v=v)


def _tiled_masks(answer: Any, trial: Trial) -> None:
    q, k, v = _qkv(trial)
    batch, _, queries, _ = q.shape
    keys = k.shape[2]
    mask = trial.mask(batch, 1, queries, keys)
    mask[..., 0] = True
    trial.record("output under a mask", trial.call(answer, q, k, v, mask, 4), _TILED_AXES)
    padding = torch.arange(keys) >= trial.integers(batch, 1, 1, 1, low=4, high=keys - 1)
    trial.record(
        "output with the first tile blocked", trial.call(answer, q, k, v, padding, 4), _TILED_AXES
    )


def _tiled_extremes(answer: Any, trial: Trial) -> None:
    q, k, v = (each.detach().clone() for each in _qkv(trial))
    q[..., 0] = 11 * q.shape[-1] ** 0.5
    k[..., 0] = -11
    trial.record(
        "output when every score is very low", trial.call(answer, q, k, v, None, 4), _TILED_AXES
    )
    q[..., 0, 0] *= -1  # so that no one maximum suits every query
    for label, first, rest in [("far from zero", -11, -11), ("high, then low", 11, -11)]:
        k[..., :4, 0], k[..., 4:, 0] = first, rest
        trial.record(
            f"output when scores are {label}", trial.call(answer, q, k, v, None, 4), _TILED_AXES
        )


def _tiled_memory(answer: Any, trial: Trial) -> None:
    queries, keys = trial.random.randint(30, 36), trial.random.randint(41, 47)
    q, k, v = trial.normal(queries, 3), trial.normal(keys, 3), trial.normal(keys, 2)
    with TensorLog() as log:
        output = trial.call(answer, q, k, v, None, 8)
    whole_rows = any(
        keys in shape for name, shape in log.made if "exp" in name.split("_") or "softmax" in name
    )
    is_whole = whole_rows or log.largest() >= queries * keys
    too_much = "Your code exponentiates all the keys at once, or holds a whole table's worth."
    trial.same(too_much, is_whole, False)
    trial.record("output", output, "queries d_v")
    trial.record("output from a single tile", trial.call(answer, q, k, v), "queries d_v")


_LOWEST = "torch.finfo(q.dtype).min"

EXERCISE = CodeExercise(
    reference=tiled_attention,
    title="attention in tiles",
    difficulty="Hard",
    minutes=25,
    criteria=(
        Criterion("values", 1, _tiled_values),
        Criterion("masks", 1, _tiled_masks),
        Criterion("extreme scores", 0.5, _tiled_extremes),
        Criterion("a tile at a time", 1.5, _tiled_memory),
    ),
    local_names="largest total weighted start keys products scores tile_largest "
    "new_largest shrink exponentials",
    mistakes=(
        Mistake(
            "nothing_shrunk",
            "You never correct the running sums when the maximum rises.",
            "The old exponentials were measured against the old maximum.",
            {Everywhere(" * shrink"): ""},
        ),
        Mistake(
            "total_not_shrunk",
            "You correct the weighted sum but not the total.",
            "Both were measured against the old maximum.",
            {"total * shrink": "total"},
        ),
        Mistake(
            "weighted_not_shrunk",
            "You correct the total but not the weighted sum.",
            "Both were measured against the old maximum.",
            {"weighted * shrink": "weighted"},
        ),
        Mistake(
            "maximum_not_kept",
            "Your running maximum is never updated.",
            "Each tile wipes out the ones before it. Carry the new maximum into the next step.",
            {"largest = new_largest": "pass"},
        ),
        Mistake(
            "last_tile_dropped",
            "You leave out the last, shorter tile.",
            "The number of keys need not be a multiple of `tile`. A slice may run past the end.",
            {"k.shape[-2], tile": "k.shape[-2] // tile * tile, tile"},
        ),
        Mistake(
            "tiles_counted_by_queries",
            "Your loop runs over the number of queries.",
            "There may be more keys than queries, as there are with a cache.",
            {"k.shape[-2], tile": "q.shape[-2], tile"},
        ),
        Mistake(
            "not_divided",
            "You return the weighted sum without dividing it.",
            "The weights sum to one only after dividing by the total.",
            {"weighted / total": "weighted"},
        ),
        Mistake(
            "no_scaling",
            "Your scores are not divided by √d_k.",
            "Tiles change the order of the work, not the formula.",
            {" / math.sqrt(q.shape[-1])": ""},
        ),
        Mistake(
            "mask_inverted",
            "You block the keys that the mask allows.",
            "True means may attend.",
            {"~mask": "mask"},
        ),
        Mistake(
            "blocked_tile_gives_nan",
            "A first tile with every key blocked gives you NaN.",
            "The maximum is then −∞, and −∞ − (−∞) is NaN. Start from a finite number.",
            {_LOWEST: "-math.inf"},
        ),
        Mistake(
            "maximum_starts_at_zero",
            "Your running maximum starts at zero.",
            "If every score is far below zero, every exponential rounds to nothing.",
            {_LOWEST: "0"},
        ),
        Mistake(
            "one_maximum_for_all",
            "Your queries all share one maximum.",
            "A query whose scores are far below it gets only zeros. Take it along the keys.",
            {"scores.amax(dim=-1, keepdim=True)": "scores.max()"},
        ),
        Mistake(
            "maximum_of_tile_alone",
            "Your maximum forgets the earlier tiles.",
            "When it falls a long way the correction overflows. It should only ever rise.",
            {"torch.maximum(largest,": f"torch.maximum(torch.full_like(largest, {_LOWEST}),"},
        ),
        Mistake(
            "whole_table",
            "Your code scores all the keys at once.",
            "The result is right, but no memory is saved. Slice `k` before you multiply.",
            {"q @ k[..., keys, :].transpose(-2, -1)": "(q @ k.mT)[..., keys]"},
        ),
    ),
    off_limits=FUSED_ATTENTION,
    hints=Hints(
        "Do what you did on paper, in a loop over tiles, with one m, t and w for every query.",
        r"$m' = \max(m, \max s)$, $c = e^{m - m'}$, $t' = ct + \sum e^{s - m'}$,"
        r" $w' = cw + e^{s - m'} V$",
        "Start m very low and both sums at zero. For each slice of keys: score, mask, find the new"
        " maximum, shrink and add to both sums, and keep the maximum. Divide after the loop.",
    ),
    help={
        "I get NaN, but only with a mask": "Work out the first step by hand for a tile in which"
        " every key is blocked. `torch.finfo(q.dtype).min` is the lowest finite number.",
        "My mask does not fit my scores": "Slice its last axis as you slice the keys.",
        "`max` gives me a pair": "`amax` returns the values alone, and `torch.maximum` compares"
        " two tensors element by element.",
    },
)
