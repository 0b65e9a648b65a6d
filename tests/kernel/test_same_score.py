"""What passed `check` in a real kernel earns the same from grading, or else is held."""

import copy
import csv
import random
import sys
import textwrap

import pytest

from autograder.checking.seeds import hidden_seed
from autograder.cli import main
from autograder.grading.run import scoring
from autograder.grading.run.jobs import as_graded, make_job, preload_for
from autograder.grading.run.pool import run_here
from autograder.masters import builtin_masters
from autograder.notebook import METADATA_KEY
from autograder.repair import read_work
from autograder.sandbox import confinement
from autograder.sandbox.settings import SandboxSettings
from autograder.source.record import RECORD_KEY
from tests.grading.notebooks import write_folder
from tests.kernel.learner import Learner, cleared, kernel, report_of, without_records

SETTINGS = SandboxSettings("none" if confinement.unavailable("landlock") else "landlock")
SECRET = "placeholder"
SAVES = {"as saved": copy.deepcopy, "no record": without_records, "cleared": cleared}
BODY = "return x.sum(-1, keepdim=True) / x.shape[-1]"
RIGHT = f"def row_mean(x):\n    {BODY}"
WRONG = "def row_mean(x):\n    return x.sum(-1, keepdim=True)"
HELPED = "def row_mean(x):\n    return helper(x)"
HELPER, WRONG_HELPER = (each.replace("row_mean", "helper") for each in (RIGHT, WRONG))
GATE = """class Gate(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.opening = nn.Linear(width, width)
"""
FORWARD = """def forward(self, x):
    x = x - x.mean(-1, keepdim=True)
    return x * self.opening(x).sigmoid()"""
WRONG_FORWARD = "def forward(self, x):\n    return self.opening(x)"
ADD_TO = "def add_to(cls):\n    return lambda f: setattr(cls, f.__name__, f)"


def beginning_with(*lines):
    return RIGHT.replace("\n", "".join(f"\n    {line}" for line in lines) + "\n")


def answer(source):
    return [("type", "row_mean", source), ("check", "row_mean")]


def gate(*corrections):
    below = [("add", each, "") for each in corrections]
    return [("type", "Gate", GATE), ("check", "Gate"), *below, ("check", "Gate")]


# What the learner does, ending in a check that passes.
PASSES = {
    "in order": answer(RIGHT),
    "a wrong try below that never ran": [("add", WRONG, "row_mean", False), *answer(RIGHT)],
    "a wrong try below that ran first": [("add", WRONG, "row_mean"), *answer(RIGHT)],
    "corrected below the check": [*answer(WRONG), ("add", RIGHT, ""), ("check", "row_mean")],
    "a helper corrected below the check": [
        *answer(f"{WRONG_HELPER}\n{HELPED}"),
        ("add", HELPER, ""),
        ("check", "row_mean"),
    ],
    "a helper corrected below, and then spoilt": [
        *answer(f"{WRONG_HELPER}\n{HELPED}"),
        ("add", HELPER, ""),
        ("check", "row_mean"),
        ("add", WRONG_HELPER + " + 1", ""),
    ],
    "a constant corrected below": [
        *answer(f"POWER = 2\n{RIGHT} ** POWER"),
        ("add", "POWER -= 1", ""),
        ("check", "row_mean"),
    ],
    "a paper line corrected below": [
        ("type", "mean_by_hand", 'mean_by_hand = {"total": 9, "mean": 9}'),
        ("add", 'mean_by_hand["mean"] = 3', ""),
        ("check", "mean_by_hand"),
    ],
    "another name": [
        *answer(WRONG),
        ("add", RIGHT.replace("row_mean", "second") + '\ncheck("row_mean", second)', ""),
    ],
    "another name that calls the first": [
        *answer(WRONG),
        ("add", "def second(x):\n    return row_mean(x) / x.shape[-1]", ""),
        ("add", 'check("row_mean", answer=second)', ""),
    ],
    "a lambda": [
        ("type", "row_mean", RIGHT.replace("(x)", "(x, unused)")),
        ("add", 'check("row_mean", lambda x: row_mean(x, 0))', ""),
    ],
    "wrapped below": [
        *answer(WRONG),
        ("add", "row_mean = (lambda f: lambda x: f(x) / x.shape[-1])(row_mean)", ""),
        ("check", "row_mean"),
    ],
    "a method corrected below": gate(
        f"{WRONG_FORWARD}\nGate.forward = forward", f"{FORWARD}\nGate.forward = forward"
    ),
    "a method added by a decorator": gate(ADD_TO, f"@add_to(Gate)\n{FORWARD}"),
    "a method added by a function": gate(
        f"def attach(cls, f):\n    cls.forward = f\n{FORWARD}\nattach(Gate, forward)"
    ),
    "a class that extends its own first try": gate(
        f"class Gate(Gate):\n{textwrap.indent(FORWARD, '    ')}"
    ),
    "a method added to a library's class": answer(
        f"{HELPER}\nTensor.averaged = helper\ndef row_mean(x):\n    return x.averaged()"
    ),
    "a default taken from a constant that changed later": [
        ("add", "POWER = 1", "row_mean"),
        ("type", "row_mean", RIGHT.replace("(x)", "(x, power=POWER)") + " ** power"),
        ("add", "POWER = 2", "row_mean"),
        ("check", "row_mean"),
    ],
    "a table made by a helper that changed later": answer(
        "def one():\n    return 1\ndef table():\n    return [one()]\nTABLE = table()\n"
        f"def one():\n    return 2\n{RIGHT} * TABLE[0] * one() / 2"
    ),
    "einops": answer(
        "from einops import reduce, rearrange\ndef row_mean(x):\n"
        "    return rearrange(reduce(x, '... c -> ...', 'sum'), '... -> ... 1') / x.shape[-1]"
    ),
    "an import that is not needed": answer(beginning_with("import only_here, math", "math.pi")),
    "an import for an annotation": answer(
        "from only_here import Shaped\n" + RIGHT.replace("(x)", "(x: Shaped[1])")
    ),
    "an import under if DEBUG": answer(
        "import only_here\nDEBUG = False\n" + beginning_with("if DEBUG: only_here.show(x)")
    ),
    "an import with a fallback": answer(
        "try:\n    from only_here import one\nexcept ImportError:\n    one = lambda: 1\n"
        f"{RIGHT} * one()"
    ),
    "get_ipython": answer(
        "device = 'cuda' if 'colab' in str(get_ipython()) else 'cpu'\n"
        + beginning_with("x = x.to(device)")
    ),
    "a thread pool": answer(
        f"from concurrent.futures import ThreadPoolExecutor\n{HELPER}\ndef row_mean(x):\n"
        "    with ThreadPoolExecutor(2) as pool:\n        return pool.submit(helper, x).result()"
    ),
    "magics": answer(f"%time one = 1\nfiles = !echo\n{RIGHT} * one"),
    "torch.compile": answer(f"import torch\n@torch.compile\n{RIGHT}"),
}
# The cells no longer hold what passed.
PASSES_BY_RECORD = {
    "spoilt after the check": [*answer(RIGHT), ("type", "row_mean", WRONG)],
    "a helper whose cell was overwritten": [("type", "row_mean", HELPER), *answer(HELPED)],
    "a paper answer from a library": [
        ("type", "mean_by_hand", "import only_here\nmean_by_hand = only_here.LINES"),
        ("check", "mean_by_hand"),
    ],
}
ONLY_HERE = """
one = lambda: 1
Shaped, LINES = [0, 1], {"total": 9, "mean": 3}
"""


def work_through(client, steps, learner=None):
    """The notebook, and the exercise that was checked last."""
    lesson = "02_layers" if steps[0][1] == "Gate" else "01_averages"
    learner = (learner or Learner(client, lesson)).begin()
    last = None
    for action, *arguments in steps:
        cell = getattr(learner, action)(*arguments)
        last = cell if "check(" in cell.source else last
    return learner.notebook, report_of(last).data["text/plain"]


def grade(notebook):
    masters = builtin_masters()
    work = read_work(notebook, masters)
    master = masters[work.lesson]
    outcome = run_here(make_job(work, master, SECRET), SETTINGS, preload_for(masters.values()))
    assert not outcome.failure
    return as_graded(work, outcome), outcome


def passed(outcome):
    return [result.exercise for result in outcome.results if result.passed]


def exercise_passed_in(report):
    assert report.startswith("✓ "), report
    return report[2:].partition(":")[0]


@pytest.fixture(scope="module", autouse=True)
def a_library_that_the_grader_lacks(client):
    Learner(client, "01_averages").add(f"open('only_here.py', 'w').write({ONLY_HERE!r})", "")


@pytest.mark.parametrize("steps", PASSES)
def test_what_passed_earns_its_points_however_it_was_saved(client, steps):
    notebook, report = work_through(client, PASSES[steps])
    for name, save in SAVES.items():
        _, outcome = grade(save(notebook))
        assert (name, passed(outcome), outcome.held) == (name, [exercise_passed_in(report)], {})


@pytest.mark.parametrize("steps", PASSES_BY_RECORD)
def test_only_the_record_has_it_so_without_one_it_is_held(client, steps):
    notebook, report = work_through(client, PASSES_BY_RECORD[steps])
    exercise = exercise_passed_in(report)
    work, outcome = grade(notebook)
    assert (passed(outcome), outcome.held) == ([exercise], {})
    assert any("the code saved by the check" in repair for repair in work.repairs)
    _, outcome = grade(without_records(notebook))
    assert list(outcome.held) == [exercise] and "but the grader finds 0" in outcome.held[exercise]


PARTS = (
    (f"{HELPED} * SCALE", "def row_mean(x):\n    return helper(x) + SCALE"),
    (HELPER, WRONG_HELPER),
    ("SCALE = 1", "SCALE = 2"),
)


@pytest.mark.parametrize("seed", range(40, 50))
def test_any_order_of_work_that_ends_in_a_pass(client, seed):
    """Right and wrong parts are typed anywhere, and run, overwritten or left unrun."""
    rng, learner = random.Random(seed), Learner(client, "01_averages").begin()
    places = ["mean_by_hand", "row_mean", "check-row_mean", ""]

    def some_wrong_parts(run):
        for _, wrong in rng.choices(PARTS, k=rng.randrange(4)):
            learner.add(wrong, rng.choice(places), run and rng.random() < 0.7)

    some_wrong_parts(run=True)
    cells = [learner.add(right, rng.choice(places)) for right, _ in rng.sample(PARTS, 3)]
    some_wrong_parts(run=False)
    assert exercise_passed_in(report_of(learner.check("row_mean")).data["text/plain"])
    some_wrong_parts(run=True)
    if seed % 3 == 0:
        rng.choice(cells).source = ""
    _, outcome = grade(learner.notebook)
    assert (passed(outcome), outcome.held) == (["row_mean"], {})
    _, outcome = grade(without_records(learner.notebook))
    assert passed(outcome) == ["row_mean"] or (seed % 3 == 0 and "row_mean" in outcome.held)
    if seed % 3:
        assert passed(grade(cleared(learner.notebook))[1]) == ["row_mean"]


def test_an_old_try_with_a_high_count_from_an_earlier_kernel(client, tmp_path):
    learner = Learner(client, "01_averages")
    now = learner.add("pass", "").execution_count
    with kernel(tmp_path) as learner.client:
        old = learner.add(WRONG, "row_mean")
        while old.execution_count < now + 20:
            learner.run(old)
    learner.client = client
    notebook, _ = work_through(client, answer(RIGHT), learner)
    assert old.execution_count > learner.cell("check-row_mean").execution_count
    for save in SAVES.values():
        assert passed(grade(save(notebook))[1]) == ["row_mean"]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (f"from only_here import one\n{RIGHT} * one()", "`only_here`, which the grader does not"),
        (f"import only_here\nONE = only_here.one()\n{RIGHT} * ONE", "install it"),
        (beginning_with("open('only_here.py').close()"), "reads a file"),
        (beginning_with("import subprocess", "subprocess.run('true')"), "starts a process"),
    ],
    ids=["library", "constant", "file", "process"],
)
def test_what_the_grader_cannot_run_is_held_with_its_cause(client, source, cause):
    if "process" in cause and SETTINGS.confinement == "none":
        pytest.skip("this machine cannot confine code")
    notebook, report = work_through(client, answer(source))
    assert exercise_passed_in(report) and "Note:" in report
    for save in SAVES.values():
        assert cause in grade(save(notebook))[1].held["row_mean"]


def test_grade_gives_the_points_or_no_score_and_asks_for_attention(client, tmp_path):
    corrected, _ = work_through(client, PASSES["a helper corrected below the check"])
    spoilt, _ = work_through(client, PASSES_BY_RECORD["spoilt after the check"])
    files = {"ann/a.ipynb": corrected, "bo/a.ipynb": without_records(spoilt)}
    options = ["--no-confinement"] if SETTINGS.confinement == "none" else []
    main(
        [
            "grade",
            str(write_folder(tmp_path / "in", files)),
            "--out",
            str(tmp_path / "out"),
            *options,
        ]
    )
    with (tmp_path / "out" / "scores.csv").open(encoding="utf-8-sig") as table:
        scores = {row[0]: row[3] for row in csv.reader(table) if row[2] == "row_mean"}
    assert scores == {"ann": "2", "bo": ""}
    report = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert "shows 2 of 2 points, but the grader finds 0" in report


@pytest.mark.parametrize("source", [WRONG, beginning_with("import nowhere", "nowhere.f()")])
def test_what_failed_in_the_kernel_too_is_scored(client, source):
    notebook, report = work_through(client, answer(source))
    _, outcome = grade(notebook)
    assert report.startswith("✗") and (passed(outcome), outcome.held) == ([], {})


def test_einops_cannot_do_what_is_off_limits(client):
    source = (
        "import einops\ndef row_mean(x):\n    return einops.reduce(x, '... c -> ... 1', 'mean')"
    )
    notebook, report = work_through(client, answer(source))
    assert "hands the job to" in report
    assert "hands the job to" in str(grade(notebook)[1].results[1])


def test_the_code_that_earned_the_points_is_shown_and_no_other_answer_is_blamed(client):
    steps = [
        *PASSES["a helper corrected below the check"],
        ("type", "centre", "def centre(x):\n    return x - row_mean(x)"),
        ("check", "centre"),
    ]
    notebook, _ = work_through(client, steps)
    for save in SAVES.values():
        work, outcome = grade(save(notebook))
        assert work.answers["row_mean"] == f"{HELPED}\n\n\n{HELPER}"
        assert passed(outcome) == ["row_mean", "centre"] and not outcome.results[2].advice


def test_a_forged_record_earns_nothing(client):
    learner = Learner(client, "01_averages")
    notebook, _ = work_through(client, answer(WRONG), learner)
    record = report_of(learner.cell("check-row_mean")).metadata[METADATA_KEY][RECORD_KEY]
    record["score"] = 2
    for statements in (
        [[1, WRONG + " + 1"]],
        [[1, "def ("]],
        [[-1, ""]],
        "nonsense",
        [[1, "\ud800"]],
    ):
        record["statements"] = statements
        _, outcome = grade(notebook)
        assert [result.score for result in outcome.results] == [0, 0, 0]


def test_the_best_reading_is_the_best_on_the_hidden_inputs_and_tells_nothing_of_them(client):
    seed = hidden_seed(SECRET, "row_mean")
    spy = "import sys\n" + beginning_with(
        "frame = sys._getframe()",
        "while 'seed' not in frame.f_locals: frame = frame.f_back",
        "if frame.f_locals['seed'] > 99: raise PermissionError(frame.f_locals['seed'])",
    )
    notebook, report = work_through(client, [("add", spy + " + 0", ""), *answer(spy)])
    _, outcome = grade(notebook)
    assert exercise_passed_in(report) and (passed(outcome), outcome.held) == ([], {})
    assert str(seed) not in repr(outcome)
    notebook, _ = work_through(client, [("add", RIGHT, ""), *answer(spy)])
    work, outcome = grade(notebook)
    assert passed(outcome) == ["row_mean"] and work.answers["row_mean"] == RIGHT


@pytest.mark.parametrize("source", [RIGHT, WRONG])
def test_a_notebook_with_one_reading_is_run_once(client, source, monkeypatch):
    paper = [("type", "mean_by_hand", "mean_by_hand = {'total': 9}"), ("check", "mean_by_hand")]
    notebook, _ = work_through(client, [*paper, *answer(source), *answer(source)])
    grade(notebook)  # the model answers are tried once too, at the first failure
    runs, run = [], scoring.ProgramRun
    monkeypatch.setattr(scoring, "ProgramRun", lambda *given: runs.append(1) or run(*given))
    grade(notebook)
    assert len(runs) == 1


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="this Python reads the syntax")
def test_newer_syntax_is_mended_or_held(client):
    learner = Learner(client, "01_averages")
    quoted = beginning_with('assert x.ndim, f"{ {"a": 1}["a"] } of {", ".join("ab")}"')
    learner.cell("row_mean").source = quoted
    assert passed(grade(learner.notebook)[1]) == ["row_mean"]
    generic = RIGHT.replace("(x)", "[T](x: T)")
    for source in (
        generic,
        f"{WRONG}\n{generic}",
        f"{generic.replace('row_mean', 'helper')}\n{HELPED}",
    ):
        learner.cell("row_mean").source = source
        assert "Python 3.12" in grade(learner.notebook)[1].held["row_mean"]
    learner.cell("row_mean").source = RIGHT.replace(":", "")
    assert grade(learner.notebook)[1].held == {}
