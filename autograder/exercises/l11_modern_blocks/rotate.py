"""`rotate`: rotary positions."""

from typing import Any

from torch import Tensor

from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib.rotary import rotate


def _heads_at(trial: Trial) -> tuple[Tensor, Tensor]:
    batch, heads, seq = trial.sizes(3)
    x = trial.normal(batch, heads, seq, trial.random.choice([8, 10, 12]))
    return x, trial.integers(batch, seq, high=40)


def _rotated(answer: Any, trial: Trial) -> None:
    x, positions = _heads_at(trial)
    axes = "batch heads seq d_head"
    trial.record("output", trial.call(answer, x, positions, trial.random.uniform(20, 60)), axes)
    trial.record("output for the default base", trial.call(answer, x, positions * 5), axes)


def _distance_only(answer: Any, trial: Trial) -> None:
    x, positions = _heads_at(trial)
    here, there = (trial.call(answer, x, positions + shift, 30.0) for shift in (0, 7))
    trial.same("Your rotation changes the length of a vector.", here.norm(dim=-1), x.norm(dim=-1))
    trial.same("Moving every token along changes the scores.", here @ here.mT, there @ there.mT)
    trial.differ("Moving the tokens along does not change your result.", here, there)


def _rotated_gradients(answer: Any, trial: Trial) -> None:
    x, positions = _heads_at(trial)
    trial.gradients(trial.call(answer, x, positions, 30.0), x=x)


_HALVES = "x.chunk(2, dim=-1)"
_SIDE_BY_SIDE = {"torch.cat(": "torch.stack(", "turned, dim=-1)": "turned, dim=-1).flatten(-2)"}

EXERCISE = CodeExercise(
    reference=rotate,
    title="rotary positions",
    difficulty="Medium",
    minutes=15,
    criteria=(
        Criterion("values", 1.5, _rotated),
        Criterion("distance alone matters", 1, _distance_only),
        Criterion("gradients", 0.5, _rotated_gradients),
    ),
    local_names="d_head evens frequencies angles cos sin first second turned",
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
