"""One row of attention on paper."""

from autograder.exercises.shared.attention_rows import attention_row, own_row, random_row
from autograder.spec.exercise import Hints
from autograder.spec.paper import Drill, PaperExercise

EXERCISE = PaperExercise(
    id="attention_by_hand",
    title="one row by hand",
    difficulty="Easy",
    minutes=10,
    problem=attention_row(
        query=(1, 2, 0, -1),
        keys=[(1, 1, 0, 1), (0, -1, 3, 0), (2, 1, 1, 0)],
        values=[(2, 0), (1, 3), (-1, 1)],
    ),
    vary=own_row,
    hints=Hints(
        idea="Follow the worked table a line at a time. The keys here are four wide, not two.",
        formula=r"$w_j = e^{s_j} / \sum_m e^{s_m}$, where $s_j = q \cdot k_j / \sqrt{d_k}$.",
        outline="The first score is 1·1 + 2·1 + 0·0 − 1·1. Each coordinate of the output is a sum "
        "of three products, a weight times that coordinate of a value.",
    ),
    help={
        "How do I type a line?": "As a list, such as `[0.5, 1.25, 3]`. Two decimals are enough. "
        "You can run the check with only the first lines filled in.",
    },
)

DRILL = Drill("attention_row", "One row of attention", random_row)
