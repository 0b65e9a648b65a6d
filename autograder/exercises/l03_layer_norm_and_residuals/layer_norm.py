"""LayerNorm."""

from typing import Any

from torch import Tensor, nn

from autograder.exercises.shared.layers import call_in_both_modes, record_other_axes
from autograder.spec.edits import Everywhere
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake, OffLimits
from autograder.spec.trial import Trial
from autograder.spec.wording import Wording
from course_lib import LayerNorm

AXES = "batch token feature"


def _tokens(trial: Trial) -> Tensor:
    """Narrow, so that n and n - 1 differ clearly, and each with a mean of its own."""
    batch, seq, d_model = trial.sizes(3, low=4)
    return trial.normal(batch, seq, d_model, scale=3) + trial.normal(batch, seq, 1, scale=2)


def _values(answer: Any, trial: Trial) -> None:
    x = _tokens(trial)
    layer = trial.build(answer, x.shape[-1])
    output = trial.call(layer, x)
    trial.record("output", output, AXES)
    alone = trial.call(layer, x[:1, :1])
    trial.same("A token gives another output alone than among other tokens.", alone, output[:1, :1])


def _any_shape(answer: Any, trial: Trial) -> None:
    (d_model,) = trial.sizes(1, low=10)
    record_other_axes(trial.build(answer, d_model), trial, d_model)


def _epsilon(answer: Any, trial: Trial) -> None:
    x = _tokens(trial).detach()
    d_model = x.shape[-1]
    trial.record("output with eps=4", trial.call(trial.build(answer, d_model, eps=4.0), x), AXES)
    default = trial.build(answer, d_model)
    trial.record("output for tiny inputs", trial.call(default, x / 1000), AXES)
    trial.record("output for equal features", trial.call(default, x * 0 + 2), AXES)


def _starting_values(answer: Any, trial: Trial) -> None:
    (d_model,) = trial.sizes(1, low=4)
    trial.build(
        answer, d_model
    )  # reports a misnamed parameter, and exposes one that all layers share
    fresh = trial.call(answer, d_model)
    trial.record("starting `weight`", fresh.weight, "feature")
    trial.record("starting `bias`", fresh.bias, "feature")


def _gradients(answer: Any, trial: Trial) -> None:
    x = _tokens(trial)
    layer = trial.build(answer, x.shape[-1])
    trial.gradients(call_in_both_modes(layer, trial, x), layer, x=x)


_MEAN = "x.mean(dim=-1, keepdim=True)"
_VARIANCE = "(centred * centred).mean(dim=-1, keepdim=True)"
_DIVIDE = "* torch.rsqrt(variance + self.eps)"
_UNBIASED = {_VARIANCE: "x.var(dim=-1, keepdim=True)"}
_EPS_OUTSIDE = {_DIVIDE: "/ (variance.sqrt() + self.eps)"}
_MEAN_CUT, _VARIANCE_CUT = ({part: f"{part}.detach()"} for part in (_MEAN, _VARIANCE))
_OWN_FEATURES = "Each token is measured against its own features, and those lie on the last axis."
_CUT = Wording(
    "statistics_detached",
    "The mean or the variance is cut from the graph.",
    "Gradients must flow through both. Look for `detach`, `data` or `no_grad`.",
)
_GAIN_START = Wording(
    "wrong_starting_gain",
    "Your gain does not start at one.",
    "A new layer should only normalise. Which gain changes nothing?",
)
_BIAS_START = Wording(
    "wrong_starting_bias",
    "Your bias does not start at zero.",
    "A new layer should only normalise. Which bias changes nothing?",
)
_WRAP_IT = "An optimiser only finds tensors that are wrapped in `nn.Parameter`."

EXERCISE = CodeExercise(
    reference=LayerNorm,
    title="LayerNorm",
    difficulty="Medium",
    minutes=15,
    criteria=(
        Criterion("values", 1.5, _values),
        Criterion("any shape", 0.5, _any_shape),
        Criterion("epsilon", 1, _epsilon),
        Criterion("starting values", 0.5, _starting_values),
        Criterion("gradients", 0.5, _gradients),
    ),
    off_limits=OffLimits(
        "`nn.LayerNorm`, `F.layer_norm` and torch's other normalisation layers",
        (
            "layer_norm",
            "native_layer_norm",
            "group_norm",
            "instance_norm",
            "batch_norm",
            "rms_norm",
        ),
        (nn.LayerNorm,),
    ),
    local_names="centred variance normalised y",
    mistakes=(
        Mistake(
            "unbiased_variance",
            "Your variance divides by one less than the number of features.",
            "That is what `var` and `std` do by default. LayerNorm takes the plain mean.",
            _UNBIASED,
        ),
        Mistake(
            "eps_outside_root",
            "You add epsilon after taking the root.",
            "Epsilon is added to the variance, not to the standard deviation.",
            _EPS_OUTSIDE,
        ),
        Mistake(
            "std_plus_eps",
            "You divide by `std` plus epsilon, which differs from LayerNorm in two ways.",
            "`std` divides by one less than the number of features. And where does epsilon belong?",
            _UNBIASED | _EPS_OUTSIDE,
        ),
        Mistake(
            "statistics_over_batch",
            "You take the mean and variance over the batch.",
            _OWN_FEATURES,
            {Everywhere("dim=-1"): "dim=0"},
        ),
        Mistake(
            "statistics_over_sequence",
            "You take the mean and variance over the tokens of a sequence.",
            _OWN_FEATURES,
            {Everywhere("dim=-1"): "dim=1"},
        ),
        Mistake(
            "statistics_over_all_tokens",
            "You standardise each feature over all the tokens, as BatchNorm does.",
            _OWN_FEATURES,
            {Everywhere("dim=-1"): "dim=(0, 1)"},
        ),
        Mistake(
            "statistics_over_whole_sequence",
            "You take one mean and variance for a whole sequence.",
            _OWN_FEATURES,
            {Everywhere("dim=-1"): "dim=(-2, -1)"},
        ),
        Mistake(
            "statistics_over_everything",
            "You take one mean and variance for the whole tensor.",
            _OWN_FEATURES,
            {Everywhere("dim=-1, keepdim=True"): ""},
        ),
        Mistake(
            "three_axes_only",
            "You name the features as axis 2, which works only for three axes.",
            "A negative axis counts from the end.",
            {Everywhere("dim=-1"): "dim=2"},
        ),
        Mistake(
            "mean_drops_axis",
            "A reduction dropped the last axis, so its result no longer lines up with the tokens.",
            "Print the shape of your mean and of your variance. Both should end in 1.",
            {Everywhere(", keepdim=True"): ""},
        ),
        Mistake(
            "mean_not_subtracted",
            "You divide the features without subtracting their mean.",
            "Before the gain and bias, each token should have a mean of zero.",
            {"normalised = centred": "normalised = x"},
        ),
        Mistake(
            "squares_not_centred",
            "Your variance is the mean square of the features themselves.",
            "A variance measures distances from the mean.",
            {"(centred * centred)": "(x * x)"},
        ),
        Mistake(
            "sum_of_squares",
            "You add the squares but do not average them.",
            "A variance is a mean.",
            {"centred).mean": "centred).sum"},
        ),
        Mistake(
            "no_root",
            "You divide by the variance itself.",
            "A variance is in squared units, and the features are not.",
            {_DIVIDE: "/ (variance + self.eps)"},
        ),
        Mistake(
            "root_of_a_number",
            "You give a tensor to `math.sqrt`, which takes one plain number.",
            "Each token has a variance of its own. Torch has a root that works on every entry.",
            {_DIVIDE: "/ math.sqrt(variance + self.eps)"},
        ),
        Mistake(
            "eps_as_floor",
            "You use epsilon as a lower limit on the variance.",
            "It is added to every variance, large or small.",
            {"variance + self.eps": "variance.clamp(min=self.eps)"},
        ),
        Mistake(
            "no_eps",
            "You leave out epsilon.",
            "What do you divide by when all of a token's features are equal?",
            {" + self.eps": ""},
        ),
        Mistake(
            "eps_ignored",
            "You use a fixed epsilon, whatever the caller asks for.",
            "Keep the `eps` argument on `self`, and use that in `forward`.",
            {"self.eps = eps": "self.eps = 1e-5"},
        ),
        Mistake(
            "one_gain_for_all",
            "You have one gain for all the features.",
            "Each feature learns a gain and a bias of its own.",
            {"torch.ones(d_model)": "torch.ones(1)"},
        ),
        Mistake(
            "gain_unused",
            "Your `weight` has no effect on the output.",
            "It stretches each feature after the normalising.",
            {" * self.weight": ""},
        ),
        Mistake(
            "bias_unused",
            "Your `bias` has no effect on the output.",
            "It shifts each feature, last of all.",
            {" + self.bias": ""},
        ),
        Mistake(
            "gain_and_bias_unused",
            "You normalise correctly, and then use neither `weight` nor `bias`.",
            "The last line of your paper token is missing.",
            {" * self.weight + self.bias": ""},
        ),
        Mistake(
            "bias_before_gain",
            "You add the bias before multiplying by the gain.",
            "The bias comes last, so that the gain does not stretch it.",
            {" + self.bias": " + self.bias * self.weight"},
        ),
        Mistake.of(_GAIN_START, {"torch.ones": "torch.zeros"}),
        Mistake.of(_GAIN_START, {"torch.ones": "torch.randn"}),
        Mistake.of(_BIAS_START, {"torch.zeros": "torch.ones"}),
        Mistake.of(_BIAS_START, {"torch.zeros": "torch.randn"}),
        Mistake(
            "gain_not_trainable",
            "Your gain would never be trained.",
            _WRAP_IT,
            {Everywhere("nn.Parameter"): ""},
        ),
        Mistake(
            "bias_not_trainable",
            "Your bias would never be trained.",
            _WRAP_IT,
            {"self.bias = nn.Parameter": "self.bias = "},
        ),
        Mistake.of(_CUT, _MEAN_CUT),
        Mistake.of(_CUT, _VARIANCE_CUT),
        Mistake.of(_CUT, _MEAN_CUT | _VARIANCE_CUT),
    ),
    hints=Hints(
        idea="It is your paper token, line for line. Reduce along the last axis and keep it, and "
        "broadcasting does every token at once.",
        formula=r"$y = g \odot (x - \mu) / \sqrt{\sigma^2 + \epsilon} + b$, with $\mu$ and "
        r"$\sigma^2$ taken over each token's features.",
        outline="In `__init__`, set up the module, keep epsilon and make the two parameters. In "
        "`forward`, subtract the mean, average the squares, divide by the root of that plus "
        "epsilon, multiply by the gain and add the bias.",
    ),
    help={
        "My numbers are close but not equal": "`x.var` and `x.std` divide by n − 1 unless you "
        "pass `correction=0`.",
        "It works until epsilon changes": "Use the `eps` given to `__init__`, under the root.",
    },
)
