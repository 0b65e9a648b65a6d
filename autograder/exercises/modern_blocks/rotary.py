"""Rotary positions, on paper and in code."""

from typing import Any

import numpy as np
from torch import Tensor

from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.paper import Lines, PaperExercise, Problem, Slip, Step
from autograder.spec.trial import Trial
from course_lib.rotary import rotate


def _turned(x: Any, cos: Any, sin: Any) -> np.ndarray:
    first, second = np.split(np.array(x, dtype=float), 2)
    return np.concatenate([first * cos - second * sin, first * sin + second * cos])


def _query(so_far: Lines, order: Any = slice(None), way: int = 1) -> np.ndarray:
    angles = way * so_far["angles"]
    return _turned(np.array([1, 2, 0, 1])[order], np.cos(angles), np.sin(angles))[order]


ROTATE_BY_HAND = PaperExercise(
    id="rotate_by_hand",
    title="turn a query on paper",
    difficulty="Medium",
    minutes=8,
    problem=Problem(
        "One head has width 4 and the base is 4. The query $(1, 2, 0, 1)$ stands at position 2."
        " Angles are in radians.",
        (
            Step(
                "frequencies",
                "the frequencies of pair 0 and pair 1",
                lambda _: [1.0, 0.5],
                (
                    Slip(
                        "exponent_halved",
                        "Your exponent is −i / d.",
                        "It is −2i / d.",
                        lambda _: [1.0, 4**-0.25],
                    ),
                    Slip(
                        "exponent_positive",
                        "Your frequencies rise.",
                        "The exponent is negative, so later pairs turn more slowly.",
                        lambda _: [1.0, 2.0],
                    ),
                ),
            ),
            Step(
                "angles",
                "the angle of each pair",
                lambda so_far: 2 * so_far["frequencies"],
                (
                    Slip(
                        "counted_from_one",
                        "You turned by one position too few.",
                        "Position 0 is not turned, and position 2 is turned twice.",
                        lambda so_far: so_far["frequencies"],
                    ),
                ),
            ),
            Step(
                "turned",
                "the four features after turning, in their original order",
                _query,
                (
                    Slip(
                        "neighbours_paired",
                        "You paired neighbouring features.",
                        "Pair 0 is features 0 and 2. Pair 1 is features 1 and 3.",
                        lambda so_far: _query(so_far, [0, 2, 1, 3]),
                    ),
                    Slip(
                        "clockwise",
                        "You turned clockwise.",
                        "The minus sign belongs to the first feature of the pair.",
                        lambda so_far: _query(so_far, way=-1),
                    ),
                    Slip(
                        "pairs_side_by_side",
                        "You wrote each pair's results side by side.",
                        "Each goes back where it came from: both firsts, then both seconds.",
                        lambda so_far: _query(so_far)[[0, 2, 1, 3]],
                    ),
                    Slip(
                        "degrees",
                        "You worked in degrees.",
                        "Set your calculator to radians.",
                        lambda so_far: _query({"angles": np.radians(so_far["angles"])}),
                    ),
                ),
                points=1,
            ),
        ),
    ),
    hints=Hints(
        "The query is two points in two planes: (1, 0) and (2, 1). Each turns by its own angle.",
        r"$(a, b) \to (a\cos\theta - b\sin\theta,\ a\sin\theta + b\cos\theta)$",
        "Find two frequencies, multiply by the position, turn each pair, and put the four numbers"
        " back in their places.",
    ),
    help={
        "How can I check my result?": "Turning keeps lengths: the squares should still add to 6."
    },
)


def _heads_at(t: Trial) -> tuple[Tensor, Tensor]:
    batch, heads, seq = t.sizes(3)
    x = t.normal(batch, heads, seq, t.random.choice([8, 10, 12]))
    return x, t.integers(batch, seq, high=40)


def _rotated(answer: Any, t: Trial) -> None:
    x, positions = _heads_at(t)
    axes = "batch heads seq d_head"
    t.record("output", t.call(answer, x, positions, t.random.uniform(20, 60)), axes)
    t.record("output for the default base", t.call(answer, x, positions * 5), axes)


def _distance_only(answer: Any, t: Trial) -> None:
    x, positions = _heads_at(t)
    here, there = (t.call(answer, x, positions + shift, 30.0) for shift in (0, 7))
    t.same("Your rotation changes the length of a vector.", here.norm(dim=-1), x.norm(dim=-1))
    t.same("Moving every token along changes the scores.", here @ here.mT, there @ there.mT)
    t.differ("Moving a token does not turn it.", here, there)


def _rotated_gradients(answer: Any, t: Trial) -> None:
    x, positions = _heads_at(t)
    t.gradients(t.call(answer, x, positions, 30.0), x=x)


_HALVES = "x.chunk(2, dim=-1)"
_SIDE_BY_SIDE = {"torch.cat(": "torch.stack(", "cos], dim=-1)": "cos], dim=-1).flatten(-2)"}

ROTATE = CodeExercise(
    reference=rotate,
    title="rotary positions",
    difficulty="Medium",
    minutes=15,
    criteria=(
        Criterion("values", 1.5, _rotated),
        Criterion("distance alone matters", 1, _distance_only),
        Criterion("gradients", 0.5, _rotated_gradients),
    ),
    mistakes=(
        Mistake(
            "neighbours_paired",
            "You pair neighbouring features.",
            "That is a valid rotation, but SmolLM2 pairs feature i with feature i + d_head / 2.",
            {_HALVES: "x[..., 0::2], x[..., 1::2]", **_SIDE_BY_SIDE},
        ),
        Mistake(
            "neighbours_read",
            "You take your pairs from neighbouring features.",
            "Pair i is feature i with feature i + d_head / 2, so cut the head into halves.",
            {_HALVES: "x[..., 0::2], x[..., 1::2]"},
        ),
        Mistake(
            "pairs_side_by_side",
            "You read pairs from the two halves but write them side by side.",
            "Each feature goes back where it came from.",
            _SIDE_BY_SIDE,
        ),
        Mistake(
            "clockwise",
            "You turn clockwise.",
            "Check which of the two results has the minus sign.",
            {"angles.sin()": "-angles.sin()"},
        ),
        Mistake(
            "no_minus_sign",
            "Both of your sine terms are added.",
            "That stretches the pair. A rotation subtracts one of them.",
            {"cos - second": "cos + second"},
        ),
        Mistake(
            "first_overwritten",
            "Your second half is computed from the already turned first half.",
            "Both results need the old values.",
            {"first * sin +": "(first * cos - second * sin) * sin +"},
        ),
        Mistake(
            "exponent_halved",
            "Your exponent is −i / d_head.",
            "There are only d_head / 2 pairs, so it is −2i / d_head.",
            {"evens / d_head": "evens / d_head / 2"},
        ),
        Mistake(
            "exponent_doubled",
            "Your exponent is twice too large.",
            "A range in steps of 2 already holds 2i.",
            {"evens / d_head": "2 * evens / d_head"},
        ),
        Mistake(
            "positions_ignored",
            "You number the positions 0, 1, 2, … yourself.",
            "In a cached step the only token is not at position 0. Use the argument.",
            {"positions[:, None, :, None]": "torch.arange(x.shape[2])[:, None]"},
        ),
        Mistake(
            "first_rows_positions",
            "Every row of your batch gets the first row's positions.",
            "Each row may be padded differently, so keep the batch axis of `positions`.",
            {"positions[:, None, :, None]": "positions[0, :, None]"},
        ),
        Mistake(
            "no_head_axis",
            "Your angles have no axis for the heads.",
            "Broadcasting lines their batch axis up with the heads. Give them an axis of size 1.",
            {"positions[:, None, :, None]": "positions[..., None]"},
        ),
        Mistake(
            "base_ignored",
            "You always use a base of 10,000.",
            "SmolLM2's is 100,000. Use the argument.",
            {"1 / base": "1 / 10000"},
        ),
    ),
    hints=Hints(
        "The first half of the features holds every pair's a, and the second half every pair's b.",
        r"$\theta = \text{position} \cdot \text{base}^{-2i/d}$ and"
        r" $(a, b) \to (a\cos\theta - b\sin\theta,\ a\sin\theta + b\cos\theta)$",
        "Make d_head / 2 frequencies. Multiply by the positions to get angles of shape"
        " `(batch, 1, seq, d_head / 2)`. Halve x, apply the formula, and join the halves.",
    ),
    help={
        "My angles do not broadcast": "`positions` needs two new axes: one for the heads, and one"
        " for the pairs.",
        "Lengths are kept but the values are wrong": "You have a rotation, but not this one. Try"
        " your function on the paper exercise.",
    },
)
