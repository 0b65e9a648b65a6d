"""Random terms, held to a model that knows nothing of how the records are kept."""

import json
import shutil
import tempfile
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from random import Random

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)

from autograder.grading.database import Table
from autograder.grading.records.term import open_term
from autograder.grading.run import standard
from autograder.integrations.nbgrader.formgrader import Formgrader
from autograder.integrations.nbgrader.gradebook import Gradebook
from autograder.notebook import grade_id
from tests.grading.terms import (
    EXERCISE,
    ONE,
    QUESTION,
    TWO,
    Instructor,
    assert_nothing_is_stale,
    notebook,
)

USERS = ("ann", "bo", "cy")
ESSAYS = ("Apples.", "Bananas.")
ANSWERS = [(None, ""), (2, ESSAYS[0]), (4, ESSAYS[0]), (2, ESSAYS[1]), (1, "")]


class Killed(BaseException):
    pass


@contextmanager
def killed_at(step):
    """As with a real kill, what is uncommitted is rolled back and the files stay as they are."""
    writes = count(1)

    def counted(real):
        def write(*given):
            done = real(*given)
            if next(writes) == step:
                raise Killed
            return done

        return write

    with pytest.MonkeyPatch.context() as patch, suppress(Killed):
        places = [(Table, "put"), (Path, "replace"), (Path, "chmod"), (Path, "rmdir")]
        for owner, name in [*places, (Gradebook, "remember"), (Gradebook, "enter")]:
            patch.setattr(owner, name, counted(getattr(owner, name)))
        yield


@dataclass(frozen=True)
class Sent:
    user: str
    lesson: str
    assignment: str
    answers: tuple
    minute: int  # when it was handed in; 0 in plain folders, which do not say

    @property
    def is_late(self):
        return self.minute > 700


class AnyTerm(RuleBasedStateMachine):
    course = system = None

    @initialize(seed=st.integers())
    def begin(self, seed):
        # Hypothesis orders the steps. Its own draws are too alike for a short run to meet clashes.
        self.rng = Random(seed)
        self.folder = Path(tempfile.mkdtemp())
        self.us = Instructor(self.folder, shutil.copytree(self.course, self.folder / "course"))
        self.downloads, self.minutes = [], self.rng.sample(range(1, 1400), 999)
        self.received, self.numbers = [], {}  # in the order in which they first came
        self.decisions, self.marks, self.ids, self.before = [], {}, {}, {}
        self.release = count()
        self.set_penalty(25)
        self.patch = pytest.MonkeyPatch()
        for _ in range(2):
            self.a_download_comes()

    def teardown(self):
        if hasattr(self, "patch"):
            self.patch.undo()
            shutil.rmtree(self.folder)

    def file_name(self, sent, surname):
        if self.system == "folders":
            return f"{sent.user}/{sent.lesson[-3:]}.ipynb"
        if self.system == "canvas":
            return f"{surname}{sent.user}_{501 + USERS.index(sent.user)}_{sent.minute}_w.ipynb"
        hour, minute = divmod(sent.minute, 60)
        return f"Week_{sent.user}_attempt_2030-01-10-{hour:02}-{minute:02}-00_w.ipynb"

    def sent(self, user, lesson, assignment):
        minute = 0 if self.system == "folders" else self.minutes.pop()
        return Sent(user, lesson, assignment, self.rng.choice(ANSWERS), minute)

    @rule()
    def a_download_comes(self):
        lesson, other = self.rng.choice([(ONE, TWO), (ONE, TWO), (TWO, ONE)])
        sent = [
            self.sent(e, lesson, lesson) for e in self.rng.sample(USERS, self.rng.randint(1, 3))
        ]
        is_evident = len(sent) > 2 and all(each.answers[0] for each in sent)
        if self.rng.random() < 0.4:
            sent.append(self.sent(self.rng.choice(USERS), other, lesson))
        surname = self.rng.choice(["lee", "roy"])
        files = {self.file_name(e, surname): notebook(e.lesson, *e.answers) for e in sent}
        self.downloads.append((files, lesson))
        self.received += [each for each in sent if each not in self.received]
        self.run(files, lesson="" if is_evident else lesson)
        with open_term(self.us.out, None, Formgrader()) as term:
            new = {e.file: e.number for e in term.attempts.values() if e.run >= self.first_run}
        for each, file in zip(sent, files, strict=True):
            if each not in self.numbers:
                self.numbers[each] = new[file]

    @rule()
    def an_old_download_is_graded_again(self):
        files, lesson = self.rng.choice(self.downloads)
        self.run(files, name=self.rng.choice(["submissions.zip", "other.zip"]), lesson=lesson)

    @rule()
    def a_roster_comes(self):
        enrolled = self.rng.sample(USERS, self.rng.randint(1, 3))
        rows = "".join(f"{user},{501 + USERS.index(user)}\n" for user in enrolled)
        self.run(roster=f"id,user id\n{rows}")

    def set_penalty(self, percent):
        self.penalty = percent / 100
        dues = (f"lessons.{lesson}.due = 2030-01-10 11:40:00" for lesson in (ONE, TWO))
        self.us.policy("\n".join([f"late.percent_per_day = {percent}", *dues]))

    @rule()
    def the_policy_and_the_checks_change(self):
        self.set_penalty(self.rng.choice([0, 25, 50]))
        release = str(next(self.release))
        self.us.runner.most = self.rng.randint(1, 4)
        self.patch.setattr(standard, "checks_fingerprint", lambda: release)
        self.run()

    def mark_some(self):
        """Whatever the formgrader shows, which after a kill may not be what will count."""
        for path in sorted(self.us.course.glob("autograded/*/*/*.ipynb")):
            if self.rng.random() < 0.25:
                student, lesson = path.parts[-3:-1]
                cells = json.loads(path.read_bytes())["cells"]
                (text,) = (cell["source"] for cell in cells if grade_id(cell) == QUESTION[lesson])
                essay = next((each for each in ESSAYS if each in text), "")
                score = self.rng.choice([0, 0.5, 1.5, None])
                self.us.mark(student, QUESTION[lesson], score)
                self.marks[self.user_of(student), lesson, essay] = score

    @rule()
    def a_decision_is_made(self):
        verb, sent = self.rng.choice(["accept", "withdraw", "pick"]), self.rng.choice(self.received)
        self.decisions.append((verb, sent))
        self.mark_some()
        self.us.decide(verb, self.numbers[sent])
        self.compare()

    @precondition(lambda self: self.decisions)
    @rule()
    def a_decision_is_undone(self):
        self.decisions.pop()
        self.us.decide("undo")
        self.compare()

    def run(self, files=None, **options):
        self.first_run = self.runs() + 1
        self.mark_some()
        if self.rng.random() < 0.5:
            with killed_at(self.rng.randint(1, 80)):
                self.us.grade(files, **options)
            self.mark_some()
        self.us.grade(files, **options)
        self.compare()

    def runs(self):
        if not self.us.out.exists():
            return 0
        with open_term(self.us.out, None, Formgrader()) as term:
            return len(term.runs)

    @staticmethod
    def user_of(student):
        return next(user for user in USERS if student.partition("_")[0].endswith(user))

    def counted(self, user, lesson):
        """The work that counts, and whether its answers first came late."""
        last_word = {sent: verb for verb, sent in self.decisions}
        theirs = [
            each
            for each in self.received
            if (each.user, each.lesson) == (user, lesson) and last_word.get(each) != "withdraw"
            if each.assignment == lesson or each in last_word
        ]
        picks = [e for _, e in self.decisions if e in theirs and last_word[e] == "pick"]
        worked = [each for each in theirs if each.answers != (None, "")] or theirs
        if not theirs:
            return None, False
        chosen = picks[-1] if picks else max(reversed(worked), key=lambda each: each.minute)
        copies = [each for each in theirs if each.answers == chosen.answers]
        copies = [each for each in copies if each.assignment == lesson] or copies
        return chosen, self.system == "blackboard" and all(each.is_late for each in copies)

    def compare(self):
        students = list(self.us.scores("total"))
        ids = {self.user_of(student): student for student in students}
        assert len(ids) == len(students), "one learner has two rows"
        assert all(self.ids.setdefault(user, ids[user]) == ids[user] for user in ids)
        now = {}
        for user in USERS:
            for lesson in (ONE, TWO):
                chosen, is_late = self.counted(user, lesson)
                if not chosen:
                    assert user not in ids or not self.us.in_formgrader(ids[user], EXERCISE[lesson])
                    continue
                quarters, essay = chosen.answers
                mark = self.marks.get((user, lesson, essay))
                written = (None if essay else 0) if mark is None else mark
                assert self.us.item(ids[user], QUESTION[lesson])[0] == written
                assert self.us.in_formgrader(ids[user], QUESTION[lesson])[0] == mark
                earned = min(quarters or 0, self.us.runner.most) + (mark or 0)
                now[ids[user], lesson] = earned * (1 - self.penalty * is_late)
        for lesson in {lesson for _, lesson in now}:
            assert self.us.scores(lesson) == {each: now.get((each, lesson), 0) for each in students}
        with open_term(self.us.out, None, Formgrader()) as term:
            told = {(e.student, e.lesson): e for e in term.store.moves.all().values()}
        for key, score in self.before.items():
            if now.get(key, 0) != score:
                assert (told[key].after or 0) == now.get(key, 0) and told[key].why
        self.before = now
        assert_nothing_is_stale(self.us)


@pytest.mark.parametrize("system", ["canvas", "blackboard", "folders"])
@pytest.mark.parametrize("examples", [5, pytest.param(150, marks=pytest.mark.slow)])
def test_no_term_breaks_the_rules(toy_course, monkeypatch, system, examples):
    monkeypatch.setattr(AnyTerm, "course", toy_course)
    monkeypatch.setattr(AnyTerm, "system", system)
    limits = settings(
        max_examples=examples,
        stateful_step_count=12,
        derandomize=True,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(AnyTerm, settings=limits)
