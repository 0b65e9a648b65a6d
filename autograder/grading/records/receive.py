"""Adding a download to the records. Nothing that they already hold is lost or changed by it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from autograder.grading.intake.download import Download
from autograder.grading.intake.senders import Sender
from autograder.grading.intake.uploads import Upload
from autograder.grading.model import Notice
from autograder.grading.records.assignments import Received, assignments_of
from autograder.grading.records.entries import Attempt, Run, Signature, assessment_key
from autograder.grading.records.format_1 import is_superseded
from autograder.grading.records.store import Store
from autograder.masters import Master
from autograder.repair import read_work
from autograder.storage import digest


def _identity(attempt: Attempt) -> tuple[object, ...]:
    """What makes two files one attempt. A file's name is no part of it, if it could be read."""
    sent = attempt.submitted_at, attempt.serial, attempt.marked_late
    content = attempt.notebook or attempt.file.encode("utf-8", "replace")
    return attempt.signature, content, attempt.lesson, bool(attempt.problem), *sent


def _sign(
    store: Store,
    signatures: dict[str, Signature],
    sender: Sender,
    assignment: str,
    notices: Sequence[Notice] = (),
) -> str:
    """The key of the sender's signature, which is added to the store and to `signatures`."""
    key = digest(sender.system, sender.system_id, sender.name, sender.anonymous, assignment)
    known = signatures.get(key)
    if not known or any(each not in known.notices for each in notices):
        signature = known or Signature(sender, assignment)
        everything = tuple(dict.fromkeys([*signature.notices, *notices]))
        signatures[key] = replace(signature, notices=everything)
        store.signatures.put(key, signatures[key])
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


def _set_lessons(store: Store, received: Received, told: str, run: int) -> None:
    """One learner's notebook does not set a lesson for a class, unless the instructor says so."""
    sent, everyone = defaultdict(set), defaultdict(set)
    for sender, each in received:
        everyone[each.assignment].add(sender)
        if each.assignment and (each.lesson == each.assignment or each.problem):
            sent[each.assignment].add(sender)
    class_size = max(map(len, everyone.values()), default=0)
    for lesson, senders in sent.items():
        if lesson == told or len(senders) > 1 or class_size <= 2:
            store.set_lessons.put(lesson, store.set_lessons.get(lesson) or run)


def _is_worked(store: Store, masters: Mapping[str, Master], upload: Upload) -> bool:
    stored = store.assessments.get(assessment_key(upload.lesson, upload.digest))
    if stored and not stored.outcome.failure:
        return bool(stored.answered)
    with suppress(Exception):  # grading it will say what is wrong
        work = read_work(store.notebook_path(upload.digest), masters, upload.lesson)
        return bool(work.started or work.written)
    return True


def receive(
    store: Store, download: Download, masters: Mapping[str, Master], run: Run, lesson: str = ""
) -> Run:
    """Store every file as an attempt. Returns the run, with what the download was for."""
    for upload in download.uploads:
        if upload.path:
            store.keep_notebook(upload.path.read_bytes())
    content = digest(sorted((e.sender.label, e.digest) for e in download.uploads if e.digest))
    # What a download was first taken to be for must not change with what has come since.
    earlier = [each.lessons for each in store.runs.all().values() if each.download == content]
    told = (lesson,) if lesson else earlier[-1] if earlier and len(earlier[-1]) == 1 else ()
    signatures, attempts = store.signatures.all(), store.attempts.all().values()
    received = [(signatures[each.signature].sender, each) for each in attempts]
    is_worked = partial(_is_worked, store, masters)
    meant = assignments_of(download, masters, store.set_lessons.all(), received, is_worked, told)
    lessons = tuple(sorted({each for several in meant.values() for each in several}))

    known = {_identity(each): each for each in attempts}
    number = store.attempts.next_number()
    replaced = {old for each in known.values() for old in each.replaced}
    for upload in [*download.uploads, *_without_notebooks(download)]:
        options = meant.get(upload) or lessons
        assignment = upload.lesson if upload.lesson in options else ""
        assignment = assignment or (options[0] if len(options) == 1 else "")
        if not upload.may_hold_work:
            _sign(store, signatures, upload.sender, assignment, upload.notices)
            continue
        attempt = Attempt(
            number,
            _sign(store, signatures, upload.sender, assignment),
            assignment,
            upload.lesson,
            upload.digest,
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
        identity = _identity(attempt)
        if same := known.get(identity):
            attempt = replace(same, last_run=run.number)
        elif replaced and not upload.problem and upload.digest:
            old = is_superseded(
                store.notebook_path(upload.digest), upload.lesson, masters, replaced
            )
            attempt = replace(attempt, superseded=old)
        known[identity] = attempt
        number += not same
        store.attempts.put(attempt.number, attempt)
    received = [(signatures[each.signature].sender, each) for each in known.values()]
    _set_lessons(store, received, lesson, run.number)
    run = replace(run, download=content, lessons=lessons, notices=tuple(download.notices))
    store.runs.put(run.number, run)
    return run
