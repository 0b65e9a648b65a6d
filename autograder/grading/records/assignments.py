"""Which assignment each file of a download was handed in for."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence

from autograder.errors import UserError
from autograder.grading.intake.download import CLEAR_LEAD, Download, senders_by_lesson
from autograder.grading.intake.senders import Sender
from autograder.grading.intake.uploads import Upload
from autograder.grading.records.entries import Attempt
from autograder.masters import Master

_SAMPLE = 30
_TERM_SHARE = 0.25  # of the most-sent lesson's senders, for a plain folder to be for another too

Received = Sequence[tuple[Sender, Attempt]]
IsWorked = Callable[[Upload], bool]  # whether a notebook has any answer


def _worked_counts(notebooks: Sequence[Upload], is_worked: IsWorked) -> Counter[str]:
    """About how many senders worked on each lesson, going by a sample of its notebooks."""
    counts = senders_by_lesson(notebooks)
    for lesson in counts:
        sent = [each for each in notebooks if each.lesson == lesson]
        sample = sent[:: math.ceil(len(sent) / _SAMPLE)]
        share = sum(map(is_worked, sample)) / len(sample)
        counts[lesson] = math.ceil(share * counts[lesson])
    return +counts


def _contenders(counts: Counter[str], may_be_several: bool) -> list[str]:
    most = max(counts.values(), default=0)
    return sorted(
        lesson
        for lesson, count in counts.items()
        if count * CLEAR_LEAD > most or (may_be_several and count >= max(2, _TERM_SHARE * most))
    )


def _downloaded_before(uploads: Sequence[Upload], received: Received) -> str:
    """The assignment that most of an LMS's files already came for, as when late work is added."""
    came_for = {
        (sender, each.file, each.lesson): each.assignment
        for sender, each in sorted(received, key=lambda pair: pair[1].last_run)
    }
    known = Counter(came_for.get((e.sender, e.file, e.lesson)) for e in uploads if e.lesson)
    return next((lesson for lesson, n in known.items() if lesson and 2 * n > known.total()), "")


def _gathered(
    counts: Counter[str], uploads: Sequence[Upload], already_set: Collection[str], earlier: Received
) -> list[str]:
    """The lessons of a plain folder, less those that a few sent by mistake or are sending again."""
    ranks = {each: (counts[each], each not in already_set) for each in _contenders(counts, True)}
    leading = {lesson for lesson, rank in ranks.items() if rank == max(ranks.values())}
    on_track = {each.sender for each in uploads if each.lesson in leading}

    def is_meant(lesson: str) -> bool:
        senders = {each.sender for each in uploads if each.lesson == lesson}
        if lesson not in already_set:  # they are ahead, if it came beside the class's lesson
            return 2 * len(senders & on_track) > len(senders)
        before = {sender for sender, each in earlier if each.assignment == each.lesson == lesson}
        is_late_work = 2 * len(senders - before) > len(senders)
        return is_late_work or 2 * len(senders) > len(before)

    return [lesson for lesson in ranks if lesson in leading or is_meant(lesson)]


def _lessons_for(
    uploads: Sequence[Upload],
    download: Download,
    masters: Mapping[str, Master],
    already_set: Collection[str],
    received: Received,
    is_worked: IsWorked,
) -> list[str]:
    """An LMS's download is for one lesson. A plain folder may gather a whole term's."""
    is_plain = not download.system
    if not is_plain and (lesson := _downloaded_before(uploads, received)) in masters:
        return [lesson]
    notebooks = [each for each in uploads if not each.problem]
    counts = senders_by_lesson(notebooks or uploads)
    if len(_contenders(counts, is_plain)) > 1:  # a zipped workspace holds every lesson, untouched
        counts = _worked_counts(notebooks, is_worked) or counts
    lessons = _contenders(counts, is_plain)
    new = [lesson for lesson in lessons if lesson not in already_set]
    if len(lessons) < 2:
        return lessons
    if is_plain and max(counts.values()) > 1:
        return _gathered(counts, notebooks or uploads, already_set, received)
    if download.lesson in lessons:
        return [download.lesson]
    if len(new) == 1 or is_plain:
        return new or lessons
    raise UserError(
        f"This download holds about as much of {' as of '.join(lessons)}. "
        "Say which one it is for, with --lesson."
    )


def _bundles(download: Download) -> list[list[Upload]]:
    """The uploads of each of an LMS's downloads, where several lie side by side in folders."""
    senders = defaultdict(set)
    for each in download.uploads if download.system else ():
        senders[each.file.partition("/")[0]].add(each.sender)
    bundles = defaultdict(list)
    for each in download.uploads:
        top = each.file.partition("/")[0]
        bundles[top if len(senders[top]) > 1 else ""].append(each)
    return list(bundles.values())


def assignments_of(
    download: Download,
    masters: Mapping[str, Master],
    already_set: Collection[str],
    received: Received,
    is_worked: IsWorked,
    told: Sequence[str] = (),
) -> dict[Upload, tuple[str, ...]]:
    """The lessons that each upload was meant to be one of. `told` is the instructor's word."""
    found: dict[Upload, tuple[str, ...]] = {}
    for bundle in _bundles(download):
        lessons = tuple(
            told or _lessons_for(bundle, download, masters, already_set, received, is_worked)
        )
        for upload in bundle:
            # nbgrader files each submission under its assignment's name. Without the time that
            # it adds, such a folder may be only an earlier week's, zipped up with this week's.
            folders = [] if download.system else upload.file.split("/")[:-1]
            filed = next((folder for folder in folders if folder in masters), "")
            is_new = not told and filed not in already_set
            is_meant = filed and (upload.submitted_at or filed in lessons or is_new)
            found[upload] = (filed,) if is_meant else lessons
    return found
