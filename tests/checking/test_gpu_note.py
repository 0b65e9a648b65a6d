"""The note that a right answer gets if it would crash on a GPU."""

import ast
import re

import pytest

from autograder import check, mine
from autograder.authoring.mutants import mutants
from autograder.checking import session
from autograder.checking.gpu_run import gpu_note
from autograder.exercises import CURRICULUM
from autograder.spec.exercise import CodeExercise
from tests.answers import equivalent_mutants, right_answers

CODE = [each for each in CURRICULUM.exercises() if isinstance(each, CodeExercise)]
# The right answers, by number, that use float64 or make a tensor with no device.
NOTED = {
    "counts_to_chances": {2},
    "chances_along_words": {0},
    "likeness_of_rows": {2},
    "softmax": {2},
    "attention_loops": {0, 1},
    "is_equivariant": {2},
    "sequence_loss": {2},
    "greedy_decode": {1},
    "label_smoothed_loss": {1},
    "orthogonalize": {1},
    "positions_and_mask": {1},
    "RMSNorm": {2},
    "rotate": {1},
    "LoRALinear": {0, 1, 2},
    "merge_lora": {2},
}
ONLY_INDEX = {"best_beam", "induction_scores"}  # with their one new tensor, as a CPU one may


@pytest.fixture(autouse=True)
def fresh_kernel(monkeypatch):
    monkeypatch.setattr(session, "_latest", {})


def notes(name, source):
    result = check(name, CURRICULUM.find(name).define(source))
    assert result.passed, result
    return " ".join(result.advice)


@pytest.mark.parametrize("exercise", CODE, ids=lambda each: each.id)
def test_right_answers_get_a_note_only_if_they_earn_it(exercise):
    assert gpu_note(exercise, exercise.define(exercise.source)) is None
    answers = map(exercise.define, right_answers(exercise))
    noted = {number for number, answer in enumerate(answers) if gpu_note(exercise, answer)}
    assert noted == NOTED.get(exercise.id, set())


def test_every_mutant_that_drops_a_device_gets_the_note():
    tried = 0
    for exercise in CODE:
        if exercise.placement == "cpu" or exercise.id in ONLY_INDEX:
            continue
        source, passing = exercise.editable_source, equivalent_mutants(exercise)
        for mutant in mutants(source) if ".device" in source else ():
            if mutant.label in passing and mutant.source.count(".device") < source.count(".device"):
                assert gpu_note(exercise, exercise.define(mutant.source)), mutant.label
                tried += 1
    assert tried >= 10


SOFTMAX = """
ZERO = torch.zeros(1)
def softmax(x):
    x = x + ({})
    powers = (x - x.amax(-1, keepdim=True)).exp()
    return (powers / powers.sum(-1, keepdim=True)).float()
"""


@pytest.mark.parametrize(
    ("made", "words"),
    [
        ("torch.zeros(x.shape).to(x.dtype)", "Pass `device=`"),
        ("torch.ones(x.shape).tril() * 0 if x.ndim > 1 else 0", "Pass `device=`"),
        ("torch.stack([x.new_zeros(1), torch.zeros(1)]).sum()", "Pass `device=`"),
        ("torch.LongTensor([0])", "Use `torch.tensor`"),
        ("torch.zeros_like(x).cpu()", "Leave it on the device"),
        ("ZERO", "stays on the CPU"),
        ("0 * x.detach().numpy().ndim", "NumPy"),
        ("torch.zeros_like(x).double()", "float64"),
        ("0 * torch.rand(1, device=x.device, generator=torch.Generator())", "generator"),
        ("torch.zeros(x.shape).cuda()", "by name"),
        ("torch.zeros(x.shape, device='cuda')", "by name"),
        ("torch.zeros(x.shape).to('mps')", "by name"),
    ],
)
def test_the_note_names_the_line_and_the_cause(made, words):
    note = notes("softmax", SOFTMAX.format(made))
    assert f"line 4, in softmax: x = x + ({made})" in note and words in note


@pytest.mark.parametrize(
    "made",
    [
        "torch.zeros(x.shape, device=x.device)",
        "torch.zeros(x.shape, device=x.device.type)",
        "torch.zeros(x.shape).to(device=x.device)",
        "ZERO.type_as(x)",
        "torch.tensor(0.0)",
        "torch.zeros_like(x)[torch.arange(len(x))]",
        "0 * x.argmax().item() * len(x.tolist()) if (x > 0).any() else 0",
        "0 * x.detach().cpu().double().numpy().ndim",
        "0 if x.device.type == 'mps' else torch.zeros_like(x).double()",
        "0 * torch.rand(1, device=x.device, generator=torch.Generator(x.device))",
    ],
)
def test_what_a_gpu_allows_gets_no_note(made):
    assert notes("softmax", SOFTMAX.format(made)) == ""


@pytest.mark.parametrize("start", ["torch.zeros(1)", "torch.tensor(0.0)"])
def test_a_total_that_starts_on_the_cpu(start):
    source = f"""
def clip_gradients(parameters, max_norm):
    gradients = [p.grad for p in parameters if p.grad is not None]
    total = {start}
    for gradient in gradients:
        total += gradient.square().sum()
    norm = total.sqrt().item()
    for gradient in gradients if norm > max_norm else []:
        gradient *= max_norm / norm
    return norm
"""
    assert f"line 4, in clip_gradients: total = {start}" in notes("clip_gradients", source)


def test_a_tensor_that_a_module_does_not_register():
    source = """
class RMSNorm(nn.Module):
    def __init__(self, d_model, eps=1e-5):
        super().__init__()
        self.weight = nn.Parameter(torch.ones(d_model))
        self.eps = torch.full((1,), eps)

    def forward(self, x):
        return self.weight * x / (x.square().mean(-1, keepdim=True) + self.eps).sqrt()
"""
    note = notes("RMSNorm", source)
    assert "line 6, in __init__" in note and "register_buffer" in note
    kept = source.replace("self.eps = torch", "self.register_buffer('eps', torch")
    assert notes("RMSNorm", kept.replace("), eps)", "), eps))")) == ""


def test_a_result_that_is_left_on_the_cpu():
    source = """
def shift_right(target, start_id):
    return torch.LongTensor([[start_id, *row[:-1]] for row in target.tolist()])
"""
    assert "line 3, in shift_right" in notes("shift_right", source)


def test_a_mask_that_is_only_partly_on_its_device():
    source = """
def causal_mask(length, device=None):
    return torch.arange(length, device=device)[:, None] >= torch.arange(length)
"""
    assert "line 3, in causal_mask" in notes("causal_mask", source)


def test_an_answer_that_works_in_threads():
    source = """
from concurrent.futures import ThreadPoolExecutor
def shift_right(target, start_id):
    def shift(row):
        return torch.cat([torch.tensor([start_id], device=row.device), row[:-1]])
    with ThreadPoolExecutor(2) as pool:
        return torch.stack(list(pool.map(shift, target)))
"""
    assert notes("shift_right", source) == ""
    assert "line 5, in shift" in notes("shift_right", source.replace(", device=row.device", ""))


def handed_over(name, source):
    answer = CURRICULUM.find(name).define(source)
    assert check(name, answer).passed
    return mine(name) is answer


def test_on_a_gpu_mine_holds_back_an_answer_with_the_note(pretend_gpu, capsys):
    assert handed_over("softmax", SOFTMAX.format("0"))
    assert not handed_over("softmax", SOFTMAX.format("torch.zeros(1)"))
    assert mine("softmax") is CURRICULUM.find("softmax").reference
    assert "Using the reference `softmax` until yours passes its check with no note about GPUs" in (
        capsys.readouterr().out
    )


def test_on_a_gpu_mine_holds_back_whatever_uses_a_noted_helper(pretend_gpu, capsys):
    # Attention's scores have two axes or more, so its own check never reaches this slip.
    rare = SOFTMAX.format("torch.zeros(1) if x.ndim == 1 else 0")
    for helper in (rare, SOFTMAX.format("torch.zeros(1)")):
        attention = CURRICULUM.find("attention").define(
            helper + CURRICULUM.find("attention").source
        )
        assert check("softmax", attention.__globals__["softmax"]).advice
        assert check("attention", attention).passed and mine("attention") is not attention
        assert "until your `softmax` passes its check with no note" in capsys.readouterr().out


def test_on_the_cpu_mine_holds_back_only_an_answer_that_names_a_gpu(monkeypatch):
    monkeypatch.setenv("TRANSFORMER_COURSE_DEVICE", "cpu")
    assert handed_over("softmax", SOFTMAX.format("torch.zeros(1)"))
    assert not handed_over("softmax", SOFTMAX.format("torch.zeros(1).cuda()"))


@pytest.mark.parametrize("stem", CURRICULUM.stems)
def test_a_lesson_reaches_its_own_answers_only_through_mine(stem):
    text = (CURRICULUM.solutions / f"{stem}.md").read_text(encoding="utf-8")
    cells = "\n".join(re.findall(r"^```python.*?\n(.*?)^```", text, re.S | re.M))
    names = {node.id for node in ast.walk(ast.parse(cells)) if isinstance(node, ast.Name)}
    assert "mine" in names
    assert not names & {each.id for each in CURRICULUM.lesson(stem).exercises if each in CODE}
