"""A marker's file: their answers, the guides and the script, in one page."""

import re
from itertools import groupby
from pathlib import Path

from autograder.grading.markdown import safe_html
from autograder.grading.marking.returned import FORMAT, KIND
from autograder.grading.marking.written import Written
from autograder.grading.model import Learner
from autograder.grading.pages.templating import answer_html, render
from autograder.grading.records.batches import Batch
from autograder.grading.records.term import Answer, Term
from autograder.grading.wording import guide_of, prompt_of
from autograder.notebook import lesson_title
from autograder.storage import replace_file

MARKING_FOLDER = "marking"


def _unsigned(text: str, learner: Learner) -> str:
    """Without the writer's full name or ids. One that could be an ordinary word is left."""
    words = learner.name.replace(",", " ").split()
    turns = (words[start:] + words[:start] for start in range(len(words)) if words[1:])
    names = [r"[\s,]+".join(map(re.escape, turn)) for turn in turns]
    ids = [each for each in learner.aliases if len(each) > 4 and not each.isalpha()]
    patterns = [*names, *map(re.escape, sorted(ids, key=len, reverse=True))]
    lowered = text.lower()
    if not patterns or not any(each.lower() in lowered for each in (*words[:1], *ids)):
        return text
    # The edges keep it out of a pasted picture's name and data.
    return re.sub(rf"(?<![\w+/:])(?:{'|'.join(patterns)})(?![\w+/])", "[name]", text, flags=re.I)


def _answer(term: Term, copies: list[Answer], show_names: bool) -> dict[str, object]:
    learners = [term.people.called(each.student).learner for each in copies]
    text = copies[0].text
    for learner in () if show_names else learners:
        text = _unsigned(text, learner)
    return {
        "html": answer_html(text, term.store, term.attempts[copies[0].attempt].notebook),
        "copies": len(copies),
        "names": [each.name or each.id for each in learners] if show_names else [],
    }


def _question(term: Term, lesson: str, item: str) -> dict[str, object]:
    master = term.course.masters[lesson]
    prompt, guide = prompt_of(master, item), guide_of(master, item)
    return {
        "id": f"{lesson} {item}",
        "title": prompt.title,
        "lesson": lesson_title(lesson),
        "points": master.questions[item],
        "prompt": safe_html(prompt.text),
        "model": safe_html(guide.model_answer),
        "guide": "" if guide.criteria else safe_html(guide.text),
        "criteria": [{"points": e.points, "html": safe_html(e.text)} for e in guide.criteria],
    }


def file_name(batch: Batch) -> str:
    """Without its ending. The number keeps it apart from every other."""
    name = re.sub(r"\W+", "-", batch.marker)[:40].strip("-")
    return f"{name or 'marker'}-{batch.number}"


def write_marker_page(term: Term, batch: Batch, written: Written, show_names: bool) -> Path:
    questions: list[dict[str, object]] = []
    answers = []
    for question, group in groupby(batch.answers, key=lambda each: each.key[:2]):
        place = {"question": len(questions)}
        answers += [_answer(term, written[each.key], show_names) | place for each in group]
        questions.append(_question(term, *question))
    data = {
        "heading": {"kind": KIND, "format": FORMAT, "batch": batch.token, "marker": batch.marker},
        "file": f"{file_name(batch)}-marks.json",
        "questions": questions,
        "answers": answers,
    }
    path = term.store.out / MARKING_FOLDER / f"{file_name(batch)}.html"
    replace_file(path, render("marking.html", marker=batch.marker, data=data))
    return path
