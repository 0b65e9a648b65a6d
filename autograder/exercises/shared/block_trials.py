"""Trials that encoder and decoder blocks, and stacks of them, have in common."""

from dataclasses import dataclass
from typing import Any

from torch import Tensor

from autograder.exercises.shared.branches import RATE, judge_branches
from autograder.exercises.shared.layers import values_of
from autograder.exercises.shared.quick_layers import quickly
from autograder.spec.exercise import Criterion
from autograder.spec.trial import Trial

AXES = "batch seq d_model"
# Drops everything, and still lets a hand-written dropout divide by 1 - p.
DROP_ALL = 1 - 1e-9
_WATCHED_PARAMETERS = ("norm1.weight", "self_attn.q_proj.weight", "norm2.weight", "ffn.up.weight")


def widths(trial: Trial) -> tuple[int, int, int]:
    """d_model, n_heads and d_ff. d_model is even, for the position table."""
    n_heads = trial.random.choice([2, 3])
    d_model = 4 * n_heads
    return d_model, n_heads, d_model + trial.random.choice([1, 3, 5])


@dataclass(frozen=True)
class BlockTrials:
    """`last_layers` names the layer that ends each sublayer. Three of them mean a decoder."""

    last_layers: tuple[str, ...]
    is_stack: bool = False

    def _build(
        self, answer: Any, trial: Trial, d: tuple[int, ...], *options: Any, depth: int
    ) -> Any:
        return quickly(trial.build, answer, *[depth] * self.is_stack, *d, *options)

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
            output = values_of(trial, module, *inputs, *masks.values())
            trial.record(f"masked {name} output", output, AXES)
            for left_out in masks:
                others = {**masks, left_out: None}.values()
                without = values_of(trial, module, *inputs, *others)
                trial.differ(f"`{left_out}` has no effect on your {name} output.", output, without)

    def dropout(self, answer: Any, trial: Trial) -> None:
        d = widths(trial)
        inputs = self._inputs(trial, d[0])
        for name, norm_first in self._placements().items():
            module = self._build(answer, trial, d, DROP_ALL, norm_first, depth=1)
            trial.record(f"{name} output in eval mode", values_of(trial, module, *inputs), AXES)
            trial.run(module.train)
            trial.record(
                f"{name} output when everything is dropped", values_of(trial, module, *inputs), AXES
            )

    def dropout_rate(self, answer: Any, trial: Trial) -> None:
        d = widths(trial)
        inputs = [each.detach() for each in self._inputs(trial, d[0])]
        block = self._build(answer, trial, d, RATE, depth=1)
        has_skip_path = judge_branches(trial, block, self.last_layers, inputs, "")
        trial.same(
            "With every sublayer silenced, your Pre-LN block changes its input.",
            has_skip_path,
            True,
        )
        # With norms that do nothing, Post-LN also adds each branch to an untouched stream.
        block = self._build(answer, trial, d, RATE, False, depth=1)
        for number in range(1, len(self.last_layers) + 1):
            block.get_submodule(f"norm{number}").forward = lambda x: x
        judge_branches(trial, block, self.last_layers, inputs, " under Post-LN")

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
