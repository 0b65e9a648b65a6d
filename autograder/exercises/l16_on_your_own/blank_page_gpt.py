"""A whole GPT, judged only from outside, so that its names and its structure are free."""

import math
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

import course_lib
from autograder.exercises.shared.layers import values_of
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake, OffLimits
from autograder.spec.faults import TrialFault
from autograder.spec.trial import Trial
from course_lib import BlankPageGPT

EITHER_GELU = 5e-3  # a tolerance that admits the form with tanh too


class _Sizes(NamedTuple):
    vocab: int
    context: int
    d_model: int
    n_heads: int
    n_layers: int


def _sizes(trial: Trial, n_layers: int = 2) -> _Sizes:
    n_heads, d_head = trial.random.choice([(3, 8), (4, 6), (5, 4), (4, 7)])
    vocab, context = trial.random.randrange(31, 40), trial.random.randrange(9, 12)
    return _Sizes(vocab, context, n_heads * d_head, n_heads, n_layers)


def _made(answer: Any, trial: Trial, sizes: _Sizes) -> Any:
    model = trial.call(answer, *sizes)
    if not isinstance(model, nn.Module):
        raise TrialFault("wrong_return", "Your class must be a subclass of `nn.Module`.")
    return model.eval()


def _size(answer: Any, trial: Trial) -> None:
    sizes = _sizes(trial, n_layers=3)
    ids = trial.integers(2, sizes.context, high=sizes.vocab)
    model = _made(answer, trial, sizes)
    trial.record("number of parameters", sum(each.numel() for each in model.parameters()))
    trial.record("result", trial.call(model, ids), "batch seq vocab", tolerance=math.inf)


def _first_loss(answer: Any, trial: Trial) -> None:
    sizes = _sizes(trial)
    ids, targets = trial.integers(2, 16, sizes.context, high=sizes.vocab)
    logits = values_of(trial, _made(answer, trial, sizes), ids)
    excess = F.cross_entropy(logits.flatten(0, 1), targets.flatten()) - math.log(sizes.vocab)
    trial.same("Before training, your model is far from guessing evenly.", excess < 0.3, True)
    is_constant = torch.equal(logits[0], logits[1])
    trial.same("Before training, your logits do not depend on the ids.", is_constant, False)


def _behaviour(answer: Any, trial: Trial) -> None:
    sizes = _sizes(trial)
    ids = torch.randperm(sizes.vocab, generator=trial.generator)[:18].view(3, 6)
    model = trial.fill(_made(answer, trial, sizes))  # so that no part starts at zero
    whole = trial.call(model, ids)
    trial.same("Your model sees the future.", whole[:, :3], values_of(trial, model, ids[:, :3]))
    trial.same("Your model mixes the batch.", whole[1:2], values_of(trial, model, ids[1:2]))
    changed = values_of(trial, model, torch.cat([ids[:, 1:2], ids[:, 1:]], dim=1))
    trial.differ("Your model does not read earlier tokens.", whole[:, 1:], changed[:, 1:])
    trial.differ("Your model cannot tell positions apart.", changed[:, 0], changed[:, 1])
    whole.square().sum().backward()
    reached = all(p.grad is not None and bool(p.grad.any()) for p in model.parameters())
    trial.same("Your model has idle parameters.", reached, True)


def _weights(trial: Trial, sizes: _Sizes) -> dict[str, Tensor]:
    d = sizes.d_model
    block = dict.fromkeys(("query", "key", "value", "out"), (d, d))
    block |= {"up": (4 * d, d), "down": (d, 4 * d)}
    matrices = {"tokens": (sizes.vocab, d), "positions": (sizes.context, d)}
    gains = ["norm"]
    for layer in range(sizes.n_layers):
        matrices |= {f"blocks.{layer}.{name}": shape for name, shape in block.items()}
        gains += [f"blocks.{layer}.norm1", f"blocks.{layer}.norm2"]
    weights = {name: trial.normal(*s, scale=s[1] ** -0.5) for name, s in matrices.items()}
    weights |= {name: 1.2 + trial.normal(d, scale=0.4) for name in gains}
    return {name: tensor.detach() for name, tensor in weights.items()}


def _loaded(answer: Any, trial: Trial) -> None:
    sizes = _sizes(trial)
    weights, ids = _weights(trial, sizes), trial.integers(2, 7, high=sizes.vocab)
    logits = []
    for _ in range(2):
        model = _made(answer, trial, sizes)
        trial.run(model.load, {name: tensor.clone() for name, tensor in weights.items()})
        logits.append(values_of(trial, model, ids))
    if not torch.allclose(logits[0], logits[1], atol=1e-4, equal_nan=True):
        message = "Two of your models give different logits after loading the same weights."
        raise TrialFault("wrong_return", message)
    trial.record("logits after `load`", logits[0], "batch seq vocab", tolerance=EITHER_GELU)


_NEXT_LINE = "\n        "
_LOGITS = "self.norm(x) @ self.tokens.weight.T"
_SCALE = "math.sqrt(q.shape[-1])"
_BLOCKS = (
    course_lib.attention,
    course_lib.MultiHeadAttention,
    course_lib.GroupedQueryAttention,
    course_lib.EncoderBlock,
    course_lib.CausalLM,
    nn.MultiheadAttention,
    nn.TransformerEncoderLayer,
)

EXERCISE = CodeExercise(
    reference=BlankPageGPT,
    title="a blank page",
    difficulty="Hard",
    minutes=35,
    criteria=(
        Criterion("size", 1, _size),
        Criterion("first loss", 1, _first_loss),
        Criterion("behaviour", 2, _behaviour),
        Criterion("given weights", 4, _loaded),
    ),
    off_limits=OffLimits(
        "attention or blocks from torch or `course_lib`",
        ("scaled_dot_product_attention",),
        _BLOCKS,
    ),
    is_unaided=True,
    local_names="table _ block name places is_later x heads block normed q k v layer scores mixed "
    "own name",
    mistakes=(
        Mistake(
            "output_not_tied",
            "You have a second table's worth of parameters.",
            "The logits come from the token table itself. An output layer must share its tensor.",
            {
                "self.norm = nn.RMSNorm(d_model)": f"self.norm = nn.RMSNorm(d_model){_NEXT_LINE}"
                "self.head = nn.Linear(d_model, vocab, bias=False)",
                _LOGITS: "self.head(self.norm(x))",
                "own = {": 'own = {"head.weight": weights["tokens"]} | {',
            },
        ),
        Mistake(
            "large_first_weights",
            "Your model starts out very sure of itself.",
            "`nn.Embedding` starts with a spread of 1, and here the table also makes the logits.",
            {"std=0.02": "std=1.0"},
        ),
        Mistake(
            "no_mask",
            "Every token attends to every token.",
            "Nothing outside the model supplies a mask. Make it in `forward`.",
            {"scores.masked_fill(is_later, -math.inf)": "scores"},
        ),
        Mistake(
            "mask_reversed",
            "Each token attends to the later ones, not the earlier ones.",
            "Rows are queries and columns are keys. Which triangle do you block?",
            {"places > places": "places < places"},
        ),
        Mistake(
            "no_positions",
            "You never add the positions' vectors.",
            "Row `t` of that table is added to the token at place `t`.",
            {"+ self.positions(places)": ""},
        ),
        Mistake(
            "heads_only_reshaped",
            "Your heads hold pieces of different tokens.",
            "A reshape only regroups neighbours in memory. Which axis has to move afterwards?",
            {"view(heads).transpose(1, 2)": "view(len(ids), self.n_heads, len(places), -1)"},
        ),
        Mistake(
            "merged_without_moving",
            "You join the heads without moving their axis back.",
            "Undo the split step by step, in the opposite order.",
            {"mixed.transpose(1, 2).flatten(2)": "mixed.reshape(x.shape)"},
        ),
        Mistake(
            "not_scaled",
            "You do not scale the scores.",
            "Divide by the root of the length of one head's keys.",
            {f"/ {_SCALE}": ""},
        ),
        Mistake(
            "scaled_by_d_model",
            "You scale the scores by the root of `d_model`.",
            "Each dot product has only one head's features in it.",
            {_SCALE: "math.sqrt(x.shape[-1])"},
        ),
        Mistake(
            "residual_from_the_norm",
            "You add attention's output to the normed vector.",
            "In Pre-LN only the sublayer reads the norm. The residual stream goes round it.",
            {"x + block.out": "normed + block.out"},
        ),
        Mistake(
            "relu",
            "Your feed-forward layer uses ReLU.",
            "The specification asks for GELU.",
            {"F.gelu": "F.relu"},
        ),
        Mistake(
            "final_norm_unused",
            "You never apply the final norm.",
            "It comes between the last block and the logits.",
            {"self.norm(x) @": "x @"},
        ),
        Mistake(
            "gains_not_loaded",
            "Your norms keep their gains of 1 after `load`.",
            "There are two in each block, and a final one.",
            {"weights[name] for": 'weights[name] ** ("norm" not in name) for'},
        ),
        Mistake(
            "not_all_loaded",
            "Your `load` leaves some parameters as they were.",
            "`load_state_dict` says which names it misses, unless you pass `strict=False`.",
            {"self.load_state_dict(own)": "pass"},
        ),
    ),
    hints=Hints(
        idea="Work from the inside out: attention, then a block, then the model. Try each on a "
        "random tensor before you go on, and run your three tests on the whole.",
        formula="A block has $12d^2 + 2d$ parameters, where $d$ is `d_model`. Outside the blocks "
        "there are the two tables and $d$ more.",
        outline="Write a class for a block, and keep the blocks in an `nn.ModuleList`. Make the "
        "mask in `forward`, from the length of the ids. In `load`, pair each of your parameters "
        "with its tensor, and `copy_` it under `torch.no_grad()`.",
    ),
    help={
        "My number of parameters is wrong": "Print the name and shape of each. `nn.Linear` has a "
        "bias unless you pass `bias=False`, and blocks in a plain list are not counted.",
        "It says that my model has idle parameters": "Your own `idle_parameters` will name them. "
        "Look for a layer that you make and never call, or one that you call in another's place.",
        "Only the given weights fail": "Your model is a sound one, but not quite this one. Read "
        "the specification against your code, a line at a time, and then check `load`.",
    },
)
