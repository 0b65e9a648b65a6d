"""`check`, and what the kernel remembers of it: `mine` and `progress`."""

import os
from dataclasses import dataclass, fields, replace
from difflib import get_close_matches
from functools import partial
from typing import Any

from autograder.checking import report
from autograder.checking.assess import assess, confirm
from autograder.checking.display import show
from autograder.checking.explaining.explanation import explain
from autograder.checking.portability import grading_warnings
from autograder.checking.probe import probe
from autograder.checking.recording import record_check
from autograder.checking.result import Mark, Result, as_text, title
from autograder.checking.seeds import SECRET_VARIABLE, VISIBLE_SEED, hidden_seed
from autograder.spec.curriculum import curriculum
from autograder.spec.exercise import CodeExercise

_latest: dict[str, tuple[Any, Result]] = {}


@dataclass(frozen=True)
class _ScoreForNbgrader(Result):
    """nbgrader takes a test cell's result as its score, and gives full marks if there is none."""

    _ipython_display_ = None  # type: ignore[assignment]

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(repr(self.score))


def check(exercise_id: str, answer: Any, *, seed: int = VISIBLE_SEED) -> Result:
    """Check an answer and show the report. A wrong answer never raises.

    Another `seed` tries the same criteria on other sizes and values.
    """
    exercise, record = curriculum().find(exercise_id), None
    if exercise is None:
        result = Result(str(exercise_id), (), True, "unknown_exercise", unknown(exercise_id))
    else:
        prober = partial(probe, exercise, answer)
        result = assess(exercise, prober, seed)
        if secret := os.environ.get(SECRET_VARIABLE):
            result = confirm(exercise, result, prober, hidden_seed(secret, exercise.id))
        elif result.started and (record := record_check(exercise, answer, result)):
            result = replace(result, advice=(*result.advice, *grading_warnings(record)))
        if not secret and not os.environ.get("NBGRADER_EXECUTION"):
            result = explain(exercise, answer, result, seed)
        _latest[exercise.id] = (answer, result)
    show(as_text(result), report.as_html(result), metadata=record.as_metadata() if record else None)
    if os.environ.get("NBGRADER_EXECUTION"):
        return _ScoreForNbgrader(*(getattr(result, field.name) for field in fields(result)))
    return result


def unknown(exercise_id: object) -> str:
    """What to say of an id that no exercise has."""
    if not isinstance(exercise_id, str):
        return 'The first argument is the exercise\'s name, in quotes: `check("softmax", softmax)`.'
    ids = {exercise.id.lower(): exercise.id for exercise in curriculum().exercises()}
    near = get_close_matches(exercise_id.lower(), ids, n=1)
    guess = f" Did you mean `{ids[near[0]]}`?" if near else ""
    return f"There is no exercise called `{exercise_id}`.{guess}"


def mine(exercise_id: str) -> Any:
    """Your answer, once it has passed its check in this kernel. Until then, the reference."""
    exercise = curriculum().find(exercise_id)
    if exercise is None:
        raise ValueError(unknown(exercise_id))
    if not isinstance(exercise, CodeExercise):
        raise ValueError(f"`{exercise_id}` is worked on paper, so there is no code to use.")
    answer, result = _latest.get(exercise_id, (None, Result(exercise_id, ())))
    if result.passed and not result.substituted:
        note = f"Using your `{exercise_id}`."
    else:
        waiting = f"your `{result.substituted[0]}`" if result.passed else "yours"
        note = f"Using the reference `{exercise_id}` until {waiting} passes its check."
        answer = exercise.reference
    show(note, f'<small style="opacity:0.8">{report.inline(note)}</small>')
    return answer


def progress() -> None:
    """Show the latest check of each exercise in this kernel, and what to do next."""
    lessons = {curriculum().lesson_of(e): None for e in map(curriculum().find, _latest) if e}
    results = [
        _latest[exercise.id][1]
        if exercise.id in _latest
        else Result(exercise.id, (Mark("", exercise.points, False),), started=False)
        for lesson in lessons
        for exercise in lesson.exercises
    ]
    to_do = next((result.exercise for result in results if not result.passed), None)
    score, total = sum(r.score for r in results), sum(r.max_score for r in results)
    if not results:
        summary = "Nothing has been checked since the kernel started. Run the notebook's cells."
    elif to_do:
        summary = (
            f'{score:g} of {total:g} points. Next: `{to_do}`. For help, run `hint("{to_do}")`.'
        )
    else:
        summary = f"{score:g} of {total:g} points. Every checked exercise passes."
    lines = [*map(title, results), summary]
    colour = report.COLOURS["passed" if results and not to_do else "not_started"]
    show("\n".join(lines), report.card(colour, [f"<div>{report.inline(x)}</div>" for x in lines]))
