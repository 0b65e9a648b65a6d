"""`check`, as a learner meets it. The answers here are written as they would be in a notebook."""

import functools
import math
import random
import sys

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch import nn

import course_lib
from autograder import check, drill, hint, mine, progress, solution
from autograder.checking import session
from autograder.checking.judge import judge
from autograder.checking.probe import probe
from autograder.checking.report import as_html
from autograder.checking.seeds import SECRET_VARIABLE
from autograder.exercises import CURRICULUM
from autograder.spec.evidence import Array, Evidence, Observation


@pytest.fixture(autouse=True)
def fresh_kernel():
    session._latest.clear()


def right_softmax(x):
    e = (x - x.amax(-1, keepdim=True)).exp()
    return e / e.sum(-1, keepdim=True)


def notebook(*cells):
    namespace = {"__name__": "__main__", "torch": torch, "nn": nn, "F": F, "math": math}
    namespace |= {"Tensor": torch.Tensor, "attention": course_lib.attention}
    for cell in cells:
        exec(cell, namespace)
    return namespace


def source(name, old="", new=""):
    text = CURRICULUM.find(name).source
    assert old in text
    return text.replace(old, new)


def test_partial_credit_and_the_report():
    result = check("softmax", lambda x: x.exp() / x.exp().sum(-1, keepdim=True))
    assert (result.passed, result.score, result.max_score) == (False, 1.5, 2)
    assert result.mistake == "softmax_overflows"
    assert str(result).startswith(
        "✗ softmax: 1.5 of 2 points\n  ✓ values   ✓ any shape   ✗ extreme"
    )


def test_an_unknown_mistake_is_described_and_not_named():
    result = check("softmax", lambda x: right_softmax(x) * 0.9)
    assert result.mistake is None
    assert result.headline == "Your weights do not sum to one along each row."
    assert "at batch 0, row 0, column 0 should be" in result.evidence[0]


def test_a_wrong_shape_is_told_with_named_axes():
    result = check("softmax", lambda x: right_softmax(x).flatten())
    assert "(batch=" in result.evidence[0]


def test_right_values_with_wrong_gradients():
    result = check("softmax", lambda x: right_softmax(x).detach())
    assert [mark.name for mark in result.marks if not mark.passed] == ["gradients"]
    assert "gradients" in result.headline


def test_changing_the_input_is_charged_once():
    def softmax(x):
        x -= x.amax(-1, keepdim=True)
        return right_softmax(x)

    result = check("softmax", softmax)
    assert (result.mistake, result.score) == ("changes_input", 1.5)


def test_the_first_of_two_mistakes_is_named():
    both = source("attention", " / math.sqrt(q.shape[-1])").replace("~mask", "mask")
    answer = notebook(source("softmax"), both)["attention"]
    assert check("attention", answer).mistake == "no_scaling"


def test_an_error_is_shown_at_the_learners_line():
    def softmax(scores):
        return scores @ scores[0, 0, :1]

    text = str(check("softmax", softmax))
    assert "in softmax: return scores @ scores[0, 0, :1]" in text
    assert "RuntimeError" in text and "called with: tensor (" in text
    assert "autograder/" not in text and ".py" not in text


def test_a_stub_is_not_started():
    def softmax(scores):
        raise NotImplementedError()

    assert check("softmax", softmax).status == "not_started"


@pytest.mark.parametrize(
    ("name", "old", "new", "mistake", "words"),
    [
        ("softmax", "return exp", "exp", "missing_return", "returned `None`"),
        ("softmax", "scores: Tensor)", "scores, dim)", "wrong_signature", "`softmax(scores)`"),
        ("FeedForward", "self.up", "self.fc1", "misnamed_submodule", "`fc1`"),
        ("FeedForward", "(d_ff, d_model)", "(d_ff, 1)", "wrong_parameter_shape", "`down.weight`"),
        ("FeedForward", "super().__init__()", "", "missing_super_init", "super().__init__()"),
        ("LayerNorm", "super().__init__()", "", "missing_super_init", "super().__init__()"),
        (
            "MultiHeadAttention",
            "self, d_model: int,",
            "self, size, d_model,",
            "wrong_signature",
            "mask=None",
        ),
    ],
)
def test_plain_slips_get_their_own_message(name, old, new, mistake, words):
    cells = [source("split_heads"), source("merge_heads"), "from typing import Callable"]
    result = check(name, notebook(*cells, source(name, old, new))[name])
    assert result.mistake == mistake
    assert words in str(result)


def test_a_mistyped_id_suggests_the_right_one():
    result = check("Atention", right_softmax)
    assert (result.passed, result.score, result.mistake) == (False, 0, "unknown_exercise")
    assert "Did you mean `attention`?" in str(result)
    assert "in quotes" in str(check(right_softmax, "softmax"))


@pytest.mark.parametrize(
    "answer",
    [
        None,
        3,
        "text",
        object,
        lambda x: "text",
        lambda x: {},
        lambda x: [x, None],
        lambda x: sys.exit(),
    ],
)
@pytest.mark.parametrize("name", ["softmax", "attention", "LayerNorm", "attention_by_hand"])
def test_nonsense_earns_nothing_and_never_raises(name, answer):
    assert check(name, answer).score == 0


def swallowing(x):
    try:
        return course_lib.softmax(x)
    except BaseException:
        return course_lib.softmax(x)


@pytest.mark.parametrize(
    "answer",
    [
        lambda x: course_lib.softmax(x),
        lambda x: x.softmax(-1),
        lambda x: F.log_softmax(x, -1).exp(),
        lambda x: torch.special.softmax(x, -1),
        lambda x: torch.ops.aten._softmax.default(x, -1, False),
        lambda x: x.softmax(-1) if x.ndim == 1 else right_softmax(x),
        functools.partial(torch.softmax, dim=-1),
        nn.Softmax(-1),
        swallowing,
    ],
)
def test_handing_the_job_over_earns_nothing(answer):
    result = check("softmax", answer)
    assert (result.score, result.mistake) == (0, "off_limits")


@pytest.mark.parametrize("base", [nn.LayerNorm, course_lib.LayerNorm])
def test_inheriting_the_answer_earns_nothing(base):
    result = check("LayerNorm", type("LayerNorm", (base,), {}))
    assert (result.score, result.mistake) == (0, "off_limits")


@pytest.mark.parametrize(
    "split",
    [
        "def split_heads(x, n): return x.reshape(len(x), n, x.shape[1], -1)",
        "def split_heads(x, n): raise NotImplementedError()",
    ],
)
def test_one_mistake_is_charged_once(split):
    names = notebook(split, source("merge_heads"), source("MultiHeadAttention"))
    before = dict(names)
    result = check("MultiHeadAttention", names["MultiHeadAttention"])
    assert result.passed
    assert "`split_heads`" in str(result) and "merge_heads" not in str(result)
    assert names == before
    assert mine("MultiHeadAttention") is course_lib.MultiHeadAttention


def test_an_answer_that_makes_up_for_its_own_helper_passes():
    split = "def split_heads(x, n): return x.unflatten(-1, (n, -1))"
    layer = source("MultiHeadAttention", "self.n_heads)\n", "self.n_heads).transpose(1, 2)\n")
    names = notebook(split, source("merge_heads"), layer)
    assert check("MultiHeadAttention", names["MultiHeadAttention"]).passed


def default_double():
    torch.set_default_dtype(torch.float64)
    return torch.enable_grad()


@pytest.mark.parametrize(
    "state",
    [
        torch.no_grad,
        torch.inference_mode,
        default_double,
        lambda: torch.device("meta"),
        lambda: torch.autocast("cpu"),
        lambda: torch.autograd.set_detect_anomaly(True),
        pytest.param(
            lambda: torch.device("cuda"),
            marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU"),
        ),
    ],
)
def test_the_kernels_state_changes_no_verdict(state):
    exercise, seed = CURRICULUM.find("LayerNorm"), random.Random(repr(state)).randrange(10**9)
    answers = [exercise.source, exercise.source_with(exercise.mistakes[0])]
    try:
        with state():
            settings = (
                torch.is_grad_enabled(),
                torch.get_default_dtype(),
                torch.get_default_device(),
            )
            right, wrong = (check("LayerNorm", exercise.define(a), seed=seed) for a in answers)
            assert settings == (
                torch.is_grad_enabled(),
                torch.get_default_dtype(),
                torch.get_default_device(),
            )
    finally:
        torch.set_default_dtype(torch.float32)
    assert right.passed and wrong.mistake == exercise.mistakes[0].id


def test_random_state_is_left_as_it_was():
    def softmax(x):
        random.seed(1), np.random.seed(1), torch.manual_seed(1)
        return x

    def draws():
        return random.random(), np.random.rand(), torch.rand(1).item()

    def reseed():
        random.seed(7), np.random.seed(7), torch.manual_seed(7)

    reseed()
    expected = draws()
    reseed()
    check("softmax", softmax)
    assert draws() == expected


def test_prints_are_bounded_kept_off_stderr_and_stay_text(capsys):
    def softmax(x):
        print("<script>" * 10_000, file=sys.stderr)
        raise ValueError("<img src=x>")

    page = as_html(check("softmax", softmax))
    assert capsys.readouterr().err == ""
    assert "<script>" not in page and "<img" not in page and len(page) < 4000


def test_answers_fitted_to_the_visible_inputs_earn_nothing_under_a_secret(monkeypatch):
    table = {}

    def remembering(q, k, v):
        return table.setdefault(q.sum().item(), F.softmax(q @ k.T / k.shape[1] ** 0.5, 1) @ v)

    check("attention_loops", remembering)

    def recalling(q, k, v):
        return table[q.sum().item()]

    assert check("attention_loops", recalling).passed
    monkeypatch.setenv(SECRET_VARIABLE, "known only to the instructor")
    result = check("attention_loops", recalling)
    assert (result.score, result.mistake, result.evidence) == (0, "fails_other_inputs", ())


def test_the_judge_survives_forged_evidence():
    exercise, rng = CURRICULUM.find("softmax"), random.Random(0)
    honest = probe(exercise, right_softmax, 0)
    assert judge(exercise, honest, 0).passed
    assert judge(exercise, Evidence(), 0).score == 0
    for _ in range(200):

        def forged(array):
            shape = rng.choice([array.shape, (), (-1,), (0,), (2**62, 2**62)])
            size = rng.choice([0, 8, len(array.data), len(array.data) // 8])
            return Array(
                rng.choice(["bool", "int", "float", "text"]), shape, rng.randbytes(size), True
            )

        observations = {
            criterion: Observation({name: forged(array) for name, array in seen.values.items()})
            for criterion, seen in honest.observations.items()
        }
        assert judge(exercise, Evidence(observations), 0).score == 0


BY_HAND = {
    "scores": (2, -2, 4),
    "scaled": torch.tensor([1.0, -1, 2]),
    "Exponentials": [2.72, 0.37, 7.39],
    "weights": [0.26, 0.04, 0.7],
    "output": np.array([-0.14, 0.82]),
}


def test_paper_work_may_be_rounded_at_every_line():
    assert check("attention_by_hand", BY_HAND).passed


def test_a_paper_slip_is_named_and_followed_through():
    weights = torch.tensor([2.0, -2, 4]).softmax(0)
    lines = {"scaled": [2, -2, 4], "Exponentials": [7.389, 0.135, 54.598], "weights": weights}
    output = weights @ torch.tensor([[2.0, 0], [1, 3], [-1, 1]])
    result = check("attention_by_hand", {**BY_HAND, **lines, "output": output})
    assert (result.mistake, result.score) == ("no_scaling", 2)
    assert "first wrong line is `scaled`" in str(result)


def test_an_unknown_paper_slip_gives_the_place_and_not_the_answer():
    text = str(check("attention_by_hand", {"scores": [2, -2, 5]}))
    assert "[✓, ✓, ✗]" in text and "4" not in text


def test_mine_is_the_reference_until_the_answer_passes(capsys):
    check("softmax", lambda x: x)
    assert mine("softmax") is course_lib.softmax
    assert "Using the reference" in capsys.readouterr().out
    check("softmax", right_softmax)
    assert mine("softmax") is right_softmax


def test_progress_says_what_is_next(capsys):
    check("attention_by_hand", BY_HAND)
    progress()
    assert "2.5 of 12.5 points. Next: Exercise 1.2" in capsys.readouterr().out


def test_hints_come_in_steps_and_the_solution_only_when_asked(capsys):
    shown = []
    for _ in range(4):
        hint("masked_softmax")
        shown.append(capsys.readouterr().out)
    assert [text.count("**The ") for text in shown] == [1, 2, 2, 2]
    assert "def " not in shown[-1]
    solution("masked_softmax")
    assert "def masked_softmax" in capsys.readouterr().out


@pytest.mark.parametrize(
    "kind", ["attention_row", "masked_row", "layer_norm", "shapes", "parameters"]
)
def test_drills_check_steps_and_show_a_worked_answer(kind, capsys):
    practice = drill(kind)
    name, line = next(iter(practice.problem.solve().items()))
    assert practice.check(**{name: line}).marks[0].passed
    assert not practice.check(**{name: line + 1}).marks[0].passed
    capsys.readouterr()
    practice.answer()
    assert f"`{name}`" in capsys.readouterr().out
    assert repr(drill(kind, practice.seed)) == repr(practice)
