"""Counting the parameters of a block on paper."""

import random

from autograder.exercises.shared.attention_sizes import attention_parameters
from autograder.exercises.shared.working import added, filled
from autograder.spec.exercise import Hints
from autograder.spec.paper import Drill, PaperExercise, Problem, Slip, Step


def _linear(name: str, inputs: int, outputs: int) -> Step:
    slips = (
        Slip(
            "biases_left_out",
            "You left out the biases.",
            "A linear layer has one for each of its outputs.",
            lambda _: inputs * outputs,
        ),
        Slip(
            "bias_for_each_input",
            "You counted a bias for each input.",
            "The bias is added after the multiplication. How wide is the token by then?",
            lambda _: inputs * outputs + inputs,
        ),
    )
    return Step(
        name,
        f"in the feed-forward's {name} layer",
        lambda _: (inputs + 1) * outputs,
        slips,
        working=f"{inputs}×{outputs} weights + {outputs} biases",
    )


def block_parameters(d_model: int, heads: int, d_ff: int) -> Problem:
    half_the_norms = Slip(
        "half_of_the_norms",
        "You have half of the norms' parameters.",
        "There are two norms, and each has a gain and a bias for every feature.",
        lambda _: 2 * d_model,
    )
    share_slips = (
        Slip(
            "fraction_for_percentage",
            "You gave a fraction.",
            "This line asks for a percentage.",
            lambda lines: (lines["up"] + lines["down"]) / lines["total"],
        ),
        Slip(
            "share_of_one_layer",
            "You counted only one of the feed-forward's layers.",
            "It has two.",
            lambda lines: 100 * lines["up"] / lines["total"],
        ),
    )
    steps = (
        _linear("up", d_model, d_ff),
        _linear("down", d_ff, d_model),
        attention_parameters("attention", "in the attention layer", d_model, heads),
        Step(
            "norms",
            "in both norms together",
            lambda _: 4 * d_model,
            (half_the_norms,),
            working=f"2 norms × ({d_model} gains + {d_model} biases)",
        ),
        Step(
            "total",
            "in the whole block",
            lambda lines: lines["up"] + lines["down"] + lines["attention"] + lines["norms"],
            points=0.25,
            working=lambda lines: added(
                lines[name] for name in ("up", "down", "attention", "norms")
            ),
        ),
        Step(
            "share",
            "the feed-forward's share of the total, in per cent",
            lambda lines: 100 * (lines["up"] + lines["down"]) / lines["total"],
            share_slips,
            points=0.25,
            tolerance=0.7,
            working=lambda n: filled("100 × ({} + {}) / {}", n["up"], n["down"], n["total"]),
        ),
    )
    statement = (
        f"A block has one attention layer, one feed-forward layer and two LayerNorms. `d_model` is "
        f"{d_model}, there are {heads} heads, and `d_ff` is {d_ff}. Count biases and gains too."
    )
    return Problem(statement, steps)


def random_block(rng: random.Random) -> Problem:
    heads, d_head = rng.choice((2, 3, 4, 6, 8)), rng.choice((4, 5, 8, 10, 16))
    return block_parameters(heads * d_head, heads, heads * d_head * rng.choice((2, 3, 4)))


def _own_numbers(rng: random.Random) -> Problem:
    heads, d_head = rng.randrange(6, 13), rng.randrange(32, 84, 4)
    return block_parameters(heads * d_head, heads, rng.randrange(1024, 4096, 64))


EXERCISE = PaperExercise(
    id="feed_forward_share",
    title="where the parameters are",
    difficulty="Easy",
    minutes=10,
    problem=block_parameters(d_model=768, heads=12, d_ff=3072),
    vary=_own_numbers,
    hints=Hints(
        idea="List every tensor that the block learns, with its shape. The activation has none.",
        formula="A linear layer from m features to n has m·n + n parameters. A LayerNorm has two "
        "for each feature.",
        outline="`up` goes from 768 to 3072, and `down` goes back. Attention has four layers from "
        "768 to 768, whatever the number of heads.",
    ),
    help={
        "How exact must I be?": "The counts must be exact, and you may type them as sums such as "
        "`3 * 20 + 1`. The share may be rounded to a whole number.",
    },
)

DRILL = Drill("parameters", "Parameters of a block", random_block)
