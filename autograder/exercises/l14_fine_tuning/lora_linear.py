"""A linear layer with a low-rank path beside it."""

from typing import Any

from torch import Tensor, nn

from autograder.spec import weights
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib import LoRALinear

# A spread measured on 3,000 numbers is out by 1.3%, and this allows about 10%.
SAMPLING = 0.05


def _trained(answer: Any, trial: Trial) -> tuple[Any, Tensor]:
    """Not `trial.build`, which would insist that the base layer is still trainable."""
    batch, seq, rank, d_in, d_out = trial.sizes(5)
    layer = trial.call(answer, trial.fill(nn.Linear(d_in, d_out)), rank, 2.5 * rank + 1)
    weights.inject(layer, {"a": (rank, d_in), "b": (d_out, rank)}, trial.generator)
    return layer, trial.normal(batch, seq, d_in)


def _values(answer: Any, trial: Trial) -> None:
    layer, x = _trained(answer, trial)
    trial.record("output", trial.call(layer, x), "batch seq d_out")
    trial.record("output for two axes", trial.call(layer, x[0]), "seq d_out")
    trial.record("attribute `scale`", getattr(layer, "scale", "missing"))
    has_base = isinstance(getattr(layer, "base", None), nn.Linear)
    trial.same("Your layer does not keep the linear layer as `base`.", has_base, True)


def _gradients(answer: Any, trial: Trial) -> None:
    layer, x = _trained(answer, trial)
    trial.gradients(trial.call(layer, x), x=x, a=layer.a, b=layer.b)


def _start(answer: Any, trial: Trial) -> None:
    d_in = trial.random.randrange(380, 420)
    layer = trial.call(answer, nn.Linear(d_in, 3), 8, 16)
    a, b = layer.a.detach(), layer.b.detach()
    for name, matrix in (("a", a), ("b", b)):
        trial.record(f"start of `{name}`", "not zero" if matrix.any() else "zero")

    def describe(_index: tuple[int, ...], _want: Any, got: Any) -> str:
        return f"With {d_in} inputs it should be {d_in**-0.5:.3f}, not {got * d_in**-0.5:.3f}."

    trial.record("spread of `a`", a.std() * d_in**0.5, tolerance=SAMPLING, describe=describe)
    is_centred = a.mean().abs() <= a.std() / 5
    trial.same("The mean of `a` is not near zero.", is_centred, True)


_SCALE = "The path's output is multiplied by alpha over the rank."

EXERCISE = CodeExercise(
    reference=LoRALinear,
    placement="built_there",
    title="a LoRA layer",
    difficulty="Medium",
    minutes=12,
    criteria=(
        Criterion("values", 1, _values),
        Criterion("gradients", 1, _gradients),
        Criterion("first values", 1, _start),
    ),
    local_names="d_out d_in noise narrow",
    mistakes=(
        Mistake(
            "base_left_out",
            "You return the narrow path alone.",
            "It is a correction. What is it added to?",
            {"self.base(x) +": ""},
        ),
        Mistake(
            "bias_left_out",
            "You leave out the base layer's bias.",
            "Call the layer, and it does all that it did before.",
            {"self.base(x)": "x @ self.base.weight.T"},
        ),
        Mistake(
            "not_scaled", "You do not use the scale.", _SCALE, {"self.scale * narrow": "narrow"}
        ),
        Mistake("alpha_alone", "Your scale is alpha itself.", _SCALE, {"alpha / rank": "alpha"}),
        Mistake(
            "scale_inverted", "Your scale is upside down.", _SCALE, {"alpha / rank": "rank / alpha"}
        ),
        Mistake(
            "base_scaled",
            "You scale the base layer's output too.",
            "Then even an untrained adapter would change the model.",
            {"self.base(x)": "self.scale * self.base(x)"},
        ),
        Mistake(
            "activation_between",
            "You put a ReLU between the two matrices.",
            "The path has to stay linear, or it could never be merged into the base.",
            {"x @ self.a.T": "(x @ self.a.T).relu()"},
        ),
        Mistake(
            "base_cut_off",
            "No gradient passes back through your base layer.",
            "Its weights are frozen, but the adapters in earlier blocks learn through it.",
            {"self.base(x)": "self.base(x).detach()"},
        ),
        Mistake(
            "both_random",
            "Your `b` does not start at zero.",
            "A new layer must compute exactly what its base does.",
            {"base.weight.new_zeros(d_out, rank)": "torch.randn(d_out, rank)"},
        ),
        Mistake(
            "both_zero",
            "Both of your matrices start at zero.",
            "Each one's gradient is a product with the other, so neither would ever move.",
            {"noise / math.sqrt(d_in)": "noise * 0"},
        ),
        Mistake(
            "spread_of_one",
            "Your `a` starts with a spread of 1.",
            "Each of its outputs is a sum with a term for every input. How large is that sum?",
            {"noise / math.sqrt(d_in)": "noise"},
        ),
    ),
    hints=Hints(
        idea="The path is two linear maps with no bias: `d_in` to `rank`, then `rank` to `d_out`. "
        "A product is zero if either factor is.",
        formula=r"$y = \text{base}(x) + \frac{\alpha}{r}\, x A^\top B^\top$, and a sum of $n$ "
        r"terms of spread $\sigma$ has spread $\sigma\sqrt{n}$.",
        outline="Read the two widths from `base.weight.shape`. Wrap a scaled `torch.randn` and a "
        "`torch.zeros` in `nn.Parameter`. In `forward`, multiply by one and then the other.",
    ),
    help={
        "The product fails on shapes": "A matrix stored as (outputs, inputs) is applied as "
        "`x @ matrix.T`, or `F.linear(x, matrix)`.",
        "It says that `a` is not a trainable parameter": "Scale the tensor first, and wrap it "
        "last. A parameter divided by a number is an ordinary tensor again.",
    },
)
