"""The cells that one exercise or one written question becomes."""

import ast

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

from autograder.checking.report import inline
from autograder.notebook import (
    BEGIN_SOLUTION,
    END_SOLUTION,
    HOW_TO_WRITE,
    MARKING_GUIDE,
    METADATA_KEY,
    MODEL_ANSWER,
    QUESTION_PREFIX,
    check_call,
    check_id,
)
from autograder.spec.lesson import Exercise
from autograder.spec.paper import PaperExercise


def for_nbgrader(
    cell: NotebookNode, grade_id: str, *, solution: bool = False, points: float | None = None
) -> NotebookNode:
    cell.id = grade_id
    cell.metadata.nbgrader = {
        "grade": points is not None,
        "grade_id": grade_id,
        "locked": not solution,
        "schema_version": 3,
        "solution": solution,
        "task": False,
    }
    if points is not None:
        cell.metadata.nbgrader["points"] = points
    return cell


def exercise_cells(
    exercise: Exercise, number: str, statement: str, is_private: bool = False
) -> list[NotebookNode]:
    """The statement with its folded help, the answer and the check."""
    time = f"about {exercise.minutes} minutes" if exercise.minutes else None
    effort = ", ".join(filter(None, [exercise.difficulty, time, _points(exercise.points)]))
    parts = [f"### Exercise {number}: {exercise.title}\n*{effort}*", statement]
    if isinstance(exercise, PaperExercise):
        parts.append(exercise.problem.statement)
        answer = new_code_cell(f"{BEGIN_SOLUTION}\n{exercise.source}\n{END_SOLUTION}")
        answer.metadata[METADATA_KEY] = {"blank": exercise.filled({})}
    else:
        reference = "" if is_private else f"`{exercise.package}.{exercise.id}`"
        barred = "; ".join(filter(None, [exercise.off_limits.words, reference]))
        parts.append(barred and f"**Off limits:** {barred}.")
        answer = new_code_cell(mark_bodies(exercise.source))
    idea = {"Show me the idea": exercise.hints.idea} if exercise.hints else {}
    for symptom, advice in {**exercise.help, **idea}.items():
        parts.append(f"<details><summary>{inline(symptom)}</summary>\n\n{advice}\n\n</details>")
    test = new_code_cell(check_call(exercise.id))
    return [
        new_markdown_cell("\n\n".join(filter(None, parts))),
        for_nbgrader(answer, exercise.id, solution=True),
        for_nbgrader(test, check_id(exercise.id), points=exercise.points),
    ]


def question_cells(name: str, number: str, points: float, text: str) -> list[NotebookNode]:
    """The question, and the cell that holds the model answer until it is cleared."""
    question, found, answer = text.partition(MODEL_ANSWER)
    if not found or MARKING_GUIDE not in answer:
        raise ValueError(f"question {name!r} needs {MODEL_ANSWER} and then {MARKING_GUIDE}")
    header = f"### Question {number}\n*In your own words, {_points(points)}*"
    model = new_markdown_cell(MODEL_ANSWER + answer)
    return [
        new_markdown_cell(f"{header}\n\n{question.strip()}\n\n{HOW_TO_WRITE}"),
        for_nbgrader(model, QUESTION_PREFIX + name, solution=True, points=points),
    ]


def mark_bodies(source: str) -> str:
    """Mark each function's body for nbgrader, leaving its signature and docstring."""
    definition = ast.parse(source).body[0]
    members = definition.body if isinstance(definition, ast.ClassDef) else [definition]
    lines = source.rstrip().split("\n")
    for function in reversed([m for m in members if isinstance(m, ast.FunctionDef)]):
        first = function.body[0]
        assert first.end_lineno and function.end_lineno
        start = first.end_lineno if ast.get_docstring(function) else first.lineno - 1
        indent = " " * first.col_offset
        lines.insert(function.end_lineno, indent + END_SOLUTION)
        lines.insert(start, indent + BEGIN_SOLUTION)
    return "\n".join(lines)


def _points(points: float) -> str:
    return f"{points:g} point{'' if points == 1 else 's'}"
