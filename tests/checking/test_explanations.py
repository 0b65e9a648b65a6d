"""Reports on mistakes that nobody listed. benchmarks/explanations.py measures many more."""

import linecache
import sys
import tracemalloc

import pytest
import torch

from autograder import check, example
from autograder.checking.explaining.limits import Exceeded
from autograder.checking.explaining.program import read_program, read_reference
from autograder.checking.report import as_html
from autograder.checking.seeds import SECRET_VARIABLE
from autograder.exercises import CURRICULUM
from benchmarks.explanations import MARK, measure
from tests.answers.unlisted import WRONG
from tests.answers.unlisted_blind import WRONG as BLIND
from tests.kernel.learner import kernel


def answer(name, source):
    return CURRICULUM.find(name).define(source.strip() + "\n")


def edited(name, *pairs):
    source = CURRICULUM.find(name).source
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in source
        source = source.replace(old, new)
    return answer(name, source)


def marked(name, piece):
    """The model-written answer that holds this piece, and its line at fault."""
    (text,) = (each for each in WRONG[name] if piece in each)
    line = next(n for n, each in enumerate(text.splitlines(), 1) if each.endswith(MARK))
    return answer(name, text.replace(f"  {MARK}", "")), line


@pytest.mark.parametrize(
    ("name", "piece"),
    [
        ("attention_loops", "total = torch.zeros"),
        ("attention_loops", "out.append(w @ v)"),
        ("attention", "d**1/2"),
        ("LayerNorm", "x - mu /"),
        ("MultiHeadAttention", "x @ self.q_proj.weight"),
        ("MultiHeadAttention", "for i in range(self.h)"),
        ("EncoderBlock", "step(x, self.drop"),
        ("DecoderBlock", "return a +"),
        ("sinusoidal_positions", "** 2 * i"),
    ],
)
def test_the_line_at_fault_is_told_with_a_small_input(name, piece):
    wrong, line = marked(name, piece)
    result = check(name, wrong)
    assert result.line == line and f"line {line}," in str(result)
    assert "expected" in "\n".join(result.example)
    assert "never reaches" not in str(result)


def test_the_change_itself_is_not_given():
    text = str(check("LayerNorm", marked("LayerNorm", "x - mu /")[0]))
    assert "One small change would make the whole check pass" in text
    assert "(x - mu)" not in text


def test_the_example_is_round_and_can_be_tried():
    wrong, _ = marked("attention", "d**1/2")
    result = check("attention", wrong)
    inputs = example("attention")
    assert sum(each.numel() for each in inputs) <= 12
    assert all(torch.equal(each, each.round()) for each in inputs)
    for label, function in (("expected", CURRICULUM.find("attention").reference), ("yours", wrong)):
        shown = next(line for line in result.example if line.startswith(label))
        assert f"{function(*inputs)[0].flatten()[0].item():.3g}" in shown


def test_a_modules_example_comes_with_its_weights():
    wrong, _ = marked("MultiHeadAttention", "x @ self.q_proj.weight")
    check("MultiHeadAttention", wrong)
    theirs, *inputs = example("MultiHeadAttention", wrong)
    ours, *_ = example("MultiHeadAttention", CURRICULUM.find("MultiHeadAttention").reference)
    assert isinstance(theirs, wrong) and not torch.allclose(theirs(*inputs), ours(*inputs))
    with pytest.raises(ValueError, match="Pass your class too"):
        example("MultiHeadAttention")
    with pytest.raises(ValueError, match="showed no input"):
        example("nothing")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("self.v_proj(source)", "source.tanh()", "`v_proj` is never called"),
        ("self.q_proj(x)", "self.q_proj(self.q_proj(x))", "`q_proj` twice, the model answer once"),
        ("self.k_proj(source)", "self.k_proj(source.tanh())", "`k_proj` is the first part"),
    ],
)
def test_the_first_stage_that_differs(old, new, words):
    assert words in str(check("MultiHeadAttention", edited("MultiHeadAttention", old, new)))


def test_the_last_value_that_matches_and_the_first_that_does_not():
    source = """
def attention(q, k, v, mask=None):
    s = q @ k.mT / math.sqrt(q.shape[-1])
    w = (s.tanh() + 2) ** 3
    w = w / w.sum(-1, keepdim=True).sin().abs().cosh()
    return w @ v * 7, w
"""
    result = check("attention", answer("attention", source))
    assert "still one of the model answer's on line 2" in result.location[0]
    assert "never has the numbers that you have on line 3" in result.location[1]


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [
        ("MultiHeadAttention", "one_wide_head", "no_output_projection"),
        ("MultiHeadAttention", "no_output_projection", "mask_has_no_effect"),
        ("LayerNorm", None, None),
    ],
)
def test_two_known_slips_are_told_one_at_a_time(name, first, second):
    exercise = CURRICULUM.find(name)
    by_id = {mistake.id: mistake for mistake in exercise.mistakes}
    by_headline = {mistake.headline: mistake for mistake in exercise.mistakes}
    slips = (
        [by_id[first], by_id[second]]
        if first
        else [
            by_headline["You add the squares but do not average them."],
            by_headline["Your `bias` has no effect on the output."],
        ]
    )
    result = check(name, exercise.define(exercise.source_with(*slips)))
    assert {result.mistake, result.second_mistake} == {slip.id for slip in slips}
    assert sum(slip.headline in str(result) for slip in slips) == 1


def test_one_line_that_holds_two_slips():
    result = check("draw", marked("draw", "running < uniform")[0])
    assert "equals a running total" in result.headline and result.second_mistake


def test_a_slip_that_agrees_on_one_criterion_alone_is_not_asserted():
    result = check("attention", edited("attention", "q.shape[-1]", "q.shape[-2]"))
    assert result.headline != "You scale by the number of keys."
    assert result.line


def test_a_headline_blames_only_a_call_that_is_there():
    wrong = answer("gelu", "def gelu(x):\n    return x * (1 + math.tanh(x)) / 2")
    text = str(check("gelu", wrong))
    assert "math.erf" not in text and "used as one plain number" in text


def unseen(name, index):
    return check(name, answer(name, BLIND[name][index]))


@pytest.mark.parametrize(
    ("name", "index", "line", "words"),
    [
        ("draw", 0, 9, "One more line would make the whole check pass. Put it just below"),
        ("attention_loops", 1, 3, "Moving or re-indenting one line"),
        ("error_rates", 0, 6, "put the first wrong value right"),
        ("split_qkv", 0, 5, "computed again"),
        ("LayerNorm", 0, 11, "One small change"),
    ],
)
def test_each_kind_of_lead_has_its_own_words(name, index, line, words):
    result = unseen(name, index)
    assert result.line == line and words in result.location[-1]


def test_one_of_two_slips_is_not_told_as_if_all_else_were_right():
    result = unseen("causal_mask", 1)
    assert result.second_mistake and "right pattern" not in str(result)


def test_headline_line_and_example_are_about_the_same_slip():
    assert "blocked key" not in str(unseen("attention", 2))
    assert "layer(x, memory)" in unseen("MultiHeadAttention", 2).example  # as in the error


def test_tuples_and_dictionaries_make_small_examples():
    unseen("adamw_update", 0)
    _, _, (m, _), _, _, betas, _ = example("adamw_update")
    assert m.numel() <= 4 and all(round(beta, 2) == beta for beta in betas)
    assert "expected  (" in str(unseen("merge_pair", 0)) and len(example("merge_pair")[1]) == 2
    wrong = answer("count_pairs", "def count_pairs(c):\n    return {k[:2]: 7 for k in c}")
    assert check("count_pairs", wrong).example[0].startswith("chunks = {(")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("slip", ["period + 2", "period // 2", "period + 1 - (period > 2)"])
def test_a_size_that_is_twice_a_number_stays_so(slip, seed):
    wrong = edited("induction_scores", "period + 1", slip)
    assert check("induction_scores", wrong, seed=seed).example
    weights, period = example("induction_scores")
    assert weights.shape[-2:] == (2 * period, 2 * period) and weights.numel() <= 36


def test_nan_breaks_no_property():
    wrong = edited("LayerNorm", "variance + self.eps", "-variance")
    assert "NaN" in check("LayerNorm", wrong).headline


def test_numpy_is_not_sent_to_detach():
    source = "import numpy as np\ndef softmax(x):\n    return np.exp(x) / np.exp(x).sum(-1)"
    text = str(check("softmax", answer("softmax", source)))
    assert "detach" not in text and "Gradients cannot pass through NumPy" in text


@pytest.mark.parametrize(
    ("name", "old", "new", "words"),
    [
        ("attention_loops", "torch.stack([query", "torch.tensor([query", "gradient"),
        ("masked_softmax", " & has_key, -math.inf))", ", -math.inf)).nan_to_num()", "makes a NaN"),
    ],
)
def test_notes_that_cost_no_points(name, old, new, words):
    result = check(name, edited(name, old, new))
    assert result.passed and words in result.advice[0]
    assert check(name, edited(name)).advice == ()


def test_the_kernel_is_left_as_the_check_alone_leaves_it(monkeypatch):
    source = """
calls, table = [], torch.zeros(3)
def softmax(x):
    global last
    last = len(calls)
    calls.append(1)
    table.add_(1)
    e = (x - x.amax(-1, keepdim=True)).exp()
    return e / e.mean(-1, keepdim=True)
"""
    explained, graded = answer("softmax", source), answer("softmax", source)
    state = torch.get_rng_state()
    assert check("softmax", explained).line == 8
    assert torch.equal(state, torch.get_rng_state())
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    assert check("softmax", graded).line is None
    for name in ("calls", "last", "table"):
        assert str(explained.__globals__[name]) == str(graded.__globals__[name])


def test_code_that_touches_files_is_not_run_again(tmp_path, monkeypatch):
    source = f"""
def softmax(x):
    with open({str(tmp_path / "log")!r}, "a") as log:
        log.write("x")
    return x * 3
"""
    check("softmax", answer("softmax", source))
    once = (tmp_path / "log").read_text()
    monkeypatch.setenv(SECRET_VARIABLE, "no explanations under a secret")
    check("softmax", answer("softmax", source))
    assert (tmp_path / "log").read_text() == once * 2


@pytest.mark.parametrize(
    "body",
    [
        "while True:\n        pass",
        "while True:\n        try:\n            [y for y in iter(int, 1)]\n        except: pass",
        "return sum(range(10**6 * 10**6))",
        "return 10 ** 10 ** 10",
        "return [0] * 10**9",
        "s = 'a'\n    for _ in 'a' * 60:\n        s += s",
        "return torch.ones(40000, 40000)",
        "return np.ones((40000, 40000))",
        "return x.repeat(40000, 40000)",
        "return torch.ones(40000, 1) * torch.ones(1, 40000)",
        "for _ in 'a' * 60:\n        x = torch.cat([x, x])",
    ],
)
def test_an_edit_that_runs_away_is_stopped(body):
    runaway = answer("softmax", f"import numpy as np\ndef softmax(x):\n    {body}")
    program = read_program(runaway, {}, read_reference(CURRICULUM.find("softmax").reference))
    program.meter.allow(25_000)
    tracemalloc.start()
    try:
        with pytest.raises(Exceeded), program.meter:
            program.build()(torch.ones(3))
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


def test_an_answer_with_no_source_still_gets_its_report():
    wrong, _ = marked("gelu", "0.5 * 1")
    del linecache.cache[wrong.__code__.co_filename]
    result = check("gelu", wrong)
    assert result.headline and result.line is None


def test_quoted_code_stays_text():
    wrong = answer("gelu", "def gelu(x):\n    return x * len('`<img src=x>`')")
    assert "<img" not in as_html(check("gelu", wrong))


def test_lines_are_numbered_as_in_the_cell(tmp_path):
    text = next(each for each in WRONG["LayerNorm"] if "x - mu /" in each)
    cells = ["import torch\nfrom torch import nn\nfrom autograder import check"]
    for opening in ("\n\n", "%%time\n", "%%time\n\n\n", "%%capture\n"):
        line = 10 + opening.count("\n")
        cells += [opening + text, f"assert check('LayerNorm', LayerNorm).line == {line}"]
    with kernel(tmp_path) as client:
        replies = [client.execute_interactive(c, output_hook=id, timeout=300) for c in cells]
    assert [reply["content"]["status"] for reply in replies] == ["ok"] * len(cells)


@pytest.mark.skipif(sys.platform == "win32", reason="needs interval timers")
@pytest.mark.parametrize(("kind", "share"), [("pairs", 0.9), ("mutants", 0.75), ("fresh", 0.9)])
def test_a_seeded_sample(kind, share):
    counts, _, _ = measure(kind, ["01", "02", "03", "04"], each=1, seed=0)
    assert counts["false"] == 0
    assert counts["named"] + counts["located"] >= share * counts["answers"]
    assert counts["answers"] >= 10
