"""`edits_by_hand`: an edit table by hand."""

import random
from collections.abc import Callable

from autograder.exercises.l08_training.shared import (
    FIRST_COLUMN_ZERO,
    MATCH_COSTS_ONE,
    PHONEMES,
    SUBSTITUTION_COSTS_TWO,
)
from autograder.spec.exercise import Hints
from autograder.spec.paper import Drill, Lines, PaperExercise, Problem, Slip, Step


def edit_table(written: list[str], right: list[str]) -> Problem:
    """The table of distances, a row for each written token."""

    def row(i: int, same: int = 0, other: int = 1, edge: int = 1) -> Callable[[Lines], list[int]]:
        def work(lines: Lines) -> list[int]:
            above = lines[f"row_{i - 1}"] if i > 1 else range(len(right) + 1)
            cells = [i * edge]
            for j, wanted in enumerate(right):
                diagonal = above[j] + (same if written[i - 1] == wanted else other)
                cells.append(int(min(above[j + 1] + 1, cells[j] + 1, diagonal)))
            return cells

        return work

    def working(i: int) -> Callable[[Lines], str]:
        def cells(lines: Lines) -> str:
            above, own = lines.get(f"row_{i - 1}", range(len(right) + 1)), lines[f"row_{i}"]
            return "\n".join(
                f"{written[i - 1]} against {wanted}: the least of {above[j + 1]} + 1 (above), "
                f"{own[j]} + 1 (left) and {above[j]} + {int(written[i - 1] != wanted)} (diagonal)"
                for j, wanted in enumerate(right)
            )

        return cells

    rows: list[Step] = []
    solved: dict[str, list[int]] = {}
    for i in range(1, len(written) + 1):
        name, prompt = f"row_{i}", f"{len(right) + 1} whole numbers, for {' '.join(written[:i])}"
        solved[name] = row(i)(solved)
        slips = (
            Slip.of(SUBSTITUTION_COSTS_TWO, row(i, other=2)),
            Slip.of(MATCH_COSTS_ONE, row(i, same=1)),
            Slip.of(FIRST_COLUMN_ZERO, row(i, edge=0)),
        )
        visible = tuple(slip for slip in slips if slip.work(solved) != solved[name])
        rows.append(Step(name, prompt, row(i), visible, working=working(i)))
    return Problem(
        f"The model wrote `{' '.join(written)}` and the right answer is `{' '.join(right)}`. "
        f"Row 0 of the table is `{list(range(len(right) + 1))}`.",
        tuple(rows),
    )


def random_table(generator: random.Random) -> Problem:
    few = generator.sample(PHONEMES, 4)
    return edit_table(generator.choices(few, k=3), generator.choices(few, k=4))


def _own_numbers(rng: random.Random) -> Problem:
    """Wider than the fixed table, which has too few different answers for a class."""
    few = rng.sample(PHONEMES, 4)
    problem = edit_table(rng.sample(few, 3), rng.sample([*few[:3], *rng.choices(few, k=4)], 7))
    prompts = {f"row_{i}": f"8 whole numbers: row {i} of the table" for i in (1, 2, 3)}
    return problem.reworded(f"{problem.statement} Fill in the other edit distances.", **prompts)


EXERCISE = PaperExercise(
    id="edits_by_hand",
    title="an edit table by hand",
    difficulty="Easy",
    minutes=5,
    problem=edit_table(["N", "AA", "Z"], ["S", "N", "OW", "Z"]),
    vary=_own_numbers,
    hints=Hints(
        idea="Go along each row from the left. A cell needs only three that you already have.",
        formula="The least of: above + 1, left + 1, above-left + (0 for a match, else 1).",
        outline="Row 1 starts with 1. Its next cell compares N with S: above is 1, left is 1, and "
        "above-left is 0.",
    ),
    help={"Which tokens does a cell compare?": "The last token of its row and that of its column."},
)

DRILL = Drill("edit_table", "A table of edit distances", random_table)
