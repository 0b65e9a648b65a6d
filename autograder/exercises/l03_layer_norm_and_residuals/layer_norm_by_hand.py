"""`layer_norm_by_hand`: one token by hand."""

import random
from collections.abc import Sequence

import numpy as np

from autograder.exercises.shared.working import added, each, filled, shown
from autograder.spec.exercise import Hints
from autograder.spec.paper import Drill, PaperExercise, Problem, Slip, Step


def one_token(
    features: Sequence[int], gain: Sequence[int], bias: Sequence[int], eps: float
) -> Problem:
    x, g, b = np.array(features), np.array(gain), np.array(bias)
    variance_slips = (
        Slip(
            "unbiased_variance",
            "You divided by one less than the number of features.",
            "That suits an estimate from a sample. Here you have all the features that there are.",
            lambda lines: (lines["centred"] ** 2).sum() / (len(x) - 1),
        ),
        Slip(
            "sum_of_squares",
            "You added the squares but did not average them.",
            "A variance is a mean.",
            lambda lines: (lines["centred"] ** 2).sum(),
        ),
        Slip(
            "squares_not_centred",
            "You squared the features themselves.",
            "A variance measures distances from the mean.",
            lambda _: (x**2).mean(),
        ),
    )
    divisor_slips = (
        Slip(
            "eps_outside_root",
            "You added epsilon after taking the root.",
            "Look at how far the root sign reaches in the formula.",
            lambda lines: np.sqrt(lines["variance"]) + eps,
        ),
        Slip(
            "no_eps",
            "You left out epsilon.",
            "What would you divide by if all the features were equal?",
            lambda lines: np.sqrt(lines["variance"]),
        ),
        Slip(
            "no_root",
            "You did not take the root.",
            "A variance is in squared units, and the features are not.",
            lambda lines: lines["variance"] + eps,
        ),
    )
    not_centred = Slip(
        "mean_not_subtracted",
        "You divided the original features.",
        "The result should have a mean of zero.",
        lambda lines: x / lines["divisor"],
    )
    output_slips = (
        Slip(
            "bias_before_gain",
            "You added the bias before multiplying by the gain.",
            "The bias comes last, so that the gain does not stretch it.",
            lambda lines: (lines["normalised"] + b) * g,
        ),
        Slip(
            "no_bias",
            "You left out the bias.",
            "Each feature is stretched and then shifted.",
            lambda lines: lines["normalised"] * g,
        ),
    )
    steps = (
        Step(
            "mean",
            "the mean of the features",
            lambda _: x.mean(),
            points=0.25,
            working=f"({added(x)}) / {len(x)}",
        ),
        Step(
            "centred",
            "each feature less the mean",
            lambda lines: x - lines["mean"],
            points=0.25,
            working=lambda lines: each("{} − {}", x, [lines["mean"]] * len(x)),
        ),
        Step(
            "variance",
            "the variance",
            lambda lines: (lines["centred"] ** 2).mean(),
            variance_slips,
            working=lambda lines: f"({added(lines['centred'], '{}²')}) / {len(x)}",
        ),
        Step(
            "divisor",
            "the number to divide by",
            lambda lines: np.sqrt(lines["variance"] + eps),
            divisor_slips,
            working=lambda lines: filled("√({} + {})", lines["variance"], eps),
        ),
        Step(
            "normalised",
            "the features after dividing",
            lambda lines: lines["centred"] / lines["divisor"],
            (not_centred,),
            working=lambda lines: each(f"{{}} / {shown(lines['divisor'])}", lines["centred"]),
        ),
        Step(
            "output",
            "after the gain and the bias",
            lambda lines: lines["normalised"] * g + b,
            output_slips,
            working=lambda lines: each("{}×{} + {}", lines["normalised"], g, b),
        ),
    )
    statement = (
        f"The token is {tuple(features)}. The gain is {tuple(gain)}, the bias is {tuple(bias)}, "
        f"and epsilon is {eps:g}."
    )
    return Problem(statement, steps)


def random_token(rng: random.Random) -> Problem:
    features = rng.sample(range(-4, 9), 4)
    features[-1] -= sum(features) % 4  # for a whole mean
    gain, bias = rng.sample((-1, 1, 2, 3), 4), rng.sample((-2, -1, 0, 1, 2), 4)
    return one_token(features, gain, bias, eps=rng.choice((0.5, 1.0, 1.5)))


def _own_numbers(rng: random.Random) -> Problem:
    while 0 in (centred := rng.sample(range(-6, 7), 4)) or sum(centred) != 0:
        pass  # until the mean is whole, and is not among the features
    mean = rng.randrange(-9, 16)
    gain, bias = rng.sample((-2, -1, 2, 3, 4), 4), rng.sample((-3, -2, -1, 1, 2, 3), 4)
    return one_token([mean + each for each in centred], gain, bias, rng.choice((1.5, 2.0, 2.5)))


EXERCISE = PaperExercise(
    id="layer_norm_by_hand",
    title="one token by hand",
    difficulty="Easy",
    minutes=8,
    problem=one_token((6, 0, 3, -1), gain=(1, 3, 2, -1), bias=(0, 1, -1, 2), eps=1.5),
    vary=_own_numbers,
    hints=Hints(
        idea="Follow the worked table a line at a time. The centred features should sum to zero.",
        formula=r"$y_i = g_i\,(x_i - \mu) / \sqrt{\sigma^2 + \epsilon} + b_i$, where $\sigma^2$ is "
        r"the mean of $(x_i - \mu)^2$.",
        outline="Average the four features. Subtract that from each. Average the four squares. Add "
        "epsilon, then take the root. Divide. Multiply by the gain and add the bias.",
    ),
    help={"May I type fractions?": "Yes: `[1 / 3, -2]` is as good as `[0.33, -2]`."},
)

DRILL = Drill("layer_norm", "LayerNorm of one token", random_token)
