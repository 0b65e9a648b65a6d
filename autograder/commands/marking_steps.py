"""What each step of `marking` does and prints."""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from autograder.commands.printing import print_line, print_published
from autograder.errors import UserError
from autograder.grading.marking import clashes, split
from autograder.grading.marking.merge import Merger
from autograder.grading.marking.returned import read_returned
from autograder.grading.marking.written import Written, question_name, written_answers
from autograder.grading.pages.marker_page import file_name, write_marker_page
from autograder.grading.pages.publish import publish
from autograder.grading.records.batches import AnswerKey
from autograder.grading.records.history import start_history
from autograder.grading.records.term import Desk, Term
from autograder.notebook import find_lesson


def _counts(term: Term, keys: Iterable[AnswerKey]) -> str:
    counts = Counter(question_name(term, key) for key in keys)
    return ", ".join(f"{count} of {name}" for name, count in counts.items())


def _print_unmarked(term: Term, written: Written) -> None:
    lines = [
        f"With {batch.marker} since {batch.time:%Y-%m-%d} ({file_name(batch)}.html): "
        f"{_counts(term, keys)}."
        for batch, keys in split.still_out(term, written)
    ]
    if new := split.not_handed_out(term, written):
        lines.append(f"Not handed out: {_counts(term, new)}.")
    for line in lines or ["No written answer waits for a mark."]:
        print_line(line)


def _questions(term: Term, options: Namespace) -> set[tuple[str, str]]:
    masters = term.course.masters
    lessons = [find_lesson(each, masters) for each in options.lesson] or term.lessons
    labels = {(e, item): masters[e].label(item) for e in lessons for item in masters[e].questions}
    chosen = set()
    for typed in options.question:
        found = {
            question
            for question, label in labels.items()
            if typed.strip().casefold()
            in map(str.casefold, (question[1], label, label.rpartition(" ")[2]))
        }
        if not found:
            raise UserError(f"There is no question {typed!r}. Use {', '.join(labels.values())}.")
        chosen |= found
    return chosen or set(labels)


def _publish(term: Term, desk: Desk, summary: str) -> None:
    term.store.begin_run(summary)
    term.reload()
    print_published(publish(term, desk), term.store.out)


def _split(term: Term, desk: Desk, options: Namespace) -> None:
    questions, written = _questions(term, options), written_answers(term)
    start_history(term)
    split.take_back(term, options.take_back)
    merger = Merger(term, written)
    merger.carry_to_newcomers()
    if merger.summary.entered:
        written = written_answers(term)
    batches = split.split(term, written, options.markers, questions)
    paths = [write_marker_page(term, batch, written, options.names) for batch in batches]
    if carried := merger.summary.entered:
        print(f"Answers that are the same as a marked one, and now have its mark: {carried}.")
        _publish(term, desk, "marking split")
    for batch, path in zip(batches, paths, strict=True):
        print_line(f"{batch.marker}: {path}: {_counts(term, (e.key for e in batch.answers))}.")
    if not batches:
        print("There is nothing new to hand out.")
        _print_unmarked(term, written)


def _files(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        found = sorted(path.glob("[!.]*.json")) if path.is_dir() else [path]
        if not found or not path.exists():
            raise UserError(f"There is no file of marks at {path}.")
        yield from found


def _merge(term: Term, desk: Desk, options: Namespace) -> None:
    files = [read_returned(term, path) for path in _files(options.files)]
    start_history(term)
    merger = Merger(term, written_answers(term))
    merger.merge(files)
    merger.carry_to_newcomers()
    summary = merger.summary
    known = f" Merged before: {summary.known}." if summary.known else ""
    open_count = sum(1 for _ in clashes.open_clashes(term))
    print(f"Marks entered: {summary.entered}.{known} Clashes: {open_count}.")
    for line in summary.lines:
        print_line(f"  {line}")
    _publish(term, desk, f"marking merge {', '.join(sorted({e.batch.marker for e in files}))}")
    _print_unmarked(term, written_answers(term))


def _status(term: Term, desk: Desk, options: Namespace) -> None:
    _print_unmarked(term, written_answers(term))
    for notice in clashes.clash_notices(term):
        print_line(f"{notice.student}: {notice.message}")


def _settle(term: Term, desk: Desk, options: Namespace) -> None:
    if bool(options.numbers) == options.all:
        raise UserError("Give the clashes' numbers, or else --all. `marking status` lists them.")
    count = clashes.settle(term, options.numbers or None, options.verb == "replace")
    print(f"Clashes settled: {count}.")
    _publish(term, desk, f"marking {options.verb}")


STEPS = {"split": _split, "merge": _merge, "status": _status, "keep": _settle, "replace": _settle}
