"""One lesson's feedback for a class, as the zip that Canvas or Moodle takes back."""

from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from autograder.errors import UserError
from autograder.grading.model import Learner
from autograder.grading.pages.html import lesson_feedback
from autograder.grading.records.grades import each_learner
from autograder.grading.records.lesson_grade import LessonGrade
from autograder.grading.records.people import Person
from autograder.grading.records.term import Term
from autograder.integrations.feedback_files import UPLOAD_WITH, Address, feedback_file
from autograder.integrations.gradebooks.filling import held_back
from autograder.storage import replacing


@dataclass
class ZipSummary:
    system: str
    files: int = 0
    lines: list[str] = field(default_factory=list)


def _address(term: Term, person: Person, lesson: str) -> Address | None:
    """Their latest upload to the lesson's assignment: Canvas takes feedback on no earlier one."""
    theirs = []
    for attempt in person.attempts:
        signature = term.people.signatures[attempt.signature]
        # Work that was moved to this learner keeps its first sender's name and number.
        is_theirs = person.keys & {attempt.signature, *signature.rows} or signature.sender.anonymous
        if is_theirs and attempt.assignment == lesson and signature.sender.system in UPLOAD_WITH:
            address = Address(signature.sender, attempt.serial, attempt.file)
            theirs.append(((attempt.serial, not attempt.problem, attempt.last_run), address))
    return max(theirs, key=lambda each: each[0])[1] if theirs else None


def _page(term: Term, address: Address, grade: LessonGrade, is_shared: bool) -> str:
    """A group's page names no member, and an anonymous one nobody."""
    sender = address.sender
    if is_shared or sender.anonymous:
        grade = replace(
            grade, learner=Learner(sender.label, "" if sender.anonymous else sender.name)
        )
    if is_shared:  # one member's extension is not the others' business
        grade = replace(grade, due=None, is_extended=False)
    return lesson_feedback(grade, term)


def _obstacle(address: Address | None, grade: LessonGrade, system: str, partial: bool) -> str:
    if not address or address.sender.system != system:
        return f"their work did not come from {system.title()}"
    if not address.sender.system_id:
        return "the download has no number for them"
    if system == "canvas" and not address.serial:
        return "the records have no number for their file; grade the download again"
    return held_back(grade.status, partial)


def write_feedback_zip(term: Term, lesson: str, target: Path, partial: bool) -> ZipSummary:
    """Writes nothing if no feedback can go back; the summary says why."""
    addresses = {person.id: _address(term, person, lesson) for person in term.learners}
    sharing = Counter(each for each in addresses.values() if each)
    if not sharing:
        raise UserError(
            f"No work for {lesson} came from Canvas or Moodle, which take feedback as a zip. "
            f"Each learner's page is in {term.store.out / 'feedback'}."
        )
    summary = ZipSummary(Counter(each.sender.system for each in sharing).most_common(1)[0][0])
    pages: dict[Address, list[str]] = {}
    for grades in each_learner(term):
        grade, address = grades.lessons[lesson], addresses[grades.learner.id]
        if grade.status == "not_submitted":
            continue
        if obstacle := _obstacle(address, grade, summary.system, partial):
            summary.lines.append(f"Left out: {grades.learner.id}: {obstacle}.")
        elif address:
            pages.setdefault(address, []).append(_page(term, address, grade, sharing[address] > 1))
    agreed = {}
    for address, theirs in pages.items():
        if theirs.count(theirs[0]) == sharing[address]:
            agreed[address] = theirs[0]
        else:
            cause = "its members' feedback differs, and one file would reach them all"
            summary.lines.append(f"Left out: {address.sender.label}: {cause}.")
    if agreed:
        with replacing(target) as unfinished, ZipFile(unfinished, "w", ZIP_DEFLATED) as archive:
            for address, page in agreed.items():
                archive.writestr(*feedback_file(address, lesson, page))
    summary.files = len(agreed)
    return summary
