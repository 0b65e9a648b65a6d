"""Predicting shapes: a sum, an index, and two cases of broadcasting."""

import random

from autograder.spec.exercise import Hints
from autograder.spec.paper import Drill, PaperExercise, Problem, Slip, Step


def _step(name: str, code: str, shape: list[int], slip: Slip, working: str) -> Step:
    return Step(name, code, lambda _: shape, (slip,), working=working)


def _shapes(batch: int, length: int, width: int) -> Problem:
    wrong_axis = Slip(
        "other_axis_summed",
        "You removed axis 0.",
        "Axes are counted from 0, and the one that `dim` names is the one that goes.",
        lambda _: [length, width],
    )
    kept_elsewhere = Slip(
        "first_axis_kept",
        "You shrank the first axis.",
        "Negative numbers count from the end, as in a list.",
        lambda _: [1, length, width],
    )
    one_fewer = Slip(
        "slice_keeps_one",
        "You kept only one place of axis 1.",
        "`1:` is everything from place 1 on.",
        lambda _: [batch, 1],
    )
    not_stretched = Slip(
        "one_not_stretched",
        "You left an axis of size 1 as it was.",
        "Line the two shapes up from the right. Each 1 stretches to the size opposite it.",
        lambda _: [batch, 1, width],
    )
    column_stays = Slip(
        "column_stays_a_column",
        "You subtracted entry from entry.",
        "The shape `(n,)` lines up with the *last* axis of `(n, 1)`, so it acts as a row.",
        lambda _: [length, 1],
    )
    lines = (
        ("summed", "x.sum(dim=1)", [batch, width], wrong_axis, "Axis 1 disappears."),
        ("kept", "x.sum(dim=-1, keepdim=True)", [batch, length, 1], kept_elsewhere,
         "The last axis stays, with a size of 1."),
        ("sliced", "x[:, 1:, 0]", [batch, length - 1], one_fewer,
         "Axis 1 loses its first place, and axis 2 disappears."),
        ("stretched", "x[:, :1] * column", [batch, length, width], not_stretched,
         f"({batch}, 1, {width}) lines up with (1, {length}, 1)."),
        ("surprise", "column - row", [length, length], column_stays,
         f"({length}, 1) lines up with (1, {length})."),
    )  # fmt: skip
    steps = tuple(_step(*line) for line in lines)
    return Problem(
        f"`x` has shape `({batch}, {length}, {width})`, `column` has shape `({length}, 1)` and "
        f"`row` has shape `({length},)`. Give the shape of each result as a list, such as "
        "`[2, 7]`.",
        steps,
    )


def _random_shapes(rng: random.Random) -> Problem:
    return _shapes(*rng.sample(range(3, 65), 3))


EXERCISE = PaperExercise(
    id="shapes_on_paper",
    title="predict the shapes",
    difficulty="Easy",
    minutes=6,
    problem=_shapes(4, 6, 3),
    vary=_random_shapes,
    hints=Hints(
        idea="A sum or a single index removes its axis. A slice keeps it, even with one entry.",
        formula="To broadcast, write one shape under the other, flush right. Fill gaps with 1. "
        "In each column, take the size that is not 1.",
        outline="`x[:, :1]` keeps all three axes, and `column` goes under the last two. In the "
        "last line, `row` counts as a table with one row.",
    ),
)
DRILL = Drill("broadcasting", "Shapes and broadcasting", _random_shapes)
