"""`check` saves the source that it checked, and warns of what grading will not allow."""

import pytest

from autograder.notebook import METADATA_KEY
from autograder.source.record import RECORD_KEY
from tests.kernel.learner import Learner, report_of

RIGHT = "def row_mean(x):\n    return total(x) / x.shape[-1]"
TOTAL = "def total(x):\n    return x.sum(-1, keepdim=True)"
WRONG_TOTAL = "def total(x):\n    return x"


@pytest.fixture
def learner(client):
    return Learner(client, "01_averages").begin()


def record_of(cell):
    return report_of(cell).metadata[METADATA_KEY][RECORD_KEY]


def texts(cell):
    return [text for _, text in record_of(cell)["statements"]]


def test_it_holds_what_the_answer_needs_as_it_last_ran_and_nothing_else(learner):
    learner.add(f"{WRONG_TOTAL}\nprivate = 'not needed'", "")
    learner.type("row_mean", RIGHT)
    learner.add(TOTAL, "")
    first = record_of(learner.check("row_mean"))
    assert first == {
        "exercise": "row_mean",
        "answer": "row_mean",
        "statements": [[1, RIGHT], [1, TOTAL]],
        "score": 2,
        "out_of": 2,
        "substituted": [],
    }
    assert record_of(learner.check("row_mean")) == first


@pytest.mark.parametrize("opening", ["", "\n\n", "%%time\n"])
def test_statements_that_never_ran_are_left_out(learner, opening):
    learner.add(f"{opening}{TOTAL}\n1 / 0\n{WRONG_TOTAL}", "")
    learner.add(f"{WRONG_TOTAL}\nnot Python at all", "")
    cell = learner.add(f"{opening}{RIGHT}\ncheck('row_mean', row_mean)\n{WRONG_TOTAL}", "")
    assert texts(cell) == [TOTAL, RIGHT]


def test_a_paper_answer_is_saved_as_its_values(learner):
    learner.type("mean_by_hand", "import torch\nmean_by_hand = {'Total': torch.tensor(9)}")
    learner.add("mean_by_hand['mean'] = -float('inf')", "")
    expected = 'mean_by_hand = {\n    "total": 9,\n    "mean": float("-inf"),\n}'
    assert texts(learner.check("mean_by_hand")) == [expected]


def test_an_answer_with_no_source_is_still_checked(learner):
    learner.add(f"exec({TOTAL + chr(10) + RIGHT.replace('row_mean', 'unseen')!r})", "")
    report = report_of(learner.add("check('row_mean', unseen)", ""))
    assert report.data["text/plain"].startswith("✓")


def test_a_change_to_a_helper_is_noticed(learner):
    learner.type("row_mean", f"{TOTAL}\n{RIGHT}")
    ask = "print(recording.has_changed(exercise, record))"
    learner.add(
        "from autograder.checking import recording\n"
        "from autograder.spec.curriculum import curriculum\n"
        "exercise, result = curriculum().find('row_mean'), check('row_mean', row_mean)\n"
        "record = recording.record_check(exercise, row_mean, result)",
        "",
    )
    assert learner.add(f"{TOTAL}\n{ask}", "").outputs[0].text.strip() == "False"
    assert learner.add(f"{WRONG_TOTAL}\n{ask}", "").outputs[0].text.strip() == "True"


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("import yaml; yaml.safe_load('1')", "uses `yaml`"),
        ("import subprocess; subprocess.PIPE", "may not start another process"),
        ("x.ndim or open('weights.txt')", "may not read your files"),
        ("import yaml", ""),
        ("import einops, itertools; einops.rearrange, itertools.chain", ""),
    ],
)
def test_what_grading_will_not_allow_is_said_at_once(learner, line, said):
    learner.type("row_mean", TOTAL + "\n" + RIGHT.replace("\n", f"\n    {line}\n"))
    text = report_of(learner.check("row_mean")).data["text/plain"]
    assert text.startswith("✓") and said in text and ("Note:" in text) == bool(said)
