import random
import subprocess
import sys

from autograder.grading.similarity import REFERENCE, Similarity
from autograder.repair import read_work
from autograder.work import Work
from benchmarks.similarity import flagged, independent_class, pool_of, renamed
from tests.grading.notebooks import LESSON, MASTERS, QUESTION, RIGHT, untouched

MASTER, POOL = MASTERS[LESSON], pool_of(LESSON)


def independent():
    return independent_class(POOL, random.Random(0))


def disguised(answers):
    return {key: renamed(source, random.Random(0)) for key, source in answers.items()}


def test_independent_answers_are_not_flagged():
    for seed in range(5):
        assert flagged(MASTER, independent_class(POOL, random.Random(seed))) == set()


def test_a_renamed_copy_is_shown_beside_its_original():
    learners = independent()
    learners["x"] = disguised(learners["learner-1"])
    similarity = Similarity(MASTERS)
    for student, answers in reversed(learners.items()):
        similarity.add(student, Work(LESSON, (), answers, {}))
    (pair,) = similarity.pairs()
    assert (pair.lesson, pair.first, pair.second, pair.share) == (LESSON, "learner-1", "x", 1)
    assert [(each.first_code, each.second_code) for each in pair.excerpts] == [
        (learners["learner-1"][key], learners["x"][key]) for key in POOL
    ]


def test_a_copy_of_the_reference_is_flagged():
    assert flagged(MASTER, independent() | {"x": disguised(RIGHT)}) == {("x", REFERENCE)}


def test_stubs_paper_answers_and_what_most_wrote_are_discounted():
    blank = read_work(untouched(), MASTERS).answers
    paper = {"attention_by_hand": RIGHT["attention_by_hand"]}
    assert not flagged(MASTER, independent() | {"a": blank, "b": blank, "c": paper, "d": paper})
    common = independent()["learner-1"]
    assert not flagged(MASTER, independent() | {f"x{n}": common for n in range(4)})


def test_published_answers_are_reported_though_the_whole_class_pastes_them():
    similarity = Similarity(MASTERS)
    for number in range(80):
        similarity.add(f"x{number}", Work(LESSON, (), RIGHT, {}))
    similarity.add("renamed", Work(LESSON, (), disguised(RIGHT), {}))
    similarity.add("one_line", Work(LESSON, (), disguised({"softmax": RIGHT["softmax"]}), {}))
    findings = {pair.first: pair.finding for pair in similarity.pairs()}
    assert len(findings) == 81 and "one_line" not in findings
    assert "its comments" in findings["x79"] and "code's structure" in findings["renamed"]


def test_a_ring_is_found_in_a_large_class():
    first, second, third = independent().values()
    learners = {f"a{n}": first for n in range(100)} | {f"b{n}": second for n in range(100)}
    pairs = flagged(MASTER, learners | {f"ring{n}": third for n in range(8)})
    assert {student for pair in pairs for student in pair} == {f"ring{n}" for n in range(8)}


def test_copied_prose_is_flagged():
    rng = random.Random(0)
    texts = [" ".join(f"word{rng.randrange(50)}" for _ in range(70)) for _ in range(3)]
    similarity = Similarity(MASTERS)
    for student, text in zip("abcd", [*texts, texts[0].upper()], strict=True):
        similarity.add(student, Work(LESSON, (), {"softmax": "def ("}, {QUESTION: text}))
    assert [(pair.first, pair.second) for pair in similarity.pairs()] == [("a", "d")]


def test_neither_torch_nor_matplotlib_is_loaded():
    code = (
        "import sys, autograder.grading.intake.download, autograder.grading.similarity as s;"
        "assert s.fingerprints.of_prose('one two three four five six seven');"
        "assert not {'torch', 'matplotlib', 'nbformat'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
