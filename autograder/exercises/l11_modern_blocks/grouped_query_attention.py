"""`GroupedQueryAttention`: grouped-query attention."""

from typing import Any

from torch import Tensor, nn

from autograder.exercises.l11_modern_blocks.shared import FUSED_ATTENTION, record_size
from autograder.spec.edits import Everywhere
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib.dot_product import attention
from course_lib.grouped_query import GroupedQueryAttention


def _attend(q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None = None) -> Tensor:
    return attention(q, k, v, mask)[0]


def _attend_sharply(q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None = None) -> Tensor:
    return _attend(3 * q, k, v, mask)


def _grouped(answer: Any, trial: Trial, attend: Any = _attend) -> tuple[Any, Tensor, int]:
    n_kv_heads, group = trial.random.sample([2, 3], 2)
    batch, seq, d_head = trial.random.sample([4, 5, 7], 3)
    n_heads = n_kv_heads * group
    layer = trial.build(answer, n_heads * d_head, n_heads, n_kv_heads, attend)
    return layer, trial.normal(batch, seq, n_heads * d_head), n_heads


def _grouped_size(answer: Any, trial: Trial) -> None:
    record_size(_grouped(answer, trial)[0], trial)


def _grouped_values(answer: Any, trial: Trial) -> None:
    layer, x, _ = _grouped(answer, trial)
    output = trial.call(layer, x)
    trial.record("output", output, "batch queries d_model")
    trial.gradients(output, x=x)
    one_group, x = trial.build(answer, 8, 4, 1, _attend), trial.normal(3, 5, 8)
    masked = trial.call(one_group, x, mask=trial.mask(5, 5))
    trial.record("output with a mask and one key-value head", masked, "batch queries d_model")


def _grouped_arguments(answer: Any, trial: Trial) -> None:
    layer, x, n_heads = _grouped(answer, trial, _attend_sharply)
    batch, queries, d_model = x.shape
    memory, mask = trial.normal(batch, 9, d_model), trial.mask(batch, n_heads, queries, 9)
    trial.record(
        "output with a memory and a mask", trial.call(layer, x, memory, mask), "batch seq d_model"
    )


def _grouped_wrapped(answer: Any, trial: Trial) -> None:
    layer, x, _ = _grouped(answer, trial)
    layer.q_proj = nn.Sequential(layer.q_proj, nn.Tanh())
    # As a cache does: the projections return more positions than they were given.
    layer.k_proj = nn.Sequential(layer.k_proj, nn.ConstantPad2d((0, 0, 2, 0), 0.5))
    layer.v_proj = nn.Sequential(layer.v_proj, nn.ConstantPad2d((0, 0, 2, 0), 0.5))
    calls: list[nn.Module] = []
    for projection in (layer.k_proj, layer.v_proj):
        projection.register_forward_pre_hook(lambda module, _: calls.append(module))
    trial.record("output with wrapped projections", trial.call(layer, x), "batch queries d_model")
    trial.same("You call `k_proj` or `v_proj` more than once.", len(calls), len(set(calls)))


_REPEAT = ".repeat_interleave(group, dim=1)"
_CYCLE = ".repeat(1, group, 1, 1)"

EXERCISE = CodeExercise(
    reference=GroupedQueryAttention,
    title="grouped-query attention",
    difficulty="Medium",
    minutes=15,
    criteria=(
        Criterion("parameters", 0.5, _grouped_size),
        Criterion("self-attention", 1.5, _grouped_values),
        Criterion("memory, mask and attend", 0.5, _grouped_arguments),
        Criterion("works with a cache", 0.5, _grouped_wrapped),
    ),
    local_names="d_kv source group q k v",
    mistakes=(
        Mistake(
            "has_bias",
            "Your projections have biases.",
            "`nn.Linear` makes one unless told not to, and SmolLM2's file has none.",
            {Everywhere(", bias=False"): ""},
        ),
        Mistake(
            "heads_dealt_in_turn",
            "Your query heads read key heads 0, 1, 0, 1, … in turn.",
            "Adjacent query heads share: 0, 0, 1, 1. Compare `repeat` with `repeat_interleave`.",
            {Everywhere(_REPEAT): _CYCLE},
        ),
        Mistake(
            "values_grouped_differently",
            "Your keys are grouped rightly, but your values are dealt out in turn.",
            "A query head must weight the values that belong to the keys it scored.",
            {"v" + _REPEAT: "v" + _CYCLE},
        ),
        Mistake(
            "features_repeated",
            "You repeat single features, not whole heads.",
            "Split into heads first, then repeat along the head axis.",
            {
                Everywhere(
                    "(source), self.n_kv_heads"
                ): "(source).repeat_interleave(group, -1), self.n_heads",
                Everywhere(_REPEAT): "",
            },
        ),
        Mistake(
            "no_out_proj",
            "You never apply `out_proj`.",
            "The merged heads still have to be mixed.",
            {"return self.out_proj(": "return ("},
        ),
        Mistake(
            "mask_dropped",
            "Your mask never reaches `attend`.",
            "Pass it on as the fourth argument.",
            {"v, mask)))": "v, None)))"},
        ),
        Mistake(
            "attend_ignored",
            "You compute attention yourself and never call `attend`.",
            "Keep the function that `__init__` is given, so that another can be plugged in.",
            {
                "self.attend = attend": "from course_lib import attention\n"
                "        self.attend = lambda *given: attention(*given)[0]"
            },
        ),
        Mistake(
            "first_of_output",
            "Your heads have lost an axis, as they do in element 0 of what `attend` returns.",
            "It returns the output alone, with no weights, so that is the batch's first row.",
            {"v, mask)))": "v, mask)[0]))"},
        ),
        Mistake(
            "values_from_x",
            "Your values come from `x` even when there is a memory.",
            "Each key needs its own value, so both come from the same place.",
            {"v_proj(source)": "v_proj(x)"},
        ),
        Mistake(
            "projected_twice",
            "You call `k_proj` or `v_proj` more than once.",
            "A cache stores the new tokens at every call. Call each once and keep the result.",
            {"group = self": "self.k_proj(source)\n        group = self"},
        ),
        Mistake(
            "weights_read_directly",
            "You multiply by a projection's `weight` yourself.",
            "Call the projection. Rotary positions and the cache work by wrapping that call.",
            {"self.q_proj(x)": "x @ self.q_proj.weight.T"},
        ),
    ),
    off_limits=FUSED_ATTENTION,
    hints=Hints(
        "It is `MultiHeadAttention` with narrower key and value projections, whose heads are"
        " repeated until there is one for each query head.",
        r"Query head $h$ reads key-value head $\lfloor h / g \rfloor$, where $g$ is"
        " `n_heads // n_kv_heads`.",
        "Project and split: q into `n_heads`, k and v into `n_kv_heads`. Repeat each head of k and"
        " v g times running. Call `attend`, merge, and project.",
    ),
    help={
        "My shapes are right but the values are wrong": "Try `repeat` and `repeat_interleave` on"
        " `torch.tensor([0, 1])`, and compare each with the figure.",
        "Only the cache part fails": "With a cache, `k_proj` returns more positions than it was"
        " given. `split_heads` copes with that. A `view` that uses the length of `x` does not.",
        "I get an error about values to unpack": "`attend` returns the output alone, with no"
        " weights.",
    },
)
