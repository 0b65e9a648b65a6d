"""`padding_mask`: the padding mask."""

from autograder.exercises.shared.masks import (
    ALONG_QUERIES,
    INVERTED,
    NO_HEAD_AXIS,
    NOT_BOOLEAN,
    PAD_ID_IGNORED,
    padding_anywhere,
    padding_at_the_end,
)
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from course_lib import padding_mask

_NEW_AXES = "[:, None, None, :]"

EXERCISE = CodeExercise(
    reference=padding_mask,
    title="the padding mask",
    difficulty="Easy",
    minutes=5,
    criteria=(
        Criterion("values", 0.5, padding_at_the_end),
        Criterion("any pad_id", 0.5, padding_anywhere),
    ),
    mistakes=(
        Mistake.of(INVERTED, {"!=": "=="}),
        Mistake.of(ALONG_QUERIES, {_NEW_AXES: "[:, None, :, None]"}),
        Mistake.of(PAD_ID_IGNORED, {"!= pad_id": "!= 0"}),
        Mistake.of(NOT_BOOLEAN, {_NEW_AXES: f"{_NEW_AXES}.float()"}),
        Mistake.of(NOT_BOOLEAN, {_NEW_AXES: f"{_NEW_AXES}.long()"}),
        Mistake.of(NO_HEAD_AXIS, {_NEW_AXES: "[:, None, :]"}),
        Mistake(
            "mask_lacks_an_axis",
            "Your mask has two axes, so its batch axis would line up with the queries.",
            "Broadcasting lines shapes up from the right, and the scores have four axes.",
            {_NEW_AXES: ""},
        ),
        Mistake(
            "small_ids_blocked",
            "You also block the ids below `pad_id`.",
            "Padding is one id, which need not be the smallest.",
            {"!=": ">"},
        ),
    ),
    hints=Hints(
        idea="One comparison finds the real tokens. Then give the result an axis of size 1 for "
        "the heads and another for the queries.",
        formula=r"$M_{b,0,0,j}$ is true when token $j$ of sequence $b$ is not padding.",
        outline="Compare the ids with `pad_id`. Insert two axes after the batch axis.",
    ),
    help={
        "How do I add an axis?": "`x.unsqueeze(1)` inserts one of size 1 at place 1. So does "
        "`None` in an index, as in `x[:, None]`.",
    },
)
