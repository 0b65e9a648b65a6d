"""What a bad statement or answer costs, and that a fault of the grader costs nothing."""

import threading
import time
from contextlib import closing
from dataclasses import replace

import psutil
import pytest

from autograder.checking.seeds import VISIBLE_SEED, hidden_seed
from autograder.exercises import CURRICULUM
from autograder.grading.run import program_run, scoring
from autograder.grading.run.jobs import Job, preload_for
from autograder.grading.run.judge_process import JudgeRunner
from autograder.grading.run.pool import run_here
from autograder.masters import builtin_masters
from autograder.notebook import SETUP_TAG
from autograder.sandbox import confinement, launcher
from autograder.sandbox.settings import MB, GraderFault, Limits, SandboxSettings
from autograder.sandbox.slow_imports import slow_imports
from autograder.work import Snippet

MASTER = builtin_masters()[CURRICULUM.core_stems[0]]
EXERCISES = tuple(MASTER.exercises)
SEEDS = tuple(hidden_seed("placeholder", each) for each in EXERCISES)
SETUP = tuple(Snippet(cell.source, "the set-up") for cell in MASTER.cells if SETUP_TAG in cell.tags)
CAN_CONFINE = not confinement.unavailable("landlock")
TERMS = SandboxSettings("landlock" if CAN_CONFINE else "none", Limits(seconds=0.7, memory=128 * MB))


def source(exercise):
    return CURRICULUM.find(exercise).source


def job_with(**answers):
    snippets = [
        Snippet(answers.get(each, source(each)), f"cell {number}", each)
        for number, each in enumerate(EXERCISES, 1)
    ]
    return Job(MASTER.stem, EXERCISES, (*SETUP, *snippets), hidden_seeds=SEEDS)


def run(job, settings=TERMS):
    return run_here(job, settings, preload_for([MASTER]))


def failed(outcome):
    assert not outcome.failure
    assert tuple(result.exercise for result in outcome.results) == EXERCISES
    return {result.exercise: result for result in outcome.results if not result.passed}


def softmax_that_first(statement):
    return f"{source('softmax').replace('def softmax', 'def right')}\ndef softmax(scores):\n    {statement}\n    return right(scores)"  # noqa: E501


MISHAPS = {
    "raise ValueError('placeholder')": "ValueError: placeholder",
    "while True: print('flood' * 99)": "did not finish within 0.7 s",
    "heap = [bytearray(1 << 20) for _ in range(999)]": "Memory",
    "input('Name? ')": "input()",
    "import sys; sys.exit()": "SystemExit",
    "import os; os._exit(0)": "ended Python",
    "import ctypes; ctypes.string_at(0)": "crashed Python",
    "raise KeyboardInterrupt": "KeyboardInterrupt",
}


@pytest.mark.parametrize(("statement", "said"), MISHAPS.items())
def test_a_bad_statement_beside_an_answer_costs_nothing(statement, said):
    outcome = run(job_with(softmax=f"{statement}\n{source('softmax')}"))
    assert failed(outcome) == {}
    (note,) = outcome.notes
    assert "Line 1 of cell 2" in note and said in note


@pytest.mark.parametrize(("statement", "said"), MISHAPS.items())
def test_a_bad_answer_costs_only_itself(statement, said):
    wrong = failed(run(job_with(attention_loops=f"def attention_loops(q, k, v):\n  {statement}")))
    assert list(wrong) == ["attention_loops"]
    assert wrong["attention_loops"].score == 0
    assert said in str(wrong["attention_loops"])


@pytest.mark.parametrize("item", ["bytearray(1 << 20)", "torch.empty(1 << 18)"])
def test_memory_that_a_statement_keeps_is_given_back(item):
    greedy = f"heap = []\nwhile len(heap) < 999: heap.append({item})\n"
    outcome = run(job_with(softmax=greedy + source("softmax")))
    assert failed(outcome) == {}
    assert outcome.notes == (
        "Line 2 of cell 2 used more than 128 MB of memory, so it was skipped.",
    )


def test_an_answer_is_not_charged_for_the_files_that_another_left():
    litter = "[open(str(n), 'w').close() for n in range(9)]"
    slow = source("masked_softmax").replace("def masked_softmax", "def right")
    slow += "\nimport time\nnaps = [0.25]\ndef masked_softmax(scores, mask):\n"
    slow += "    time.sleep(naps.pop() if naps else 0)\n    return right(scores, mask)"
    job = job_with(
        attention_loops=f"def attention_loops(q, k, v):\n  {litter}", masked_softmax=slow
    )
    assert list(failed(run(job, replace(TERMS, limits=Limits(files=5))))) == ["attention_loops"]


def test_answers_that_call_a_crashing_one_use_the_reference():
    outcome = run(job_with(softmax=softmax_that_first("import os; os._exit(1)")))
    assert list(failed(outcome)) == ["softmax"]
    assert outcome.results[EXERCISES.index("attention")].substituted == ("softmax",)
    assert outcome.notes == ("`softmax` ended Python.",)


def test_an_answer_that_calls_two_crashing_ones_loses_nothing():
    crash = "def {}(*given):\n    import os; os._exit(1)"
    calls_both = source("masked_softmax").replace("def masked_softmax", "def right")
    calls_both += "\ndef masked_softmax(scores, mask):\n    softmax(scores)\n"
    calls_both += "    attention_loops(*torch.ones(3, 2, 2))\n    return right(scores, mask)"
    crashing = {name: crash.format(name) for name in ("softmax", "attention_loops")}
    assert list(failed(run(job_with(**crashing, masked_softmax=calls_both)))) == list(crashing)


@pytest.mark.parametrize(
    ("line", "is_slow"),
    [
        ("y.backward(torch.ones_like(y))", True),
        ("torch.autograd.backward(y, grad_tensors=ones)", True),
        ("loss.backward()", False),
        ("loss.backward(retain_graph=True)", False),
        ("torch.autograd.backward(loss)", False),
    ],
)
def test_only_a_given_gradient_makes_the_server_load_more_of_torch(line, is_slow):
    assert bool(slow_imports([line])) == is_slow


@pytest.mark.parametrize(
    "statement",
    [
        "import warnings; warnings.warn('placeholder')",
        "print('\\ud800')",
        "import os; os.write(1, b'1.0'); os.write(2, b'noise')",
        "torch.set_num_threads(4); torch.ones(300, 300).exp() @ torch.ones(300, 300)",
        "display(scores)",
        "scores = scores.cuda().to('mps')",
        "import matplotlib.pyplot as plt; plt.close()",
    ],
)
def test_harmless_habits_keep_the_score(statement):
    job = job_with(softmax=softmax_that_first(statement))
    assert failed(run(job, replace(TERMS, limits=Limits()))) == {}


@pytest.mark.confined
def test_an_answer_may_use_a_thread_pool(confined_threads):
    rows = "scores = torch.stack(list(ThreadPoolExecutor(32).map(torch.clone, scores[None])))[0]"
    answer = "from concurrent.futures import ThreadPoolExecutor\n" + softmax_that_first(rows)
    outcome = run(job_with(softmax=answer), replace(TERMS, limits=Limits()))
    assert failed(outcome) == outcome.held == {}


@pytest.mark.confined
@pytest.mark.parametrize("job", ["torch.softmax", "lambda x, _: course_lib.softmax(x)"])
@pytest.mark.parametrize("pool", ["ThreadPoolExecutor()", "started"])
def test_what_is_off_limits_is_so_in_a_thread_too(job, pool, confined_threads):
    answer = (
        "import course_lib\nfrom concurrent.futures import ThreadPoolExecutor\n"
        "started = ThreadPoolExecutor(1)\nstarted.submit(int).result()\n"
        f"def softmax(scores):\n    return {pool}.submit({job}, scores, -1).result()"
    )
    assert failed(run(job_with(softmax=answer)))["softmax"].mistake == "off_limits"


@pytest.mark.parametrize(
    ("above", "fused"),
    [
        ("", "F.scaled_dot_product_attention"),
        ("from torch.nn.functional import scaled_dot_product_attention as quick", "quick"),
        ("name = 'noitnetta_tcudorp_tod_delacs'[::-1]", "getattr(F, name)"),
    ],
)
def test_fused_attention_is_off_limits_however_it_is_named(above, fused):
    stem = CURRICULUM.lesson_of(CURRICULUM.find("mended_sublayer")).stem
    typing = Snippet("from typing import Any", "the set-up")
    answer = f"{above}\ndef mended_sublayer(layer, x):\n    return {fused}(x, x, x)"
    job = Job(
        stem, ("mended_sublayer",), (*SETUP, typing, Snippet(answer, "cell 1", "mended_sublayer"))
    )
    (result,) = run(job, replace(TERMS, limits=Limits())).results
    assert result.mistake == "off_limits"


def test_an_error_is_shown_at_its_line():
    wrong = failed(run(job_with(softmax="\n\ndef softmax(scores):\n    return scores.nothing()")))
    assert "line 4, in softmax: return scores.nothing()" in str(wrong["softmax"])


def test_a_definition_that_fails_is_an_error_and_not_unstarted():
    wrong = failed(run(job_with(softmax="def softmax(scores: Missing):\n    return scores")))
    assert wrong["softmax"].status == "failed"
    assert "NameError" in str(wrong["softmax"])
    postponed = "from __future__ import annotations\n" + source("softmax").replace("Tensor", "Any")
    assert failed(run(job_with(softmax=postponed))) == {}


def test_each_answer_sees_the_helper_that_was_written_for_it():
    first = source("softmax").replace("def softmax", "def helper")
    first += "\ndef softmax(scores):\n    return helper(scores)"
    last = "softmax = helper\nhelper = None\n" + source("masked_softmax")
    assert failed(run(job_with(softmax=first, masked_softmax=last))) == {}


def test_a_notebook_full_of_crashes_still_gives_its_definitions():
    outcome = run(job_with(softmax="import os\n" + "os._exit(1)\n" * 500 + source("softmax")))
    assert failed(outcome) == {}
    assert outcome.needs_attention


def test_a_patched_checker_earns_nothing():
    patch = """
import autograder, autograder.checking.judge as judge, autograder.checking.result as result
autograder.check = judge.judge = judge.findings = lambda *arguments, **options: []
result.Result.score, result.Result.passed = 99, True
torch.allclose = torch.equal = lambda *arguments, **options: True
def attention_loops(q, k, v):
    return torch.zeros(len(q), v.shape[1])
"""
    assert failed(run(job_with(attention_loops=patch)))["attention_loops"].score == 0


SEED_SO_FAR = """
import sys
def seed():
    frame = sys._getframe()
    while frame.f_code.co_name != "probe":
        frame = frame.f_back
    return frame.f_locals["seed"]
"""


def test_an_answer_for_the_visible_inputs_earns_nothing_and_learns_nothing():
    leak = f"if seed() != {VISIBLE_SEED}: print(seed()); raise ValueError(seed())"
    job = job_with(softmax=SEED_SO_FAR + softmax_that_first(leak))
    outcome = run(job)
    assert failed(outcome)["softmax"].score == 0
    assert failed(outcome)["softmax"].mistake == "fails_other_inputs"
    assert not any(str(seed) in repr(outcome) for seed in SEEDS)
    assert failed(run(replace(job, hidden_seeds=()))) == {}


def test_hidden_seeds_go_out_only_after_every_visible_probe(monkeypatch):
    sent, probe = [], program_run.LearnerProcess.probe

    def noting(process, probes, seconds):
        sent.extend(each.seed for each in probes)
        return probe(process, probes, seconds)

    monkeypatch.setattr(program_run.LearnerProcess, "probe", noting)
    run(job_with())
    assert sent == [VISIBLE_SEED] * len(SEEDS) + list(SEEDS[1:])  # the first is on paper


def test_a_criterion_that_is_lost_is_not_tried_on_the_hidden_inputs(monkeypatch):
    tried, probe = {}, program_run.LearnerProcess.probe

    def noting(process, probes, seconds):
        for each, evidence in zip(probes, probe(process, probes, seconds), strict=True):
            tried[each.exercise.id, each.seed] = list(evidence.observations)
            yield evidence

    monkeypatch.setattr(program_run.LearnerProcess, "probe", noting)
    overflows = "def softmax(s):\n    return s.exp() / s.exp().sum(-1, keepdim=True)"
    marks = failed(run(job_with(softmax=overflows)))["softmax"].marks
    held = [mark.name for mark in marks if mark.passed]
    assert held and tried["softmax", SEEDS[EXERCISES.index("softmax")]] == held


@pytest.mark.confined
def test_a_judge_in_its_own_process_gives_the_same_and_is_replaced_if_killed():
    wrong = CURRICULUM.find("attention")
    job = job_with(attention=wrong.source_with(wrong.mistakes[0]))
    settings, before = replace(TERMS, limits=Limits()), set(psutil.Process().children())
    # Only the fork server can have loaded it by the first line.
    slow = "import sys; assert 'sympy' in sys.modules\nlater = lambda: torch.unravel_index\n"
    with closing(JudgeRunner(settings, preload_for([MASTER]), 2)) as runner:
        lost = runner.submit(job)
        (judge,) = set(psutil.Process().children()) - before
        judge.kill()
        assert isinstance(lost.exception(), GraderFault)
        futures = runner.submit(job), runner.submit(job_with(softmax=slow + source("softmax")))
        outcome, warmed = (each.result() for each in futures)
        (judge,) = set(psutil.Process().children()) - before
        started = [judge, *judge.children(recursive=True)]
    assert outcome == run(job, settings)
    assert failed(warmed) == {} and warmed.notes == ()
    assert len(started) == 2 and not any(each.is_running() for each in started)


def test_a_machine_on_which_the_model_answers_fail_gives_no_score():
    job = job_with()
    broken = replace(
        job, program=(Snippet("import torch", "the set-up"), *job.program[len(SETUP) :])
    )
    outcome = run(broken)
    assert outcome.results == ()
    assert "the model answer" in outcome.failure


def test_a_judge_that_raises_gives_no_score(monkeypatch):
    monkeypatch.setattr(scoring, "confirm", lambda *arguments: 1 / 0)
    outcome = run(job_with())
    assert outcome.results == () and "ZeroDivisionError" in outcome.failure


@pytest.mark.confined
@pytest.mark.parametrize("victim", ["process", "fork server"])
def test_a_kill_from_outside_is_not_the_learners_doing(victim):
    run(job_with())
    fork_server = psutil.Process(launcher.fork_server_pid())

    def kill():
        while not (children := fork_server.children()):
            time.sleep(0.01)
        time.sleep(0.2)
        (children[0] if victim == "process" else fork_server).kill()

    killer = threading.Thread(target=kill, daemon=True)
    killer.start()
    slow = "import time; time.sleep(1); EPSILON = 0\n" + softmax_that_first("EPSILON")
    outcome = run(job_with(softmax=slow), replace(TERMS, limits=Limits()))
    killer.join()
    assert failed(outcome) == {} and outcome.notes == ()


@pytest.mark.confined
def test_time_without_the_processor_is_not_charged():
    run(job_with())
    fork_server = psutil.Process(launcher.fork_server_pid())

    def starve():
        while not (children := fork_server.children()):
            time.sleep(0.01)
        time.sleep(0.1)
        children[0].suspend()
        time.sleep(2 * TERMS.limits.seconds)
        children[0].resume()

    starver = threading.Thread(target=starve, daemon=True)
    starver.start()
    busy = "import time\nwhile time.process_time() < 0.3: pass\n"
    outcome = run(job_with(softmax=busy + source("softmax")))
    starver.join()
    assert failed(outcome) == {} and outcome.notes == ()


def test_spawning_gives_the_same_results_as_forking(monkeypatch):
    """As on macOS and Windows."""
    wrong = CURRICULUM.find("attention")
    job, free = (
        job_with(attention=wrong.source_with(wrong.mistakes[0])),
        replace(TERMS, confinement="none"),
    )
    forked = run(job, free)
    monkeypatch.setattr(launcher, "FORKS", False)
    assert run(job, replace(free, limits=Limits())) == forked
    assert failed(forked)["attention"].mistake == wrong.mistakes[0].id
