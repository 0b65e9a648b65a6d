"""Writing out a term's grades. Only what has changed is drawn or compared again."""

from dataclasses import dataclass, replace

from autograder.grading.known_learners import KnownLearner, keep_learners
from autograder.grading.model import Notice
from autograder.grading.pages import tables
from autograder.grading.pages.html import feedback_path, write_feedback, write_report
from autograder.grading.pages.summary import ClassSummary
from autograder.grading.policy_file import keep_sections
from autograder.grading.records.attention import about_anonymous_work
from autograder.grading.records.entries import Move
from autograder.grading.records.grades import counted_lessons, each_learner
from autograder.grading.records.history import History
from autograder.grading.records.term import Desk, Term


@dataclass(frozen=True)
class Published:
    learners: int
    failed: int  # lessons of learners that the grader left without a score
    moves: tuple[Move, ...]
    new_lessons: tuple[str, ...]  # which everybody's total now includes
    attention: tuple[Notice, ...]
    names: dict[str, str]  # by id


def load_libraries() -> None:
    """Those that new work will need, for a caller that is waiting anyway."""
    import autograder.grading.markdown
    import autograder.grading.similarity  # noqa: F401


def publish(term: Term, desk: Desk) -> Published:
    """End the term's latest run: the desk, the tables, the feedback and the report."""
    store, out = term.store, term.store.out
    store.commit()
    notices = [*desk.show(term), *about_anonymous_work(term)]
    summary, history = ClassSummary(term), History(term)
    lessons = counted_lessons(term)
    columns = tables.grade_columns(lessons)
    known = {}
    with (
        tables.open_table(out / "scores.csv", tables.SCORE_COLUMNS) as add_score,
        # Excel reads non-ASCII names rightly only after a byte order mark.
        tables.open_table(out / "grades.csv", columns, "utf-8-sig") as add_grades,
    ):
        for grades in each_learner(term):
            for row in tables.score_rows(grades):
                add_score(row)
            add_grades(tables.grade_row(grades, lessons))
            write_feedback(grades, term)
            summary.add(grades)
            history.add(grades)
            unscored = tuple(stem for stem, each in grades.lessons.items() if each.score is None)
            known[grades.learner.id] = KnownLearner(tuple(sorted(grades.learner.aliases)), unscored)
        for student in history.finish():
            feedback_path(out, student).unlink(missing_ok=True)
        summary.finish(notices)
    if folder := term.course.folder:
        keep_sections(folder, term.policy.enrolled)
        keep_learners(folder, known, set(store.ids.all().values()))
    write_report(out, summary)
    run = term.runs[max(term.runs)]
    store.runs.put(run.number, replace(run, finished=True))
    store.commit()
    failed = sum(lesson.statuses["grader_failed"] for lesson in summary.lessons.values())
    return Published(
        len(summary.rows),
        failed,
        tuple(history.moves),
        tuple(lesson for lesson in term.lessons if lesson not in history.known_lessons),
        tuple(summary.attention),
        {person.id: person.learner.name for person in term.learners},
    )
