"""LayerNorm on paper, and recognising its placement in other people's code."""

import random
from collections.abc import Mapping, Sequence

import numpy as np

from autograder.spec.exercise import Hints
from autograder.spec.paper import PaperExercise, Problem, Slip, Step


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
        Step("mean", "the mean of the features", lambda _: x.mean(), points=0.25),
        Step("centred", "each feature less the mean", lambda lines: x - lines["mean"], points=0.25),
        Step(
            "variance", "the variance", lambda lines: (lines["centred"] ** 2).mean(), variance_slips
        ),
        Step(
            "divisor",
            "the number to divide by",
            lambda lines: np.sqrt(lines["variance"] + eps),
            divisor_slips,
        ),
        Step(
            "normalised",
            "the features after dividing",
            lambda lines: lines["centred"] / lines["divisor"],
            (not_centred,),
        ),
        Step(
            "output",
            "after the gain and the bias",
            lambda lines: lines["normalised"] * g + b,
            output_slips,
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


BY_HAND = PaperExercise(
    id="layer_norm_by_hand",
    title="one token by hand",
    difficulty="Easy",
    minutes=8,
    problem=one_token((6, 0, 3, -1), gain=(1, 3, 2, -1), bias=(0, 1, -1, 2), eps=1.5),
    hints=Hints(
        idea="Follow the worked table a line at a time. The centred features should sum to zero.",
        formula=r"$y_i = g_i\,(x_i - \mu) / \sqrt{\sigma^2 + \epsilon} + b_i$, where $\sigma^2$ is "
        r"the mean of $(x_i - \mu)^2$.",
        outline="Average the four features. Subtract that from each. Average the four squares. Add "
        "epsilon, then take the root. Divide. Multiply by the gain and add the bias.",
    ),
    help={"May I type fractions?": "Yes: `[1 / 3, -2]` is as good as `[0.33, -2]`."},
)

PRE, POST, NEITHER = "Pre-LN", "Post-LN", "neither"
_FOLLOW_THE_SKIP = "Follow the input to the result by the way that avoids the sublayer."


def _snippet(name: str, placement: str, slips: Mapping[str, tuple[str, str]]) -> Step:
    """`slips` maps a wrong choice to its id and headline."""

    def slip(choice: str) -> Slip:
        return Slip(*slips[choice], _FOLLOW_THE_SKIP, lambda _: choice)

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
_SKIP_MISSED = ("skip_overlooked", "The input does reach the sum unchanged in this one.")

WHICH_PLACEMENT = PaperExercise(
    id="which_placement",
    title="read someone else's code",
    difficulty="Medium",
    minutes=8,
    problem=Problem(
        _SNIPPETS,
        (
            _snippet("a", PRE, {NEITHER: _SKIP_MISSED, POST: _SKIP_MISSED}),
            _snippet("b", POST, {PRE: ("norm_of_sum_overlooked", "Here the norm is given a sum.")}),
            _snippet(
                "c",
                NEITHER,
                {
                    PRE: ("skip_is_normalised", "The norm comes first, but `x` is overwritten."),
                    POST: (
                        "sum_not_normalised",
                        "A stack of these acts like Post-LN, but one step leaves its sum as it is.",
                    ),
                },
            ),
            _snippet(
                "d",
                NEITHER,
                {
                    POST: ("norm_on_branch", "The norm follows the sublayer, but not the sum."),
                    PRE: (
                        "sublayer_input_raw",
                        "The skip is clear, but look at what `mlp` is given.",
                    ),
                },
            ),
            _snippet("e", PRE, {NEITHER: _SKIP_MISSED, POST: _SKIP_MISSED}),
        ),
    ),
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
