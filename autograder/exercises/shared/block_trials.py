"""Trials that encoder and decoder blocks, and stacks of them, have in common."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from autograder.spec.exercise import Criterion
from autograder.spec.trial import Trial

AXES = "batch seq d_model"
# Drops everything, and still lets a hand-written dropout divide by 1 - p.
DROP_ALL = 1 - 1e-9
_RATE = 0.4
_WATCHED_PARAMETERS = ("norm1.weight", "self_attn.q_proj.weight", "norm2.weight", "ffn.up.weight")


def widths(trial: Trial) -> tuple[int, int, int]:
    """d_model, n_heads and d_ff. d_model is even, for the position table."""
    n_heads = trial.random.choice([2, 3])
    d_model = 4 * n_heads
    return d_model, n_heads, d_model + trial.random.choice([1, 3, 5])


def _is_present(added: Tensor) -> Tensor:
    return added.abs() > 1e-5


def _judge_dropout(trial: Trial, name: str, whole: Tensor, thinned: Tensor, is_sound: bool) -> None:
    """Each property is held against an answer only if those before it stand."""
    kept = _is_present(thinned)
    scaled_up = torch.allclose(thinned, whole / (1 - _RATE) * kept, atol=1e-4, rtol=1e-3)
    properties = {
        f"With the other sublayers silenced, {name} adds nothing to the output.": _is_present(
            whole
        ).any(),
        f"In eval mode, some of what {name} adds is dropped.": _is_present(whole).float().mean()
        > 0.9,
        f"In training, single numbers of what {name} adds should be dropped at random.": (
            kept.any(dim=-1) & ~kept.all(dim=-1)
        ).any(),
        f"In training, {name} is not scaled as by one dropout at the given rate.": scaled_up,
    }
    for if_broken, holds in properties.items():
        trial.same(if_broken, bool(holds) or not is_sound, True)
        is_sound &= bool(holds)


@dataclass(frozen=True)
class BlockTrials:
    """`last_layers` names the layer that ends each sublayer. Three of them mean a decoder."""

    last_layers: tuple[str, ...]
    is_stack: bool = False

    def _build(
        self, answer: Any, trial: Trial, d: tuple[int, ...], *options: Any, depth: int
    ) -> Any:
        return trial.build(answer, *[depth] * self.is_stack, *d, *options)

    def _inputs(self, trial: Trial, d_model: int, same_length: bool = True) -> list[Tensor]:
        """x, and a decoder's memory. At one length, mixing them up gives numbers to name."""
        batch, seq, source = trial.sizes(3, low=3)
        lengths = (seq, seq if same_length else source)[: len(self.last_layers) - 1]
        return [trial.normal(batch, length, d_model, scale=2) for length in lengths]

    def _masks(self, trial: Trial, inputs: list[Tensor]) -> list[Tensor]:
        (batch, seq, _), *memory = (each.shape for each in inputs)
        return [
            trial.mask(batch, 1, seq, seq),
            *(trial.mask(batch, 1, 1, shape[1]) for shape in memory),
        ]

    def pre_ln(self, answer: Any, trial: Trial) -> None:
        d = widths(trial)
        module = self._build(answer, trial, d, depth=2)
        if self.is_stack:
            trial.same("Your stack does not have `n_layers` layers.", len(module.layers), 2)
        trial.record("Pre-LN output", trial.call(module, *self._inputs(trial, d[0])), AXES)

    def post_ln(self, answer: Any, trial: Trial) -> None:
        d = widths(trial)
        module = self._build(answer, trial, d, 0.0, False, depth=2)
        trial.record("Post-LN output", trial.call(module, *self._inputs(trial, d[0])), AXES)

    def _placements(self) -> dict[str, bool]:
        # A block may have a branch for each placement. A stack only passes the flag on.
        return {"Pre-LN": True} if self.is_stack else {"Pre-LN": True, "Post-LN": False}

    def masks(self, answer: Any, trial: Trial) -> None:
        d = widths(trial)
        inputs = self._inputs(trial, d[0])
        names = ("mask",) if len(inputs) == 1 else ("self_mask", "memory_mask")
        masks: dict[str, Tensor | None] = dict(zip(names, self._masks(trial, inputs), strict=True))
        for name, norm_first in self._placements().items():
            module = self._build(answer, trial, d, 0.0, norm_first, depth=2)
            output = trial.call(module, *inputs, *masks.values())
            trial.record(f"masked {name} output", output, AXES)
            for left_out in masks:
                others = {**masks, left_out: None}.values()
                without = trial.call(module, *inputs, *others)
                trial.differ(f"`{left_out}` has no effect on your {name} output.", output, without)

    def dropout(self, answer: Any, trial: Trial) -> None:
        d = widths(trial)
        inputs = self._inputs(trial, d[0])
        for name, norm_first in self._placements().items():
            module = self._build(answer, trial, d, DROP_ALL, norm_first, depth=1)
            trial.record(f"{name} output in eval mode", trial.call(module, *inputs), AXES)
            trial.run(module.train)
            trial.record(
                f"{name} output when everything is dropped", trial.call(module, *inputs), AXES
            )

    def dropout_rate(self, answer: Any, trial: Trial) -> None:
        d = widths(trial)
        inputs = [each.detach() for each in self._inputs(trial, d[0])]
        has_skip_path = self._judge_branches(trial, trial.build(answer, *d, _RATE), inputs, "")
        trial.same(
            "With every sublayer silenced, your Pre-LN block changes its input.",
            has_skip_path,
            True,
        )
        # With norms that do nothing, Post-LN also adds each branch to an untouched stream.
        block = trial.build(answer, *d, _RATE, False)
        for number in range(1, len(self.last_layers) + 1):
            block.get_submodule(f"norm{number}").forward = lambda x: x
        self._judge_branches(trial, block, inputs, " under Post-LN")

    def _judge_branches(self, trial: Trial, block: Any, inputs: list[Tensor], where: str) -> bool:
        """With the other sublayers silenced, each number of a branch is gone or scaled up.

        Returns whether the input gets through intact, without which nothing is judged.
        """
        block.requires_grad_(False)
        layers = {name: block.get_submodule(name) for name in self.last_layers}
        originals = {name: (layer.weight.data, layer.bias.data) for name, layer in layers.items()}

        def added_by(active: str, training: bool) -> Tensor:
            for name, layer in layers.items():
                layer.weight.data, layer.bias.data = (w * (name == active) for w in originals[name])
            return trial.call(block.train(training), *inputs) - inputs[0]

        has_skip_path = not _is_present(added_by("", False)).any()
        for name in layers:
            whole, thinned = added_by(name, False), added_by(name, True)
            _judge_dropout(
                trial, f"`{name.partition('.')[0]}`{where}", whole, thinned, has_skip_path
            )
        return has_skip_path

    def gradients(self, answer: Any, trial: Trial) -> None:
        d = widths(trial)
        inputs = self._inputs(trial, d[0], same_length=False)
        module = self._build(answer, trial, d, depth=3).train()
        output = trial.call(module, *inputs, *self._masks(trial, inputs))
        trial.record("output in training, with the default options", output, AXES)
        named = dict(zip(("x", "memory"), inputs, strict=False))
        if not self.is_stack:
            named |= {name: module.get_parameter(name) for name in _WATCHED_PARAMETERS}
        trial.gradients(output, None, **named)


ENCODER_SUBLAYERS = ("self_attn.out_proj", "ffn.down")
DECODER_SUBLAYERS = ("self_attn.out_proj", "cross_attn.out_proj", "ffn.down")


def block_criteria(trials: BlockTrials) -> tuple[Criterion, ...]:
    return (
        Criterion("Pre-LN", 1, trials.pre_ln),
        Criterion("Post-LN", 1, trials.post_ln),
        Criterion("masks", 1, trials.masks),
        Criterion("dropout's place", 0.75, trials.dropout),
        Criterion("dropout's rate", 0.25, trials.dropout_rate),
        Criterion("gradients", 1, trials.gradients),
    )
