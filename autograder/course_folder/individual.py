"""A class's notebooks with individual problems: its lessons, and its quizzes."""

from collections.abc import Iterator, Sequence

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from autograder.authoring import colab
from autograder.authoring.cells import exercise_cells, for_nbgrader
from autograder.authoring.compose import KERNEL
from autograder.checking.seeds import problem_key
from autograder.errors import UserError
from autograder.notebook import (
    DEMO_PREFIX,
    DEMO_TAG,
    ID_VARIABLE,
    METADATA_KEY,
    RUN_FOR_PROBLEM,
    SETUP_PREFIX,
    SETUP_TAG,
    TEXT_PREFIX,
    cell_digest,
    grade_id,
    in_quiz,
    lesson_number,
    lesson_title,
    problem_call,
    read_back_call,
)
from autograder.spec.bugs import bug_hunt
from autograder.spec.curriculum import curriculum
from autograder.spec.paper import PaperExercise
from autograder.spec.variants import variant

_ABOUT_THE_ID = (
    "**Your own problems.** The paper exercises here have numbers that are drawn from your id. "
    "Type the id that your instructor asked for between the quotes, and run the cell. Answers "
    "count only under your own id. A group uses that of any one member."
)
_ID_CELL = f"""\
from autograder import problem, read_back, use_id

{ID_VARIABLE} = ""
use_id({ID_VARIABLE}, key="{{key}}")"""
_QUIZ_RULES = (
    "Work each problem on paper, and type each line in place of its `...`, as a number, a list or "
    "arithmetic. Two decimals are enough, unless it says otherwise. A wrong line is charged once, "
    "so carry on from it. `read_back` shows what will be marked, and not whether it is right. "
    "Save the notebook, and hand it in."
)


def _text(source: str) -> NotebookNode:
    return new_markdown_cell(source, id=TEXT_PREFIX + cell_digest(source))


def _demo(source: str) -> NotebookNode:
    metadata = {"tags": [DEMO_TAG]}
    return new_code_cell(source, id=DEMO_PREFIX + cell_digest(source), metadata=metadata)


def _asking_for_the_id(stem: str, secret: str) -> list[NotebookNode]:
    return [_text(_ABOUT_THE_ID), _demo(_ID_CELL.format(key=problem_key(secret, stem)))]


def _made_individual(
    exercise: PaperExercise, statement: NotebookNode, answer: NotebookNode, keeps_numbers: bool
) -> list[NotebookNode]:
    """The lesson's text and hints speak of the fixed numbers, so those may stay, folded away."""
    fixed, summary = exercise.problem.statement, "The numbers that the text and the hints use"
    folded = f"<details><summary>{summary}</summary>\n\n{fixed}\n\n</details>"
    text = statement.source.replace(fixed, folded if keeps_numbers else "")
    answer.metadata[METADATA_KEY] = {"blank": variant(exercise, "").filled({})}
    return [
        _text(f"{text.rstrip()}\n\n{RUN_FOR_PROBLEM}"),
        _demo(problem_call(exercise.id)),
        answer,
    ]


def _new_cells(exercise: PaperExercise, number: str) -> list[NotebookNode]:
    statement, answer, test = exercise_cells(exercise, number, "")
    return [*_made_individual(exercise, statement, answer, keeps_numbers=False), test]


def varied_exercises(stem: str) -> Iterator[PaperExercise]:
    """A lesson's paper exercises that can vary, and last its bugs to find."""
    lesson = curriculum().lesson(stem)
    for exercise in (*lesson.exercises, bug_hunt(lesson)):
        if isinstance(exercise, PaperExercise) and exercise.vary:
            yield exercise


def make_individual(stem: str, notebook: NotebookNode, secret: str) -> None:
    cells, exercises = notebook.cells, list(varied_exercises(stem))
    for exercise in exercises:
        if exercise.id in (ids := list(map(grade_id, cells))):
            at = ids.index(exercise.id) - 1
            cells[at : at + 2] = _made_individual(
                exercise, cells[at], cells[at + 1], keeps_numbers=True
            )
        else:
            number = f"{int(lesson_number(stem))}.{len(curriculum().lesson(stem).exercises) + 1}"
            at = len(cells) - (cells[-1].source == "progress()")
            cells[at:at] = _new_cells(exercise, number)
    if exercises:
        setups = (
            n for n, cell in enumerate(cells, 1) if SETUP_TAG in cell.metadata.get("tags", ())
        )
        at = next(setups, 1)
        cells[at:at] = _asking_for_the_id(stem, secret)


def quiz_exercises(quiz: str, names: Sequence[str]) -> Iterator[PaperExercise]:
    for name in names:
        if not isinstance(exercise := curriculum().find(in_quiz(quiz, name)), PaperExercise):
            raise UserError(f"{quiz} sets `{name}`, which this release does not have.")
        yield exercise


def quiz_notebook(quiz: str, names: Sequence[str], secret: str) -> NotebookNode:
    install = _demo(colab.install_cell(""))
    install.metadata.jupyter = {"source_hidden": True}
    setup = new_code_cell("import math", metadata={"tags": [SETUP_TAG]})
    cells = [_text(f"# {lesson_title(quiz)}\n\n{_QUIZ_RULES}"), install]
    cells += [for_nbgrader(setup, f"{SETUP_PREFIX}quiz"), *_asking_for_the_id(quiz, secret)]
    for number, exercise in enumerate(quiz_exercises(quiz, names), 1):
        cells += _new_cells(exercise, str(number))
        cells[-1].source = read_back_call(exercise.id)
    metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}, METADATA_KEY: {}}
    return new_notebook(cells=cells, metadata=metadata)
