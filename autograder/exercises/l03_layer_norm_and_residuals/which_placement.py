"""`which_placement`: read someone else's code."""

import random
import re
from collections.abc import Mapping
from dataclasses import replace

from autograder.spec.exercise import Hints
from autograder.spec.paper import PaperExercise, Problem, Slip, Step
from autograder.spec.wording import Wording

PRE, POST, NEITHER = "Pre-LN", "Post-LN", "neither"


def _misread(id: str, headline: str) -> Wording:
    nudge = "Follow the input to the result by the way that avoids the sublayer."
    return Wording(id, headline, nudge)


def _snippet(name: str, placement: str, slips: Mapping[str, Wording]) -> Step:
    """`slips` says what is wrong with a choice."""

    def slip(choice: str) -> Slip:
        return Slip.of(slips[choice], lambda _: choice)

    return Step(
        name,
        f'"{PRE}", "{POST}" or "{NEITHER}"',
        lambda _: placement,
        tuple(map(slip, slips)),
        choices=(PRE, POST, NEITHER),
    )


_SNIPPETS = """~~~python
def a(x):
    saved = x
    x = ln(x)
    x = mlp(x)
    return saved + x

def b(x):
    return add_and_finish(attn(x), x)

def add_and_finish(hidden, inputs):
    return ln(hidden + inputs)

def c(x):
    x = ln(x)
    return x + attn(x)

def d(x):
    update = ln(mlp(x))
    return x + update

def e(x):
    branch = nn.Sequential(ln, attn)
    return sum(path(x) for path in (nn.Identity(), branch))
~~~"""
_SKIP_MISSED = _misread("skip_overlooked", "The input does reach the sum unchanged in this one.")

_PROBLEM = Problem(
    _SNIPPETS,
    (
        _snippet("a", PRE, {NEITHER: _SKIP_MISSED, POST: _SKIP_MISSED}),
        _snippet(
            "b",
            POST,
            {PRE: _misread("norm_of_sum_overlooked", "Here the norm is given a sum.")},
        ),
        _snippet(
            "c",
            NEITHER,
            {
                PRE: _misread(
                    "skip_is_normalised", "The norm comes first, but `x` is overwritten."
                ),
                POST: _misread(
                    "sum_not_normalised",
                    "A stack of these acts like Post-LN, but one step leaves its sum as it is.",
                ),
            },
        ),
        _snippet(
            "d",
            NEITHER,
            {
                POST: _misread("norm_on_branch", "The norm follows the sublayer, but not the sum."),
                PRE: _misread(
                    "sublayer_input_raw",
                    "The skip is clear, but look at what `mlp` is given.",
                ),
            },
        ),
        _snippet("e", PRE, {NEITHER: _SKIP_MISSED, POST: _SKIP_MISSED}),
    ),
)


def _own_numbers(rng: random.Random) -> Problem:
    """The same five functions, in another order."""
    names, shuffled = "abcde", rng.sample(_PROBLEM.steps, 5)
    code = _SNIPPETS.removeprefix("~~~python\n").removesuffix("\n~~~")
    bodies = dict(zip(names, re.split(r"\s*def [a-e]\b", code)[1:], strict=True))
    pairs = list(zip(names, shuffled, strict=True))
    listing = "\n\n".join(f"def {name}{bodies[step.name]}" for name, step in pairs)
    return Problem(
        "Which formula does each of `a` to `e` compute? `ln` is a LayerNorm, and `attn` and `mlp` "
        f"are sublayers.\n\n~~~python\n{listing}\n~~~",
        tuple(replace(step, name=name) for name, step in pairs),
    )


EXERCISE = PaperExercise(
    id="which_placement",
    title="read someone else's code",
    difficulty="Medium",
    minutes=8,
    problem=_PROBLEM,
    vary=_own_numbers,
    hints=Hints(
        idea="Ignore the names and the order of the lines. Write each function as one formula.",
        formula=r"Pre-LN is $x + f(\mathrm{LN}(x))$. Post-LN is $\mathrm{LN}(x + f(x))$.",
        outline="Substitute each variable into the line that uses it, and take care where `x` is "
        "given a new value. Then compare your formula with the two.",
    ),
    help={
        "What are `nn.Sequential` and `nn.Identity`?": "The first calls its layers in order, each "
        "on the result of the last. The second returns its input.",
    },
)
