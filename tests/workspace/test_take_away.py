"""A learner's answers, as one file that runs without the course."""

import random
import runpy
import subprocess
import sys
from importlib.metadata import packages_distributions

import nbformat
import platformdirs
import pytest
import torch

from autograder.authoring.proof import verdict
from autograder.checking import hints
from autograder.class_answers import ClassAnswers
from autograder.cli import main
from autograder.exercises import CURRICULUM
from autograder.grading.run import pool
from autograder.grading.sample_class import write_notebook
from autograder.notebook import check_id
from autograder.source.parsing import parse_code
from autograder.source.record import Record
from autograder.source.renaming import with_globals_renamed
from autograder.spec.exercise import CodeExercise
from course_lib import portable
from course_lib.tokens import split_chunks
from tests.answers import right_answers
from tests.kernel.learner import Learner, kernel

FIRST, HEADS, LAST = "01_attention_by_hand", "02_multi_head_attention", "16_on_your_own"
CODE = [each for each in CURRICULUM.exercises() if isinstance(each, CodeExercise)]
ALONE = """
import sys
sys.modules.update(dict.fromkeys(sys.argv[1:]))
import torch, my_transformer as own
ids = torch.arange(6).view(2, 3)
assert own.BlankPageGPT(9, 4, 8, 2, 1)(ids).shape == (2, 3, 9)
assert not own.sees_the_future(own.BlankPageGPT(9, 4, 8, 2, 1), 9, 4)
assert own.EncoderBlock(8, 2, 16)(torch.ones(2, 3, 8)).shape == (2, 3, 8)
merges = own.train_bpe("the théâtre then", 3)
assert own.decode_ids(own.encode_chunk(" théâtre", merges), merges) == " théâtre"
"""


@pytest.fixture
def take(tmp_path, monkeypatch, capsys):
    """Runs the command, and returns what it said and the file's text."""
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda name: tmp_path / ".cache")
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        assert main(["take-away", *arguments]) == status
        file = tmp_path / "my_transformer.py"
        return "".join(capsys.readouterr()), file.exists() and file.read_text(encoding="utf-8")

    return run


def save_checked(folder, lesson, answers, scores=None, **fields):
    """A notebook with these answers, each with the record that its check would have left."""
    path = folder / f"{lesson}.ipynb"
    write_notebook(path, lesson, answers)
    notebook = nbformat.read(path, 4)
    for name, source in answers.items():
        statements = tuple((each.line, each.text) for each in parse_code(source))
        record = Record(name, fields.get(name, name), statements, (scores or {}).get(name, 1), 1)
        cell = next(cell for cell in notebook.cells if cell.id == check_id(name))
        cell.outputs = [
            {"output_type": "display_data", "data": {}, "metadata": record.as_metadata()}
        ]
    nbformat.write(nbformat.from_dict(notebook), path)


def names_of(folder):
    return runpy.run_path(str(folder / "my_transformer.py"))


@pytest.mark.parametrize("seed", [None, 0])
def test_the_whole_course_passes_its_checks_from_the_file(take, tmp_path, monkeypatch, seed):
    """With every model answer, and with a mixture of other right answers and gaps."""
    monkeypatch.setattr(pool.LocalRunner, "submit", lambda *_: pytest.fail("it ran a notebook"))
    rng = random.Random(seed)
    chosen = {each: each.source for each in CODE}
    if seed is not None:
        chosen = {
            each: rng.choice(right_answers(each)) for each in rng.sample(CODE, len(CODE) // 2)
        }
    for lesson in CURRICULUM.lessons():
        answers = {each.id: chosen[each] for each in lesson.exercises if each in chosen}
        save_checked(tmp_path, lesson.stem, answers)
    said, text = take()
    assert f"It holds {len(chosen)} of your answers" in said
    assert text.count(": yours\n") == len(chosen) and "course_lib" not in text
    assert ("THE REFERENCE" in text) == (seed is not None)
    names = names_of(tmp_path)
    assert [each.id for each in chosen if not verdict(each, names[each.id]).passed] == []
    if seed is None:
        assert "It needs only torch." in said
        torchs_own = {"torch", "torchgen", "functorch", "typing_extensions", "sympy", "mpmath"}
        hidden = {*packages_distributions(), "autograder", "course_lib"} - torchs_own
        hidden = {name for name in hidden if name.isidentifier()} - sys.stdlib_module_names
        hidden = {name for name in hidden if not name.startswith("_")}
        subprocess.run([sys.executable, "-c", ALONE, *hidden], check=True)


def test_a_reference_stands_in_only_where_one_is_needed_and_says_so(take, tmp_path):
    wrong = "def split_heads(x, n_heads):\n    return x"
    answers = {
        "split_heads": wrong,
        "MultiHeadAttention": CURRICULUM.find("MultiHeadAttention").source,
    }
    save_checked(tmp_path, HEADS, answers, scores={"split_heads": 0})
    said, text = take()
    assert "Left out, since they do not pass as saved: split_heads." in said
    assert wrong not in text and "LayerNorm" not in text
    for name in ("attention", "split_heads", "merge_heads"):
        assert f"THE REFERENCE, standing in for yours\ndef {name}(" in text
    assert ": yours\nclass MultiHeadAttention(" in text


@pytest.mark.parametrize("released", [(), (FIRST,)])
def test_a_withheld_reference_is_imported_and_never_copied(take, tmp_path, monkeypatch, released):
    monkeypatch.setattr(hints, "installed_answers", lambda: ClassAnswers(True, released))
    heads, norm = CURRICULUM.find("MultiHeadAttention"), CURRICULUM.find("LayerNorm")
    own = "def merge_heads(x):\n    return x.transpose(1, 2).flatten(2)"
    asks = f"from {norm.reference.__module__} import LayerNorm\n\n{own}.float() if LayerNorm else x"
    save_checked(tmp_path, HEADS, {heads.id: heads.source, "merge_heads": asks})
    said, text = take()
    copied = {e.id for e in CODE if f"def {e.id}(" in text or f"class {e.id}(" in text}
    first = {each.id for each in CURRICULUM.lesson(FIRST).exercises} if released else set()
    assert copied - first == {heads.id, "merge_heads"}
    assert ("attention" in copied) == bool(released)
    assert "has not released" in said and "split_heads" in said and "only torch" not in said
    assert verdict(heads, names_of(tmp_path)[heads.id]).passed


def test_helpers_of_one_name_keep_their_own_meanings(take, tmp_path):
    helper = "SHIFT = {}\n\ndef shifted(x):\n    return x + SHIFT  # mine\n\n"
    first = {
        "softmax": helper.format(1) + "def softmax(scores):\n    return shifted(scores)",
        "attention": "from torch import softmax as sqrt\n"
        "def second_try(x, shifted=0):\n    return sqrt(x, 0) + shifted + softmax(x)",
    }
    save_checked(tmp_path, FIRST, first, attention="second_try")
    later = {
        "sees_the_future": helper.format(5) + "def softmax(x):\n    return -shifted(x)\n\n"
        "from math import sqrt\ndef sees_the_future(x):\n    return softmax(sqrt(x))",
        "mixes_the_batch": "import course_lib as lib\nimport absent_package\n"
        "def mixes_the_batch(n):\n    return lib.causal_mask(n) if n else absent_package.f()",
    }
    save_checked(tmp_path, LAST, later)
    said, text = take()
    own = names_of(tmp_path)
    assert own["softmax"](1) == 2 and own["sees_the_future"](4) == -7
    assert own["attention"](torch.zeros(2)).tolist() == [1.5, 1.5]
    assert own["mixes_the_batch"](2).sum() == 3
    assert text.count("# mine") == 2 and "course_lib" not in text
    assert "the answers that use absent_package need that too" in said


def test_an_edited_file_is_kept_and_bad_input_is_explained(take, tmp_path):
    assert "No saved notebook here" in take(status=2)[0]
    assert "is not a folder" in take("elsewhere", status=2)[0]
    save_checked(tmp_path, FIRST, {"softmax": CURRICULUM.find("softmax").source})
    assert "Name a Python file" in take("--out", f"{FIRST}.ipynb", status=2)[0]
    (tmp_path / f"{HEADS}.ipynb").write_text('{"cel', encoding="utf-8")
    said, text = take()
    assert f"{HEADS}.ipynb could not be read" in said and take() == (said, text)
    (tmp_path / "my_transformer.py").write_text(text + "# an idea\n", encoding="utf-8")
    assert take()[1] == text
    (kept,) = tmp_path.glob("previous/*")
    assert kept.read_text(encoding="utf-8").endswith("# an idea\n")


def test_from_a_kernel_with_a_wrong_helper_and_a_notebook_that_has_no_checks(tmp_path, monkeypatch):
    for name in ("XDG_STATE_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name))
    unchecked = {"softmax": "def softmax(scores):\n    return scores"}
    unchecked["attention_loops"] = CURRICULUM.find("attention_loops").source
    write_notebook(tmp_path / "first try.ipynb", FIRST, unchecked)
    with kernel(tmp_path) as client:
        learner = Learner(client, HEADS).begin()
        learner.add("def attention(q, k, v, mask=None):\n    return v, v  # my slip", None)
        for name in ("split_heads", "merge_heads", "MultiHeadAttention"):
            learner.type(name, CURRICULUM.find(name).source)
            learner.check(name)
        nbformat.write(learner.notebook, tmp_path / f"{HEADS}.ipynb")
        cell = learner.add("from autograder import take_away\ntake_away()", None)
    said = str(cell.outputs)
    assert "It holds 4 of your answers" in said and "as saved: softmax." in said
    assert "my slip" not in (tmp_path / "my_transformer.py").read_text(encoding="utf-8")
    own = names_of(tmp_path)
    for name in ("attention_loops", "MultiHeadAttention"):
        assert verdict(CURRICULUM.find(name), own[name]).passed


@pytest.mark.parametrize(
    "template",
    [
        "def NEW(b=NEW):\n    return f'é{NEW}', b.a, b(a=1), 'a'  # a",
        "def f(a=NEW):\n    return a, lambda: a",
        "def f():\n    a = 1\n    return [a for _ in a]",
        "def f():\n    global NEW\n    NEW = [a for a in b]",
        "@NEW\nclass C(NEW):\n    a = 1\n    b = a\n    def f(self):\n        return NEW",
        "try:\n    from m import b as NEW\nexcept ImportError:\n    NEW = None",
    ],
)
def test_only_global_names_are_renamed(template):
    assert with_globals_renamed(template.replace("NEW", "a"), {"a": "NEW"}) == template


def test_chunks_are_the_same_without_the_regex_package():
    rng = random.Random(0)
    signs = [*"ast'dm  \n\t\x1c\x85\xa0\u3000é日Ж7٣²½Ⅷ_!😀\u0301\ud800", "'re", "'ll"]
    for _ in range(2000):
        text = "".join(rng.choices(signs, k=rng.randrange(12)))
        assert portable.split_chunks(text) == split_chunks(text)
