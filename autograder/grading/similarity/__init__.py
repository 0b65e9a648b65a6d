"""Unusually similar answers. This is evidence for a person to read, and never changes a score."""

import heapq
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from autograder.grading.model import Excerpt, Pair
from autograder.grading.similarity import fingerprints
from autograder.grading.similarity.published import Published, in_words, matches_in, published_text
from autograder.masters import Cell, Master
from autograder.work import Work

REFERENCE = ""  # stands for the published answers, where a learner's id would be
MAX_PAIRS = 50  # a lesson
_PARTNERS = 3  # so that one ring of copies does not fill the list
_SMALL_GROUP = 4  # a fingerprint counts in full while no more learners than this have it
_MIN_SHARE = 0.8  # of one answer's unusual fingerprints
_MIN_EVIDENCE = 25.0  # fingerprints, over a lesson's matching answers
_PUBLISHED_SHOWN = 10  # of a lesson's matches with the published answers, those with their code


class _Answers:
    """Everyone's answer to one exercise, with the model answer last."""

    def __init__(self, cell: Cell, texts: list[str]) -> None:
        self.exercise = cell.grade_id
        self.texts = [*texts, published_text(cell)]
        is_code = cell.type == "code"
        take = fingerprints.of_code if is_code else fingerprints.of_prose
        given = fingerprints.of_stub(cell.source) if is_code else frozenset()
        by_text = {text: take(text) - given for text in set(self.texts)}
        holders = defaultdict(list)
        for author, text in enumerate(self.texts):
            for fingerprint in by_text[text]:
                holders[fingerprint].append(author)
        self._holders: list[list[np.ndarray]] = [[] for _ in self.texts]
        self._weights: list[list[float]] = [[] for _ in self.texts]
        answered = sum(bool(by_text[text]) for text in texts)
        for authors in holders.values():
            learners = max(1, len(authors) - (authors[-1] == len(texts)))
            if learners <= max(2, answered / 2):  # what most of the class wrote counts for nothing
                shared = np.array(authors)
                for author in authors:
                    self._holders[author].append(shared)
                    self._weights[author].append(min(1.0, _SMALL_GROUP / learners))
        self._totals = np.array([sum(weights) for weights in self._weights])

    def compare(self, author: int) -> tuple[np.ndarray, np.ndarray]:
        """For each author whose answer matches: the weight in common, and the most possible."""
        holders = self._holders[author]
        if not holders:
            return np.zeros_like(self._totals), np.zeros_like(self._totals)
        weights = np.repeat(self._weights[author], [len(each) for each in holders])
        shared = np.bincount(np.concatenate(holders), weights, len(self.texts))
        possible = np.minimum(self._totals, self._totals[author])
        matches = (shared > 0) & (shared >= _MIN_SHARE * possible)
        matches[author] = False
        return shared * matches, possible * matches


def _is_paper(cell: Cell) -> bool:
    """Right answers on paper are the same numbers, whoever works them out."""
    return bool(re.search(rf"^{re.escape(cell.grade_id)} = \{{", cell.source, re.MULTILINE))


def _matches(names: list[str], answers: list[_Answers]) -> Iterator[tuple[float, int, int]]:
    for author in range(len(names) if answers else 0):
        evidence = np.sum([each.compare(author)[0] for each in answers], axis=0)
        flagged = np.flatnonzero(evidence[:-1] >= _MIN_EVIDENCE)
        closest = flagged[np.argsort(-evidence[flagged], kind="stable")[:_PARTNERS]].tolist()
        for other in closest:
            yield round(float(evidence[other]), 6), min(author, other), max(author, other)


def _with_published(
    lesson: str, cells: list[Cell], texts: Mapping[str, Mapping[str, str]]
) -> Iterator[Pair]:
    published = {cell.grade_id: Published(cell) for cell in cells}
    found = {name: matches_in(texts[name], [*published.values()]) for name in sorted(texts)}
    weights = {name: sum(each.shared for each in found[name]) for name in found if found[name]}
    for place, name in enumerate(sorted(weights, key=lambda name: -weights[name])):
        shown = (each.item for each in found[name] if each.is_telling and place < _PUBLISHED_SHOWN)
        excerpts = tuple(Excerpt(item, texts[name][item], published[item].text) for item in shown)
        share = round(weights[name] / sum(each.size for each in found[name]), 3)
        yield Pair(lesson, name, REFERENCE, share, excerpts, weights[name], in_words(found[name]))


class Similarity:
    """Add every submission's work, then ask for the pairs."""

    def __init__(self, masters: Mapping[str, Master]) -> None:
        self._masters = masters
        self._texts: dict[str, dict[str, dict[str, str]]] = defaultdict(dict)

    def add(self, student: str, work: Work) -> None:
        self._texts[work.lesson][student] = work.answers | work.written

    def pairs(self) -> list[Pair]:
        """The strongest evidence first."""
        found = [each for lesson in sorted(self._texts) for each in self._pairs_in(lesson)]
        return sorted(found, key=lambda each: -each.evidence)

    def _pairs_in(self, lesson: str) -> Iterator[Pair]:
        master, texts = self._masters[lesson], self._texts[lesson]
        names = sorted(texts)
        cells = [c for c in master.cells if c.grade_id in master.points and not _is_paper(c)]
        yield from _with_published(lesson, cells, texts)
        answers = [_Answers(c, [texts[name].get(c.grade_id, "") for name in names]) for c in cells]
        matches = {(first, second): weight for weight, first, second in _matches(names, answers)}
        for first, second in heapq.nlargest(MAX_PAIRS, matches, key=matches.__getitem__):
            possible = {each: each.compare(first)[1][second] for each in answers}
            excerpts = tuple(
                Excerpt(each.exercise, each.texts[first], each.texts[second])
                for each in answers
                if possible[each]
            )
            evidence = matches[first, second]
            share = min(1.0, round(evidence / float(sum(possible.values())), 3))
            yield Pair(lesson, names[first], names[second], share, excerpts, evidence)
