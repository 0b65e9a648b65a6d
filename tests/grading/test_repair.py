"""Whatever happens to a notebook, right work keeps its score and nothing else is run."""

import copy
import json
import random
import traceback

import nbformat
import pytest
from nbgrader.nbgraderformat import MetadataValidator

from autograder import check
from autograder.repair import UnreadableNotebook, read_work, rebuild
from tests.grading.notebooks import (
    LESSON,
    MASTERS,
    QUESTION,
    RIGHT,
    WHY,
    as_colab_saves,
    cell_of,
    insert,
    place,
    solved,
    stripped,
    typed,
    untouched,
)

SOFTMAX = RIGHT["softmax"]
STUB = cell_of(untouched(), "softmax")["source"]
WRONG = "def softmax(scores):\n    return scores"
NEVER = "raise SystemExit('this must not run')"
PAPER = "attention_by_hand"


def run(work, exercise):
    """The answer as it stands once its own snippets have run."""
    namespace = {}
    last = max(i for i, snippet in enumerate(work.program) if snippet.exercise == exercise)
    for snippet in work.program[: last + 1]:
        exec(compile(snippet.source, snippet.label, "exec"), namespace)
    return namespace[exercise]


def passes(notebook, exercise="softmax"):
    return check(exercise, run(read_work(notebook, MASTERS), exercise)).passed


def around(stub_or_answer, offset, *cells):
    return insert(solved(softmax=stub_or_answer), "softmax", offset, *cells)


def retyped(kind, source=SOFTMAX):
    notebook = solved()
    cell_of(notebook, "softmax").update(cell_type=kind, source=source)
    return notebook


def without(*wanted):
    notebook = solved()
    for each in wanted:
        del notebook["cells"][place(notebook, each)]
    return notebook


def edited(notebook, wanted, source, offset=0):
    notebook["cells"][place(notebook, wanted) + offset]["source"] = source
    return notebook


def reversed_cells(notebook):
    notebook["cells"].reverse()
    return notebook


DAMAGED = {
    "pasted twice": around(SOFTMAX, 1, cell_of(solved(), "softmax")),
    "stub pasted after": around(SOFTMAX, 1, cell_of(untouched(), "softmax")),
    "stub lower in the cell": solved(softmax=f"{SOFTMAX}\n\n{STUB}"),
    "under the stub": around(STUB, 1, typed(SOFTMAX)),
    "under the stub in its cell": solved(softmax=f"{STUB}\n\n{SOFTMAX}"),
    "under the raise": solved(softmax=STUB + SOFTMAX.rpartition('"""')[2]),
    "below the check": around(STUB, 2, typed(SOFTMAX)),
    "second try": around(WRONG, 1, typed(SOFTMAX)),
    "experiment further down": around(SOFTMAX, 2, typed(WRONG)),
    "second try with its own check": around(
        WRONG, 2, typed(f'{SOFTMAX}\ncheck("softmax", softmax)')
    ),
    "broken second try": around(SOFTMAX, 1, typed("def softmax(x)\n    return x")),
    "a variable takes its name": around(SOFTMAX, 1, typed("softmax = torch.ones(3)")),
    "retyped": insert(without("softmax"), "check-softmax", 0, typed(SOFTMAX)),
    "markdown": retyped("markdown"),
    "fenced": retyped("markdown", f"My answer:\n```python\n{SOFTMAX}\n```\nIt's done."),
    "raw": retyped("raw"),
    "in a test cell": edited(solved(softmax=STUB), "check-softmax", f"{SOFTMAX}\n{NEVER}"),
    "in a demonstration": edited(solved(softmax=STUB), "softmax", f"{NEVER}\n{SOFTMAX}", 3),
    "under another name": edited(
        solved(softmax=SOFTMAX.replace("def softmax", "def soft")),
        "check-softmax",
        'check("softmax", soft)',
    ),
    "no set-up": without("setup-1-1"),
    "set-up edited": edited(solved(), "setup-1-1", f"{NEVER}\nmath = torch = None"),
    "no tests": without("check-softmax", "check-attention"),
    "no metadata": stripped(solved()),
}


@pytest.mark.parametrize("damage", DAMAGED)
def test_damage_is_repaired_and_reported(damage):
    work = read_work(DAMAGED[damage], MASTERS)
    assert check("softmax", run(work, "softmax")).passed
    assert work.started == tuple(RIGHT)
    assert work.written == {QUESTION: WHY}
    assert work.repairs


@pytest.mark.parametrize("lesson", MASTERS)
def test_every_lesson_is_recognised_and_needs_no_repair(lesson):
    work = read_work(solved(lesson), MASTERS)
    assert (work.lesson, work.repairs) == (lesson, ())
    assert work.started == tuple(MASTERS[lesson].exercises)
    assert work.written == dict.fromkeys(MASTERS[lesson].questions, WHY)
    for save in (stripped, as_colab_saves):
        again = read_work(save(solved(lesson)), MASTERS)
        assert (again.lesson, again.program, again.written) == (lesson, work.program, work.written)
        blank = read_work(save(untouched(lesson)), MASTERS)
        assert (blank.lesson, blank.started, blank.written) == (lesson, (), {})
    # A model answer that leant on a demonstration would make grading run it.
    labels = {f"cell {place(solved(lesson), each) + 1}" for each in work.answers}
    assert {snippet.label for snippet in work.program if snippet.exercise} == labels


def test_content_outweighs_a_wrong_label():
    notebook = solved()
    notebook["metadata"]["transformer_course"]["lesson"] = list(MASTERS)[-1]
    assert read_work(notebook, MASTERS).lesson == LESSON
    assert read_work({"cells": [typed(SOFTMAX)]}, MASTERS).lesson == LESSON
    with pytest.raises(UnreadableNotebook, match="none of the exercises"):
        read_work({"cells": [typed("print(1)")]}, MASTERS)


@pytest.mark.parametrize(
    "source",
    [
        f"%%time\n{SOFTMAX}",
        f"# timed\n%%capture\n%%time\n{SOFTMAX}",
        f"!pip install nothing\n%matplotlib inline\ntorch.exp?\nfiles = !ls\n{SOFTMAX}",
        f"pip install nothing\n{SOFTMAX}\n%timeit softmax(x)",
        SOFTMAX.replace("    return", "    !echo hello\n    return"),
        SOFTMAX.replace("    largest =", "    %time largest ="),
        SOFTMAX.replace("    return", "    assert (1\n        % 2\n        != 0)\n    return")
        + "\n!ls",
        SOFTMAX.replace("    return", '    print(f"{ {"a": 1}["a"] }")\n    return'),
        "  " + SOFTMAX.replace("\n", "\n  "),
        SOFTMAX.replace("\n", "\r\n"),
        f"print('unclosed'\n{SOFTMAX}\nthis is not Python",
        f"{SOFTMAX}\nwhile True:\n    print(input())",
    ],
)
def test_what_else_is_in_the_cell_does_not_matter(source):
    work = read_work(solved(softmax=source), MASTERS)
    assert not work.syntax_errors
    assert check("softmax", run(work, "softmax")).passed


def test_another_language_is_not_run():
    work = read_work(around(STUB, 1, typed(f"%%writefile x.py\n{SOFTMAX}")), MASTERS)
    assert "softmax" not in work.started


def value_of(*sources, answer="def softmax(x):\n    return VALUE"):
    notebook = around(answer, 0, *(typed(each) for each in sources))
    return run(read_work(notebook, MASTERS), "softmax")(None)


@pytest.mark.parametrize(
    "sources",
    [
        ["VALUE = 1", NEVER, "VALUE += 5"],
        [f"BASE = 3\n{NEVER}\nVALUE = BASE * 2\nBASE = 0"],
        ["VALUE = BASE * 2", "BASE = 3"],
        ["VALUE = double()", "def double():\n    return BASE * 2", "BASE = 3"],
        ["from math import factorial as f", "VALUE = f(3)"],
        ["from math import *", "VALUE = factorial(3)"],
        ["%time VALUE = 6"],
        ["solution = 6\nVALUE = solution"],
        ["VALUE = table['a']", "table = {}\ntable['a'] = 6"],
        ["VALUE = 6", "if False:\n    VALUE = 0"],
        [
            f"for i in range(3):\n    {NEVER}",
            "xs = []\nfor i in (1, 2, 3):\n    xs.append(i)",
            "VALUE = sum(xs)",
        ],
        ["i = exit()", "VALUE = sum([i for i in (1, 2, 3)])"],
        ["table = {}", "table['a'] = 6", "print(table, exit())", "VALUE = table['a']"],
        ["def fill(t):\n    t['a'] = 6", "table = {}", "fill(table)", "VALUE = table['a']"],
        ["def setup():\n    global VALUE\n    VALUE = 6", "setup()"],
        ["class A: pass", "def six(self):\n    return 6\nA.six = six", "VALUE = A().six()"],
        ["import os.path", "import os", "VALUE = len(os.path.basename('/a/sixsix'))"],
        ["math = 0", "VALUE = math.factorial(3)"],
        ["def train():\n    exit()", "model = train()", "VALUE = 6; unused = 7"],
    ],
)
def test_what_an_answer_needs_is_run_and_nothing_else(sources):
    assert value_of(*sources) == 6


def test_a_parameter_does_not_pull_in_a_global_of_its_name():
    assert (
        value_of("x = exit()\ny = exit()", answer="def softmax(x):\n    y = 6\n    return y") == 6
    )


def test_a_helper_is_found_wherever_it_was_typed():
    answer = "def softmax(x):\n    return VALUE"
    for notebook in (
        edited(solved(softmax=answer), "setup-1-1", "VALUE = 6"),
        edited(solved(softmax=answer), "check-attention", f"VALUE = 6\n{NEVER}"),
        around(answer, 0, typed("VALUE = 6", "markdown")),
        insert(around(answer, 0, typed("VALUE = 6")), "attention", 0, typed("VALUE = 0")),
    ):
        assert run(read_work(notebook, MASTERS), "softmax")(None) == 6


def test_two_answers_each_keep_their_helper_of_one_name():
    helped = "def helper():\n    return {}\ndef {}():\n    return helper()"
    notebook = solved(softmax=helped.format(1, "softmax"), attention=helped.format(2, "attention"))
    work = read_work(notebook, MASTERS)
    assert (run(work, "softmax")(), run(work, "attention")()) == (1, 2)


def test_an_answer_may_use_a_later_one():
    notebook = solved(
        softmax="def softmax():\n    return attention()", attention="attention = lambda: 6"
    )
    assert run(read_work(notebook, MASTERS), "softmax")() == 6


def test_a_paper_answer_may_be_filled_in_a_line_at_a_time():
    lines = (
        f"done = {RIGHT[PAPER].partition('=')[2]}\nfor key in done:\n    {PAPER}[key] = done[key]"
    )
    for offset in (1, 2):  # above its check, and below
        notebook = insert(untouched(), PAPER, offset, typed(lines))
        assert read_work(notebook, MASTERS).started == (PAPER,)
        assert passes(notebook, PAPER)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("x = 1\n" * 10_001, "more than 10,000 lines"),
        ("x = 1\n" + "x += 1\n" * 400 + "def softmax():\n    return x", "over 300 statements"),
    ],
    ids=["lines", "statements"],
)
def test_a_notebook_past_a_limit_is_refused(source, cause):
    with pytest.raises(UnreadableNotebook, match=cause):
        read_work(solved(softmax=source), MASTERS)


def test_a_syntax_error_costs_only_its_own_exercise():
    broken = "def attention_loops(q, k, v):\n    rows = []\n    for query in q\n        pass"
    stub = cell_of(untouched(), "attention_loops")["source"]
    notebook = solved(softmax=f"{broken}\n\n{SOFTMAX}", attention_loops=stub)
    work = read_work(notebook, MASTERS)
    assert list(work.syntax_errors) == ["attention_loops"]
    assert "line 3: for query in q" in work.syntax_errors["attention_loops"]
    assert work.answers["attention_loops"] == broken
    assert passes(notebook) and passes(notebook, "attention")


def test_line_numbers_are_those_of_the_cell():
    notebook = solved(softmax="%%time\n!ls\nunused = 1\n\ndef softmax(x):\n    return 1 / 0")
    with pytest.raises(ZeroDivisionError) as raised:
        run(read_work(notebook, MASTERS), "softmax")(None)
    frame = traceback.extract_tb(raised.tb)[-1]
    assert (frame.filename, frame.lineno) == (f"cell {place(notebook, 'softmax') + 1}", 6)


def test_a_deleted_answer_is_reported_and_a_borrowed_name_is_no_answer():
    notebook = edited(
        without("softmax"), "check-softmax", 'from torch import exp\ncheck("softmax", exp)'
    )
    work = read_work(notebook, MASTERS)
    assert "softmax" not in work.answers
    assert "softmax: nothing in the notebook defines it." in work.repairs


@pytest.mark.parametrize("save", [copy.copy, stripped, as_colab_saves])
def test_written_answers_are_recovered(save):
    prompt = untouched()["cells"][place(untouched(), QUESTION) - 1]["source"]
    as_code = solved()
    cell_of(as_code, QUESTION)["cell_type"] = "code"
    for notebook in (
        insert(untouched(), QUESTION, 1, typed(WHY, "markdown"), typed("x = f(1)")),
        insert(solved(), QUESTION, 1, cell_of(untouched(), QUESTION), cell_of(solved(), QUESTION)),
        edited(untouched(), QUESTION, f"YOUR ANSWER HERE\n\n{WHY}"),
        edited(untouched(), QUESTION, f"{prompt}\n\n{WHY}", -1),
        as_code,
    ):
        assert read_work(save(notebook), MASTERS).written == {QUESTION: WHY}


def test_any_mixture_of_damage_leaves_the_same_answers():
    expected = read_work(solved(), MASTERS).answers
    for seed in range(60):
        rng, notebook = random.Random(seed), solved()
        cells = notebook["cells"]
        answers = [cell_of(notebook, each) for each in RIGHT]
        cells[:] = [cell for cell in cells if cell in answers or rng.random() < 0.8]
        for cell in answers:
            cell["cell_type"] = rng.choice(["code", "code", "markdown", "raw"])
        extras = [*answers, *untouched()["cells"], typed(NEVER), typed("def (:"), typed("!ls")]
        cells += copy.deepcopy(rng.sample(extras, 20))
        rng.shuffle(cells)
        notebook = rng.choice([copy.copy, stripped, as_colab_saves])(notebook)
        assert read_work(notebook, MASTERS).answers == expected, seed


def test_no_nonsense_in_a_notebook_raises():
    nonsense = [None, 3, [], {}, [None], "\ud800", "\x00", "(" * 300, "x=" + "1+" * 9000 + "1"]
    nonsense += ["@a\n", "@a\ndef softmax(:", "'''", "def softmax():\n\tx\n        y", "\f%", "\\"]
    for seed in range(150):
        rng, notebook = random.Random(seed), solved()
        for cell in rng.sample(notebook["cells"], 15):
            cell[rng.choice(["source", "source", "metadata", "cell_type", "id"])] = rng.choice(
                nonsense
            )
        cut = rng.randrange(len(SOFTMAX))
        notebook["cells"] += [None, typed(SOFTMAX[:cut] + rng.choice("(:'\n\t!%@") + SOFTMAX[cut:])]
        work = read_work(notebook, MASTERS)
        assert json.dumps(rebuild(notebook, work, MASTERS[LESSON]), ensure_ascii=False).encode()


def test_the_rebuilt_notebook_is_well_formed_and_holds_the_same_work():
    notebook = reversed_cells(around(STUB, 1, typed(f"%%time\n{SOFTMAX}\n{NEVER}")))
    picture = {"a.png": {"image/png": "AAAA"}}
    cell_of(notebook, QUESTION).update(source="![](attachment:a.png)", attachments=picture)
    work = read_work(notebook, MASTERS)
    rebuilt = rebuild(notebook, work, MASTERS[LESSON])
    nbformat.validate(nbformat.from_dict(rebuilt))
    MetadataValidator().validate_nb(nbformat.from_dict(rebuilt))
    again = read_work(rebuilt, MASTERS)
    assert (again.answers, again.written, again.repairs) == (work.answers, work.written, ())
    assert cell_of(rebuilt, QUESTION)["attachments"] == picture
    assert NEVER not in str(rebuilt) and "plots." not in str(rebuilt)


@pytest.mark.parametrize("lesson", MASTERS)
def test_a_rebuilt_notebook_gives_nothing_away(lesson):
    blank = untouched(lesson)
    text = str(rebuild(blank, read_work(blank, MASTERS), MASTERS[lesson]))
    assert "SOLUTION" not in text and "Marking guide" not in text
