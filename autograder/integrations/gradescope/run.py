"""What `run_autograder` does in Gradescope's container: grade one submission."""

import sys
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import msgspec

from autograder.checking.result import Result, as_text
from autograder.errors import UserError
from autograder.grading.contents import read_contents
from autograder.grading.course import Course, read_secret
from autograder.grading.policy import DECIMALS
from autograder.grading.policy_file import POLICY_FILE, read_policy
from autograder.grading.run.jobs import Outcome, as_graded, make_job, preload_for
from autograder.grading.run.own_ids import unless_among
from autograder.grading.run.pool import LocalRunner
from autograder.integrations.gradescope.bundle import COURSE_FOLDER, LESSON_FILE
from autograder.masters import read_master
from autograder.repair import read_work
from autograder.sandbox import confinement
from autograder.sandbox.settings import MB, GraderFault, Limits, SandboxSettings
from autograder.storage import replace_file
from autograder.work import Work

# Two processes with torch loaded take the rest of the container's 768 MB.
LIMITS = Limits(memory=256 * MB)


@dataclass(frozen=True)
class _User:
    sid: str | int | None = None
    email: str | None = None
    name: str | None = None


@dataclass(frozen=True)
class _Metadata:
    created_at: str | None = None
    users: list[_User] = field(default_factory=list)


@dataclass(frozen=True)
class _Test:
    name: str
    score: float | msgspec.UnsetType  # unset leaves it out, for an exercise that is held
    max_score: float
    status: str
    output: str
    output_format: str = "text"
    visibility: str = "visible"


@dataclass(frozen=True)
class Results:
    score: float
    output: str
    tests: tuple[_Test, ...] = ()
    output_format: str = "text"
    stdout_visibility: str = "hidden"


def _settings(root: Path) -> SandboxSettings:
    """Landlock if the container has it. Otherwise an account that cannot open the folders."""
    private = (root / "source", root / "results")
    if not confinement.unavailable("landlock") and not confinement.exposed(private):
        return SandboxSettings("landlock", LIMITS)
    if reason := confinement.unavailable("account"):
        raise GraderFault(f"submitted code cannot be confined here: {reason}")
    for folder in (root, *private):  # the metadata beside them has earlier results
        folder.chmod(0o700)
    return SandboxSettings("account", LIMITS, private)


def _find_work(folder: Path, course: Course, lesson: str) -> tuple[Work | None, list[str]]:
    """The lesson's notebook among the uploaded files, and what to tell the learner of the rest."""
    found, remarks = [], []
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder)
        hidden = any(part.startswith((".", "__MACOSX")) for part in name.parts)
        if hidden or path.is_symlink() or not path.is_file():
            continue
        try:
            work = read_work(path, course.masters)
        except UserError as error:
            remarks.append(f"{name} was not graded: {error}")
            continue
        if work.lesson == lesson:
            found.append((name, work))
        else:
            remarks.append(f"{name} was not graded: it is {work.lesson}, and this is {lesson}.")
    if len({work.program for _, work in found}) > 1:
        names = ", ".join(str(name) for name, _ in found)
        return None, [f"These hold different answers to {lesson}: {names}. Upload only one."]
    if not found:
        return None, [f"There is no notebook for {lesson} here. Upload its .ipynb file.", *remarks]
    return found[0][1], remarks


def _ids(metadata: _Metadata) -> set[str]:
    """All that the upload's senders are called."""
    return {
        str(name).casefold()
        for user in metadata.users
        for name in (user.sid, user.email, (user.email or "").partition("@")[0], user.name)
        if name
    }


def _student(metadata: _Metadata, course: Course, lesson: str) -> str:
    """The name under which the policy knows this learner, if it does."""
    policy, names = course.policy, _ids(metadata)
    timed = (who for who, stem in (*policy.extended, *policy.handed_in) if stem == lesson)
    named = (*timed, *policy.listed, *policy.enrolled)
    return next((who for who in named if who.casefold() in names), "")


def _results(
    outcome: Outcome, course: Course, lesson: str, metadata: _Metadata, remarks: list[str]
) -> Results:
    master, held = course.masters[lesson], outcome.held
    total = course.policy.total(
        master,
        _student(metadata, course, lesson),
        {r.exercise: None if r.exercise in held else r.score for r in outcome.results},
        datetime.fromisoformat(metadata.created_at) if metadata.created_at else None,
    )

    def test(result: Result) -> _Test:
        name, points = result.exercise, round(total.points[result.exercise], DECIMALS)
        if name in held:
            return _Test(name, msgspec.UNSET, points, "failed", f"No score yet. {held[name]}")
        score = round(total.scores[name] or 0.0, DECIMALS)
        return _Test(name, score, points, "passed" if result.passed else "failed", as_text(result))

    written = sum(total.points[question] for question in master.questions)
    lines = [f"{total.score:g} of {total.max_score - total.pending:g} autograded points."]
    if total.penalty:
        lines.append(f"Days late: {total.days_late}, which cost {total.penalty:g} points.")
    if written:
        lines.append(f"Your instructor marks the written answers ({written:g} points).")
    lines += (
        f"Needs attention: `{name}` has no score yet, so tell your instructor. {reason}"
        for name, reason in held.items()
    )
    return Results(total.score, "\n".join([*lines, *remarks]), tuple(map(test, outcome.results)))


def grade_upload(root: Path) -> Results:
    folder = root / "source" / COURSE_FOLDER
    seals, paths = read_contents(folder).seals, sorted(folder.glob("*.ipynb"))
    masters = {path.stem: read_master(path, seals.get(path.stem)) for path in paths}
    course = Course(
        folder, read_secret(folder), read_policy(folder / POLICY_FILE, masters), masters
    )
    lesson = (root / "source" / LESSON_FILE).read_text(encoding="utf-8")
    about = root / "submission_metadata.json"
    metadata = msgspec.json.decode(about.read_bytes() if about.exists() else b"{}", type=_Metadata)
    work, remarks = _find_work(root / "submission", course, lesson)
    if work is None:
        return Results(0, "\n".join(remarks))
    master = course.masters[lesson]
    with closing(LocalRunner(_settings(root), preload_for([master]), 1)) as runner:
        outcome = runner.submit(make_job(work, master, course.secret)).result()
    if outcome.failure:
        raise GraderFault(outcome.failure)
    remedy = "Use your student id or your email, as Gradescope has it, and upload it again."
    outcome = unless_among(_ids(metadata), outcome, work, master, remedy)
    repairs = as_graded(work, outcome).repairs
    return _results(outcome, course, lesson, metadata, [*repairs, *outcome.notes, *remarks])


def main(root: Path) -> int:
    """After a fault there is no results.json, so Gradescope shows a failure and not a zero."""
    target = root / "results" / "results.json"
    target.parent.mkdir(exist_ok=True)
    target.unlink(missing_ok=True)
    try:
        results = grade_upload(root)
    except (GraderFault, UserError) as error:
        print(f"The submission was not graded: {error}", file=sys.stderr)
        return 1
    replace_file(target, msgspec.json.encode(results))
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
