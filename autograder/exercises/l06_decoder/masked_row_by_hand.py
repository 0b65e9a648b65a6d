"""`masked_row_by_hand`: a masked row by hand."""

from functools import partial

from autograder.exercises.shared.attention_rows import attention_row, own_row, random_row
from autograder.spec.exercise import Hints
from autograder.spec.paper import Drill, PaperExercise

EXERCISE = PaperExercise(
    id="masked_row_by_hand",
    title="a masked row by hand",
    difficulty="Easy",
    minutes=10,
    problem=attention_row(
        query=(1, -1, 2),
        keys=[(1, 0, 0), (0, 1, 0), (1, 1, 1), (2, -1, 1)],
        values=[(2, 0), (0, 3), (-1, 1), (9, 9)],
        position=2,
    ),
    vary=partial(own_row, masked=True),
    hints=Hints(
        idea="This is a row from lesson 1 with one more line. Positions count from 0, and the "
        "query may read its own.",
        formula=r"$s_j = q \cdot k_j / \sqrt{d_k}$ if $j \le 2$, and $-\infty$ if not. "
        r"$e^{-\infty} = 0$.",
        outline="Score and scale all four keys. Replace the last score. Its exponential and its "
        "weight are 0, so three values make up the output.",
    ),
    help={
        "How do I type minus infinity?": "As `-math.inf`. Every line but the output has four "
        "entries, blocked or not.",
    },
)

DRILL = Drill("masked_row", "One row under a causal mask", partial(random_row, masked=True))
