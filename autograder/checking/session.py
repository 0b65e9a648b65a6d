"""`check`, what the kernel remembers of it, and `mine`."""

import os
import pkgutil
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import Any

from autograder.checking import journal, report
from autograder.checking.assess import assess, confirm
from autograder.checking.display import notebook_shell, show
from autograder.checking.explaining.explanation import explain
from autograder.checking.gpu_run import GpuNote, gpu_note
from autograder.checking.history import failed_to_define
from autograder.checking.individual import NO_ID, as_set
from autograder.checking.judge import MISNAMED
from autograder.checking.judge_paper import stray_lines
from autograder.checking.learner_code import LearnerCode
from autograder.checking.page import id_of, unknown
from autograder.checking.portability import grading_warnings
from autograder.checking.probe import probe
from autograder.checking.recording import has_changed, record_check
from autograder.checking.result import Result, as_text
from autograder.checking.seeds import SECRET_VARIABLE, VISIBLE_SEED, hidden_seed
from autograder.notebook import quiz_of
from autograder.source.record import Record
from autograder.spec.curriculum import curriculum
from autograder.spec.exercise import CodeExercise
from autograder.spec.lesson import Exercise
from autograder.spec.paper import PaperExercise


@dataclass(frozen=True)
class Checked:
    """An answer and its verdict, with what it takes to tell that either is out of date."""

    exercise: Exercise
    answer: Any
    result: Result
    record: Record | None
    seed: int
    reached: dict[str, Any]  # the notebook's globals that it reads, as they were
    namesake: Any  # what the exercise's own name meant, which may not be what was checked

    @cached_property
    def gpu_note(self) -> GpuNote | None:
        """It waits until the answer is right, so that it never buries a diagnosis."""
        if isinstance(self.exercise, CodeExercise) and self.result.passed:
            return gpu_note(self.exercise, self.answer, self.result.substituted)
        return None


_latest: dict[str, Checked] = {}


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
        result = Result(str(exercise_id), (), True, "unknown_exercise", _no_such(exercise_id))
    elif exercise.seal and seed != VISIBLE_SEED:
        reason = "This exercise of your class's can be checked on one seed only. Leave `seed` out."
        result = Result(exercise.id, (), True, None, reason)
    elif quiz_of(exercise.id):
        result = Result(exercise.id, (), True, None, "A quiz is marked once it is handed in.")
    elif (exercise := as_set(exercise)) is None:
        result = Result(exercise_id, (), True, None, NO_ID)
    else:
        prober = partial(probe, exercise, answer)
        result = assess(exercise, prober, seed)
        if secret := not exercise.seal and os.environ.get(SECRET_VARIABLE):
            result = confirm(exercise, result, prober, hidden_seed(secret, exercise.id))
        elif result.started and (record := record_check(exercise, answer, result)):
            result = replace(result, advice=(*result.advice, *grading_warnings(record)))
        if is_learners := not secret and not os.environ.get("NBGRADER_EXECUTION"):
            result = explain(exercise, answer, result, seed)
            if record:
                journal.note(record)
        if isinstance(exercise, PaperExercise):
            result = replace(result, advice=result.advice + stray_lines(exercise.problem, answer))
        _latest[exercise.id] = _checked(exercise, answer, result, record, seed)
        if is_learners and (note := _latest[exercise.id].gpu_note):
            result = replace(result, advice=(*result.advice, note.text))
    show(as_text(result), report.as_html(result), metadata=record.as_metadata() if record else None)
    if os.environ.get("NBGRADER_EXECUTION"):
        return _ScoreForNbgrader(*(getattr(result, field.name) for field in fields(result)))
    return result


def _no_such(exercise_id: object) -> str:
    if not isinstance(exercise_id, str):
        return 'The first argument is the exercise\'s name, in quotes: `check("softmax", softmax)`.'
    if exercise := curriculum().find(id_of(exercise_id)):
        return f'`check` takes the exact name: `check("{exercise.id}", {exercise.id})`.'
    return unknown(exercise_id)


def _reached(answer: Any) -> dict[str, Any]:
    if not callable(answer):
        return {}
    code = LearnerCode(answer)
    return {name: code.namespace.get(name) for name in code.global_names()}


def _notebook_names() -> dict[str, Any]:
    return shell.user_ns if (shell := notebook_shell()) else {}


def _checked(
    exercise: Exercise, answer: Any, result: Result, record: Record | None, seed: int
) -> Checked:
    namesake = _notebook_names().get(exercise.id)
    return Checked(exercise, answer, result, record, seed, _reached(answer), namesake)


def checked_ids() -> list[str]:
    """The exercises that this kernel has checked."""
    return list(_latest)


def _present_answer(exercise: Exercise, last: Checked | None) -> Any:
    """What the name that was checked means now, or None if it means nothing of the learner's."""
    names = _notebook_names()
    namesake = names.get(exercise.id)
    if last is None or namesake is not last.namesake:
        return None if namesake is getattr(exercise, "reference", None) else namesake
    if last.record and last.record.answer.isidentifier():
        return names.get(last.record.answer)
    return last.answer


def _is_current(exercise: Exercise, last: Checked, answer: Any) -> bool:
    if answer is not last.answer or not last.record or has_changed(exercise, last.record):
        return False
    now = _reached(answer)
    return now.keys() == last.reached.keys() and all(now[n] is last.reached[n] for n in now)


def present_check(exercise: Exercise) -> Checked | None:
    """The verdict on the answer as the kernel has it now, checked quietly if need be."""
    last = _latest.get(exercise.id)
    own, answer = as_set(exercise), _present_answer(exercise, last)
    if own is None or answer is None or quiz_of(exercise.id):
        return None
    if own is exercise and last and _is_current(exercise, last, answer):  # an id may have changed
        return last
    seed = last.seed if last else VISIBLE_SEED
    result = assess(own, partial(probe, own, answer), seed)
    record = record_check(exercise, answer, result) if result.started else None
    _latest[exercise.id] = _checked(exercise, answer, result, record, seed)
    return _latest[exercise.id]


def _obstacle(exercise: CodeExercise, checked: Checked | None) -> str:
    """What has to happen before the learner's answer can be used, or "" if nothing has."""
    if checked and checked.result.mistake == MISNAMED:
        return "yours has the exercise's names for its parameters"
    if checked is None or not checked.result.passed:
        return "yours passes its check"
    for name in filter(failed_to_define, (exercise.id, *sorted(checked.reached))):
        return f"the cell that defines `{name}` runs without an error"
    if checked.result.substituted:
        return f"your `{checked.result.substituted[0]}` passes its check"
    for name in curriculum().earlier_references(exercise):
        if name in checked.reached and name in _latest and (helper := curriculum().find(name)):
            theirs = present_check(helper)
            if theirs and theirs.answer is checked.reached[name]:
                if not theirs.result.passed:
                    return f"your `{name}` passes its check"
                if _may_crash(theirs):
                    return f"your `{name}` passes its check with no note about GPUs"
    return "yours passes its check with no note about GPUs" if _may_crash(checked) else ""


def _may_crash(checked: Checked) -> bool:
    """Whether a right answer is unsafe on the device that the lessons use."""
    if (note := checked.gpu_note) is None:
        return False
    chooser = curriculum().device_chooser
    return note.names_a_gpu or bool(chooser and pkgutil.resolve_name(chooser)().type != "cpu")


def mine(exercise_id: str | float) -> Any:
    """Your answer as it is now, if it and its helpers pass their checks. If not, the reference.

    On a GPU they must also pass with no note about GPUs.
    """
    exercise = curriculum().find(id_of(exercise_id))
    if exercise is None:
        raise ValueError(unknown(exercise_id))
    if not isinstance(exercise, CodeExercise):
        raise ValueError(f"`{exercise.id}` is worked on paper, so there is no code to use.")
    before, checked = _latest.get(exercise.id), present_check(exercise)
    if (obstacle := _obstacle(exercise, checked)) and exercise.seal:
        answer = checked.answer if checked else exercise.reference
        note = f"The reference `{exercise.id}` is private, so this may go wrong until {obstacle}."
    elif obstacle or checked is None:
        answer, note = exercise.reference, f"Using the reference `{exercise.id}` until {obstacle}."
        if before and before.result.passed and checked and not checked.result.passed:
            note += " It passed before you changed it, so run the check again to see why."
    else:
        answer, note = checked.answer, f"Using your `{exercise.id}`."
        if isinstance(exercise.reference, type) and not isinstance(answer, type):
            answer = type(answer) if hasattr(answer, "forward") else answer  # `check` took either
    show(note, f'<small style="opacity:0.8">{report.inline(note)}</small>')
    return answer
