"""Splitting written answers among markers and merging their marks. The page has its own tests."""

import json
import random
import re
from collections import Counter

import pytest

from autograder.cli import main
from autograder.grading.contents import source_path
from autograder.grading.marking.split import deal
from autograder.grading.wording import criteria_in, guide_of, prompt_of
from tests.grading.notebooks import MASTERS, cell_of
from tests.grading.terms import ONE, QUESTION, TWO, Instructor, attention, notebook

WHY = QUESTION[ONE]
ESSAYS = {"a": "Nothing.", "b": "It doubles.", "c": "Nothing.\n", "d": ""}


class Page:
    """A marker's file, read as its script reads it."""

    def __init__(self, path):
        self.path, self.text, self.marks, self.clock = path, path.read_text("utf-8"), {}, 0
        self.data = json.loads(re.search(r'id="data">(.*?)</script>', self.text, re.S)[1])
        self.answers = [re.sub("<.*?>", "", e["html"]).strip() for e in self.data["answers"]]

    def give(self, answer, score, comment=""):
        self.clock += 1
        mark = {"score": score, "comment": comment, "edited": self.clock}
        self.marks[self.answers.index(answer)] = mark
        return self

    def save(self):
        path = self.path.with_suffix(f".{self.clock}.json")
        saved = self.data["heading"] | {"marks": self.marks}
        path.write_text(json.dumps(saved, separators=(",", ":")), encoding="utf-8")
        return path


@pytest.fixture
def marking(instructor, capsys):
    """Runs a step on a graded lesson. `split` gives the new pages, and the others their words."""
    instructor.grade({f"{who}/1.ipynb": notebook(ONE, 4, text) for who, text in ESSAYS.items()})

    def run(step, *words, status=0):
        before = set(instructor.out.glob("marking/*.html"))
        assert main(["marking", step, *map(str, words), "--out", str(instructor.out)]) == status
        said = "".join(capsys.readouterr())
        if step != "split" or status:
            return said
        return list(map(Page, sorted(set(instructor.out.glob("marking/*.html")) - before)))

    return run


def marks(instructor, students="abc"):
    return [instructor.item(each, WHY)[0] for each in students]


def test_identical_answers_are_marked_once_and_reach_the_formgrader(instructor, marking):
    (page,) = marking("split", "Ann")
    assert sorted(page.answers) == ["It doubles.", "Nothing."]
    saved = page.give("Nothing.", 1.5, "Say why.").give("It doubles.", 0).save()
    assert "Marks entered: 3." in marking("merge", saved)
    assert marks(instructor) == [1.5, 0, 1.5] and "Say why." in instructor.feedback("c")
    assert instructor.in_formgrader("c", WHY) == (1.5, 0)
    instructor.mark("a", WHY, 2)
    assert "Marks entered: 0. Merged before: 2. Clashes: 0." in marking("merge", saved, saved)
    assert marks(instructor) == [2, 0, 1.5]


def test_a_marker_can_correct_a_mark_and_an_older_file_does_not_undo_it(instructor, marking):
    (page,) = marking("split", "Ann")
    first = page.give("Nothing.", 1, "Say why.").save()
    assert "With Ann since" in marking("merge", first)
    marking("merge", page.give("Nothing.", 2, "Good.").save())
    marking("merge", first)
    assert marks(instructor) == [2, None, 2] and "Say why." not in instructor.feedback("a")
    said = marking("merge", page.give("Nothing.", None, "Unsure.").save())
    assert marks(instructor) == [None] * 3 and "gave no points, and wrote: Unsure." in said
    marking("merge", page.give("Nothing.", 0).save().parent)
    assert marks(instructor) == [0, None, 0] and "Unsure" not in instructor.feedback("a")


@pytest.mark.parametrize(("verb", "score"), [("keep", 2), ("replace", 1)])
def test_a_clash_with_the_formgrader_stands_until_it_is_settled(instructor, marking, verb, score):
    (page,) = marking("split", "Ann")
    instructor.mark("a", WHY, 2)
    instructor.mark("c", WHY, extra=0.5, comment="From the lecturer.")
    saved = page.give("Nothing.", 1, "From Ann.").save()
    for _ in range(2):
        assert "Clashes: 1." in marking("merge", saved) and marks(instructor) == [2, None, 1.5]
    assert "From the lecturer.\n\nFrom Ann." in instructor.feedback("c")
    assert "has 2 from the formgrader" in attention(instructor.grade(), "a")[0]
    assert "No clash 7" in marking(verb, 7, status=2)
    marking(verb, 1)
    assert "Clashes: 0." in marking("merge", saved) and marks(instructor, "a") == [score]


def test_two_markers_of_one_answer_clash_only_where_they_differ(instructor, marking):
    (ann,) = marking("split", "Ann")
    (bob,) = marking("split", "Bob", "--take-back", "ann")
    marking("merge", bob.give("Nothing.", 2).give("It doubles.", 0).save())
    said = marking("merge", ann.give("Nothing.", 2).give("It doubles.", 1).save())
    assert "Clashes: 1." in said and "0 from Bob, which stands, and 1 from Ann" in said
    assert "Clashes: 3." in marking("merge", ann.give("Nothing.", 0).save())
    assert marks(instructor) == [2, 0, 2]
    instructor.mark("b", WHY, 0.5)
    assert marking("status").count("Clash ") == 2


def test_an_answer_that_changed_gets_no_mark_and_is_handed_out_again(instructor, marking):
    (page,) = marking("split", "Ann")
    instructor.grade({"b/1.ipynb": notebook(ONE, 4, "The mean is zero.")})
    said = marking("merge", page.give("It doubles.", 0).save())
    assert "b, Question 1.1: the answer that Ann marked has changed" in said
    assert marks(instructor, "b") == [None] and "changed after you marked" in instructor.report()
    assert [each.answers for each in marking("split", "Ann")] == [["The mean is zero."]]
    instructor.decide("pick", 2)
    assert marks(instructor, "b") == [0]


def test_a_later_split_has_only_what_is_new(instructor, marking):
    (page,) = marking("split", "Ann")
    assert marking("split", "Ann", "Bob") == []
    marking("merge", page.give("Nothing.", 2).save())
    late = {"e": "Nothing.", "f": "It doubles.", "g": "New."}
    instructor.grade({f"{who}/1.ipynb": notebook(ONE, 4, text) for who, text in late.items()})
    (second,) = marking("split", "Bob", "Ann")
    assert (second.path.name, second.answers) == ("Ann-2.html", ["New."])
    marking("merge", page.give("It doubles.", 1).save())
    assert marks(instructor, "efg") == [2, 1, None]
    instructor.mark("e", WHY, None)
    assert [each.answers for each in marking("split", "Bob")] == [["Nothing."]]


def test_only_the_questions_that_are_asked_for_and_count_go_out(instructor, marking):
    instructor.grade({f"{who}/2.ipynb": notebook(TWO, 4, "Smooth.") for who in "ab"})
    assert "Use Question 1.1, Question 2.1" in marking("split", "A", "--question", "9", status=2)
    assert [each.answers for each in marking("split", "A", "--question", "2.1")] == [["Smooth."]]
    instructor.policy(f"lessons.{ONE}.points.{WHY} = 0")
    assert marking("split", "A") == []
    assert "name of their own" in marking("split", "Ann", "ann ", status=2)


def test_names_are_absent_from_the_file_unless_asked_for(instructor, marking):
    signed = "Nothing, says zoë QUILL (zq1234)."
    instructor.grade(
        {"zq1234/1.ipynb": notebook(ONE, 4, signed)}, roster='id,name\nzq1234,"Quill, Zoë"'
    )
    (page,) = marking("split", "../Ann")
    assert "Nothing, says [name] ([name])." in page.answers
    assert "quill" not in page.text.lower() and "zq1234" not in page.text
    (named,) = marking("split", "Bob", "--names", "--take-back", "../Ann")
    assert ["Quill, Zoë"] in [each["names"] for each in named.data["answers"]]


def test_a_bad_file_is_refused_and_nothing_is_merged(instructor, marking):
    (page,) = marking("split", "Ann")
    good = page.give("Nothing.", 2).save()
    text, bad = good.read_text("utf-8"), instructor.folder / "bad.json"
    for content, cause in [
        (text[:-9], "is damaged"),
        ("", "is damaged"),
        (text.replace('"score":2', '"score":3'), "gives 3 of 2"),
        (text.replace('"score":2', '"score":NaN'), "is damaged"),
        (text.replace('"marks":{"', '"marks":{"9'), "not handed out"),
        (text.replace('"format":1', '"format":2'), "later release"),
        (text.replace('"batch":"', '"batch":"0'), "another course"),
        (notebook().decode(), "not a file of marks"),
    ]:
        bad.write_text(content, encoding="utf-8")
        assert cause in marking("merge", good, bad, status=2)
    assert '"Save marks"' in marking("merge", page.path, status=2)
    instructor.grade()
    assert marks(instructor) == [None] * 3


def test_a_groups_answer_is_marked_and_corrected_for_every_member(instructor, marking):
    roster = "id,group\nx,Red\ny,Red"
    instructor.grade({"Red/1.ipynb": notebook(ONE, 4, "Ours.")}, roster=roster)
    (page,) = marking("split", "Ann")
    for score in (1, 2):
        assert "Clashes: 0." in marking("merge", page.give("Ours.", score).save())
        assert marks(instructor, "xy") == [score, score]


def test_a_mark_is_scaled_if_the_questions_points_have_changed(instructor, marking):
    (page,) = marking("split", "Ann")
    path = source_path(instructor.course, ONE)
    source = json.loads(path.read_bytes())
    cell_of(source, WHY)["metadata"]["nbgrader"]["points"] = 6
    path.write_text(json.dumps(source), encoding="utf-8")
    marking("merge", page.give("Nothing.", 1).save())
    assert marks(instructor) == [3, None, 3]


def test_every_lessons_question_has_its_text_and_a_guide():
    for master in MASTERS.values():
        for item in master.points:
            prompt = prompt_of(master, item)
            assert prompt.title.startswith(master.label(item)) and master.label(item) != item
            assert prompt.text and not re.search("Double-click|<details>|Model answer", prompt.text)
        assert all(guide_of(master, item).text for item in master.questions)


def test_marking_needs_no_course_folder(toy_module, tmp_path):
    instructor = Instructor(tmp_path)
    instructor.grade({"a/1.ipynb": notebook(ONE, 4, "Nothing.")})
    assert main(["marking", "split", "Ann", "--out", str(instructor.out)]) == 0
    saved = Page(instructor.out / "marking/Ann-1.html").give("Nothing.", 1).save()
    assert main(["marking", "merge", str(saved), "--out", str(instructor.out)]) == 0
    assert marks(instructor, "a") == [1]


def test_shares_are_near_equal_and_cut_few_questions():
    for seed in range(200):
        rng = random.Random(seed)
        sizes = [rng.randint(1, 250) for _ in range(rng.randint(1, 6))]
        keys = [("l", str(q), str(n)) for q, size in enumerate(sizes) for n in range(size)]
        markers = list("ABCDE"[: rng.randint(1, 5)])
        shares, equal = deal(keys, markers, {}).values(), len(keys) / len(markers)
        assert [key for share in shares for key in share] == keys
        assert all(abs(len(share) - equal) <= 0.3 * equal + 1 for share in shares)
    keys = [("l", q, str(n)) for q, size in (("p", 240), ("q", 250)) for n in range(size)]
    shares = deal(keys, ["A", "B"], {}).values()
    assert [Counter(key[1] for key in each) for each in shares] == [{"p": 240}, {"q": 250}]


@pytest.mark.parametrize(
    ("guide", "points"),
    [
        ("One point for x. One point for y. Z does not earn it.", [1, 1]),
        ("- 1.5 points: x\n- Half a point for y", [1.5, 0.5]),
        ("One point for x.", []),
        ("Be kind. Two points for x.", []),
    ],
)
def test_a_guide_is_a_rubric_only_if_its_parts_add_up(guide, points):
    assert [each.points for each in criteria_in(guide, 2)] == points
