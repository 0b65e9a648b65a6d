"""A made-up class to try grading on: `python -m autograder.grading.sample_class DIR`."""

import argparse
import ast
import json
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from autograder.errors import UserError
from autograder.notebook import QUESTION_PREFIX, find_lesson, grade_id
from autograder.spec.curriculum import curriculum
from autograder.spec.lesson import Exercise
from autograder.spec.paper import PaperExercise, written

Cells = list[dict[str, Any]]  # as a notebook's JSON has them

RIGHT, BLANK, SLIP = "right", "blank", "slip"
_PREFIXES = ("", "my_", "the_", "new_", "all_", "raw_", "out_", "this_")


@dataclass(frozen=True)
class Sample:
    """What one made-up notebook holds."""

    student: str
    lesson: str
    path: Path
    answers: dict[str, str]  # exercise id -> RIGHT, BLANK, SLIP or a mistake's id
    damage: str = ""


def _code_cell(source: str, rng: random.Random) -> dict[str, Any]:
    empty: dict[str, Any] = {"metadata": {}, "outputs": [], "execution_count": None}
    return {"cell_type": "code", "id": rng.randbytes(4).hex(), "source": source, **empty}


def _paste_twice(cells: Cells, answer: int, rng: random.Random) -> None:
    cells.insert(answer, cells[answer])


def _retype(cells: Cells, answer: int, rng: random.Random) -> None:
    cells[answer] = _code_cell(cells[answer]["source"], rng)


def _lose_metadata(cells: Cells, answer: int, rng: random.Random) -> None:
    for cell in cells:
        cell["metadata"] = {}


def _ask_for_input(cells: Cells, answer: int, rng: random.Random) -> None:
    cells.insert(answer, _code_cell('%matplotlib inline\nname = input("Name? ")', rng))


DAMAGE: dict[str, Callable[[Cells, int, random.Random], None]] = {
    "pasted twice": _paste_twice,
    "retyped": _retype,
    "no metadata": _lose_metadata,
    "input": _ask_for_input,
}


def _renamed(source: str, rng: random.Random) -> str:
    """The same code with other names for its local variables."""
    tree = ast.parse(source)
    nodes = list(ast.walk(tree))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    kept = {node.arg for node in nodes if isinstance(node, ast.arg)}
    local = {
        node.id
        for function in nodes
        if isinstance(function, ast.FunctionDef)
        for node in ast.walk(function)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    }
    new = {name: rng.choice(_PREFIXES) + name for name in sorted(local - kept)}
    for node in names:
        node.id = new.get(node.id, node.id)
    return ast.unparse(tree)


def _answer(
    exercise: Exercise, right: bool, variants: Sequence[str], rng: random.Random
) -> tuple[str, str]:
    """An answer's kind and its source."""
    if isinstance(exercise, PaperExercise):
        lines = exercise.problem.solve()
        if not right:
            step = rng.choice(exercise.problem.steps)
            if step.slips:
                lines[step.name] = rng.choice(step.slips).work(lines)
            else:
                lines[step.name] = "unsure" if step.choices else lines[step.name] + 1
        typed = {name: written(line) for name, line in lines.items()}
        return RIGHT if right else SLIP, exercise.filled(typed)
    if right or not exercise.mistakes:
        return RIGHT, _renamed(rng.choice([exercise.source, *variants]), rng)
    mistake = rng.choice(exercise.mistakes)
    return mistake.id, _renamed(exercise.source_with(mistake), rng)


def write_notebook(path: Path, lesson: str, answers: Mapping[str, str], extra: str = "") -> None:
    """The learner's notebook with these answers typed in, and `extra` in a cell above them."""
    notebook = _filled(lesson, answers)
    if extra:
        first = min(_answer_cells(notebook["cells"], lesson))
        notebook["cells"].insert(first, _code_cell(extra, random.Random(0)))
    _save(path, notebook)


def _filled(lesson: str, answers: Mapping[str, str]) -> dict[str, Any]:
    notebook = json.loads((curriculum().notebooks / f"{lesson}.ipynb").read_text(encoding="utf-8"))
    for cell in notebook["cells"]:
        cell["source"] = answers.get(grade_id(cell), "".join(cell["source"]))
    return dict(notebook)


def _answer_cells(cells: Cells, lesson: str) -> list[int]:
    ids = {exercise.id for exercise in curriculum().lesson(lesson).exercises}
    return [index for index, cell in enumerate(cells) if grade_id(cell) in ids]


def _save(path: Path, notebook: dict[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(notebook, indent=1), encoding="utf-8")


def make_class(
    folder: Path,
    size: int,
    lessons: Sequence[str] = (),
    seed: int = 0,
    damaged: float = 0.1,
    variants: Mapping[str, Sequence[str]] | None = None,
) -> list[Sample]:
    """Write `size` learners' notebooks, laid out as in nbgrader's `submitted/`.

    The default is the first core lesson. `damaged` is the share of notebooks that stock nbgrader
    would stumble on, and `variants` has other right answers to choose from, by exercise.
    """
    samples = []
    for number in range(1, size + 1):
        student = f"learner-{number:04}"
        for lesson in lessons or curriculum().core_stems[:1]:
            rng = random.Random(f"{seed} {student} {lesson}")
            skill = rng.betavariate(5, 2)
            kinds, answers = {}, {}
            for exercise in curriculum().lesson(lesson).exercises:
                if rng.random() < (1 - skill) / 5:
                    kinds[exercise.id] = BLANK
                    continue
                others = (variants or {}).get(exercise.id, ())
                kinds[exercise.id], source = _answer(exercise, rng.random() < skill, others, rng)
                answers[exercise.id] = f"{source}\n\nattempts = {rng.randrange(10**9)}"
            notebook = _filled(lesson, answers)
            cells = notebook["cells"]
            for cell in cells:
                if grade_id(cell).startswith(QUESTION_PREFIX) and rng.random() < skill:
                    cell["source"] = f"A placeholder answer from {student}."
            damage = rng.choice(sorted(DAMAGE)) if rng.random() < damaged else ""
            if damage:
                DAMAGE[damage](cells, rng.choice(_answer_cells(cells, lesson)), rng)
            path = folder / student / lesson / f"{lesson}.ipynb"
            _save(path, notebook)
            samples.append(Sample(student, lesson, path, kinds, damage))
    return samples


def main() -> None:
    parser = argparse.ArgumentParser(description="Write a made-up class to try grading on.")
    parser.add_argument("folder", type=Path, metavar="DIR", help="a new folder")
    parser.add_argument("--size", type=int, default=30, help="learners (default: 30)")
    parser.add_argument("--lesson", action="append", help="may be repeated (default: 01)")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.folder.is_file() or any(options.folder.glob("*")):
        parser.error(f"{options.folder} is in use; name a new folder")
    try:
        lessons = [find_lesson(typed, curriculum().stems) for typed in options.lesson or ()]
    except UserError as error:
        parser.error(str(error))
    samples = make_class(options.folder, options.size, lessons, options.seed)
    print(f"Wrote {len(samples)} notebooks to {options.folder}")


if __name__ == "__main__":
    main()
