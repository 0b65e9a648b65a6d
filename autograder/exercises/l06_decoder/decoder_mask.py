"""`decoder_mask`: joining the two masks."""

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
from course_lib import decoder_mask

_PADDING = "padding_mask(tokens, pad_id)"
_FULL_SIZE = ".expand(-1, 1, tokens.shape[1], -1)"

EXERCISE = CodeExercise(
    reference=decoder_mask,
    title="joining the two masks",
    difficulty="Easy",
    minutes=5,
    criteria=(
        Criterion("values", 1, padding_at_the_end),
        Criterion("any pad_id", 0.5, padding_anywhere),
    ),
    local_names="past real",
    mistakes=(
        Mistake(
            "masks_joined_with_or",
            "You allow a key if either mask allows it.",
            "A real token in the future must still be blocked. How many masks have to agree?",
            {" & ": " | "},
        ),
        Mistake.of(INVERTED, {"past & real": "~(past & real)"}),
        Mistake.of(ALONG_QUERIES, {_PADDING: f"{_PADDING}.mT"}),
        Mistake.of(PAD_ID_IGNORED, {_PADDING: "padding_mask(tokens, 0)"}),
        Mistake.of(NO_HEAD_AXIS, {_PADDING: f"{_PADDING}[:, 0]"}),
        Mistake.of(NOT_BOOLEAN, {" & ": ".float() * "}),
        Mistake(
            "masks_joined_with_keyword",
            "You use Python's `and` or `or`, which want one truth value from each side.",
            "Tensors have operators that work entry by entry.",
            {" & ": " and "},
        ),
        Mistake(
            "triangle_has_batch_size",
            "Your causal mask has a row for each sequence of the batch.",
            "`len(tokens)` counts sequences. Which axis counts positions?",
            {"tokens.shape[1]": "len(tokens)"},
        ),
        Mistake(
            "padded_queries_blocked",
            "You also block the rows of padded queries, which leaves them no key.",
            "Such a row turns into NaN. Its output is never used, so let it read the real past.",
            {"& real": "& real & real.mT"},
        ),
        Mistake(
            "only_padding_allowed",
            "You allow the padding and block the real tokens.",
            "`padding_mask` is already True for the keys that may be read.",
            {_PADDING: f"~{_PADDING}"},
        ),
        Mistake(
            "future_not_blocked",
            "Your mask blocks padding but not the future.",
            "The causal mask has to take part too.",
            {"past & real": f"real{_FULL_SIZE}"},
        ),
        Mistake(
            "padding_not_blocked",
            "Your mask blocks the future but not padding.",
            "The padding mask has to take part too.",
            {" & real": ".expand(len(tokens), 1, -1, -1)"},
        ),
    ),
    hints=Hints(
        idea="You have both masks already. Their shapes broadcast to the one that you need.",
        formula=r"$M_{b,0,i,j}$ is true when $j \le i$ and token $j$ of row $b$ is not padding.",
        outline="Make the causal mask for the length and device of `tokens`. Make the padding "
        "mask. Combine them entry by entry.",
    ),
    help={
        "I get an error about the truth value of a tensor": "Python's `and` and `or` want one "
        "truth value. On tensors, `&` and `|` work entry by entry.",
    },
)
