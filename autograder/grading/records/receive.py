"""Adding a download to the records. Nothing that they already hold is lost or changed by it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from autograder.grading.intake.download import Download
from autograder.grading.intake.senders import Sender
from autograder.grading.intake.uploads import Upload
from autograder.grading.model import Notice
from autograder.grading.records.assignments import assignments_of
from autograder.grading.records.entries import Attempt, Run, Signature
from autograder.grading.records.format_1 import is_superseded
from autograder.grading.records.store import Store
from autograder.masters import Master
from autograder.storage import digest


def _identity(attempt: Attempt) -> tuple[object, ...]:
    """What makes two files one attempt. A file's name is no part of it, if it could be read."""
    sent = attempt.submitted_at, attempt.serial, attempt.marked_late
    content = attempt.notebook or attempt.file.encode("utf-8", "replace")
    return attempt.signature, content, attempt.lesson, bool(attempt.problem), *sent


def _sign(store: Store, sender: Sender, assignment: str, notices: Iterable[Notice] = ()) -> str:
    key = digest(sender.system, sender.system_id, sender.name, sender.anonymous, assignment)
    known = store.signatures.get(key)
    signature = known or Signature(sender, assignment)
    signature = replace(signature, notices=tuple(dict.fromkeys([*signature.notices, *notices])))
    if signature != known:
        store.signatures.put(key, signature)
    return key


def _without_notebooks(download: Download) -> list[Upload]:
    """A stand-in for each sender who has none. Naming a file keeps their grade open."""
    sent: dict[Sender, list[Upload]] = {sender: [] for sender in download.senders}
    for upload in download.uploads:
        sent[upload.sender].append(upload)
    missing = []
    for sender, uploads in sent.items():
        if not any(each.may_hold_work for each in uploads):
            file, problem = uploads[0].file if uploads else "", "no notebook was found"
            notice = Notice("No notebook was found among this learner's files.", "", "", file, True)
            missing.append(Upload(sender, file, problem=problem, notices=(notice,)))
    return missing


def _set_lessons(store: Store, attempts: Sequence[Attempt], told: str, run: int) -> None:
    """One learner's notebook does not set a lesson for a class, unless the instructor says so."""
    signatures = store.signatures.all()
    sent, everyone = defaultdict(set), defaultdict(set)
    for each in attempts:
        everyone[each.assignment].add(signatures[each.signature].sender)
        if each.assignment and (each.lesson == each.assignment or each.problem):
            sent[each.assignment].add(signatures[each.signature].sender)
    class_size = max(map(len, everyone.values()), default=0)
    for lesson, senders in sent.items():
        if lesson == told or len(senders) > 1 or class_size <= 2:
            store.set_lessons.put(lesson, store.set_lessons.get(lesson) or run)


def receive(
    store: Store, download: Download, masters: Mapping[str, Master], run: Run, lesson: str = ""
) -> Run:
    """Store every file as an attempt. Returns the run, with what the download was for."""
    notebooks = {
        each: store.keep_notebook(each.path.read_bytes()) for each in download.uploads if each.path
    }
    content = digest(sorted((each.sender.label, notebooks[each]) for each in notebooks))
    # What a download was first taken to be for must not change with what has come since.
    earlier = [each.lessons for each in store.runs.all().values() if each.download == content]
    told = (lesson,) if lesson else earlier[-1] if earlier and len(earlier[-1]) == 1 else ()
    signatures = store.signatures.all()
    received = [(signatures[e.signature].sender, e) for e in store.attempts.all().values()]
    meant = assignments_of(download, masters, store.set_lessons.all(), received, told)
    lessons = tuple(sorted({each for several in meant.values() for each in several}))

    known = {_identity(each): each for each in store.attempts.all().values()}
    replaced = {old for each in known.values() for old in each.replaced}
    for upload in [*download.uploads, *_without_notebooks(download)]:
        options = meant.get(upload) or lessons
        assignment = upload.lesson if upload.lesson in options else ""
        assignment = assignment or (options[0] if len(options) == 1 else "")
        if not upload.may_hold_work:
            _sign(store, upload.sender, assignment, upload.notices)
            continue
        attempt = Attempt(
            store.attempts.next_number(),
            _sign(store, upload.sender, assignment),
            assignment,
            upload.lesson,
            notebooks.get(upload, ""),
            upload.file,
            run.number,
            run.number,
            upload.submitted_at,
            upload.serial,
            upload.marked_late,
            upload.notices,
            upload.problem,
            ((assignment,) if assignment else options) if upload.problem else (),
        )
        if same := known.get(_identity(attempt)):
            attempt = replace(same, last_run=run.number)
        elif replaced and not upload.problem and upload.path:
            old = is_superseded(upload.path, upload.lesson, masters, replaced)
            attempt = replace(attempt, superseded=old)
        known[_identity(attempt)] = attempt
        store.attempts.put(attempt.number, attempt)
    _set_lessons(store, list(known.values()), lesson, run.number)
    run = replace(run, download=content, lessons=lessons, notices=tuple(download.notices))
    store.runs.put(run.number, run)
    return run
