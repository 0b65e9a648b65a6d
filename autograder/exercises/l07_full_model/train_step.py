"""One step of training, tried on a model small enough to see through."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from autograder.exercises.l07_full_model.shared import NOT_SHIFTED, SHIFTED_TWICE
from autograder.exercises.shared.masks import padded
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib import sequence_loss, train_step

_VOCAB = 9


class _Model(nn.Module):
    """Looks its logits up by token, and remembers the decoder's input."""

    def __init__(self) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.empty(2, _VOCAB, _VOCAB))
        self.read = torch.empty(0)

    def encode(self, source: Tensor) -> Tensor:
        return self.table[0][source]

    def decode(self, target: Tensor, memory: Tensor, source: Tensor) -> Tensor:
        self.read = target
        return 5 * (self.table[1][target] + memory.mean(dim=1, keepdim=True))

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        return self.decode(target, self.encode(source), source)


class _Descent:
    """Plain gradient descent. torch's own optimisers take a second to import."""

    def __init__(self, model: _Model) -> None:
        self._model = model

    def zero_grad(self, set_to_none: bool = True) -> None:
        self._model.zero_grad(set_to_none)

    def step(self) -> None:
        if self._model.table.grad is not None:
            self._model.table.data -= 0.3 * self._model.table.grad


def _steps(
    answer: Any,
    trial: Trial,
    count: int,
    loss_fn: Callable[..., Tensor],
    start_id: int,
    pad_id: int,
) -> tuple[Any, bool]:
    """Returns the last loss, and whether the model is still in training mode."""
    model = trial.fill(_Model()).train()
    optimizer = _Descent(model)
    batch, source_length, target_length = trial.sizes(3, low=3)
    for step in range(1, count + 1):
        source, target = (
            padded(trial, batch, n, pad_id, _VOCAB) for n in (source_length, target_length)
        )
        before = model.table.detach().clone()
        loss = trial.call(answer, model, optimizer, source, target, start_id, pad_id, loss_fn)
        trial.record(f"decoder input in step {step}", model.read, "batch target")
        trial.record(f"loss in step {step}", loss)
        trial.record(f"change to the weights in step {step}", model.table - before)
    return loss, model.training


def _one_step(answer: Any, trial: Trial) -> None:
    _steps(answer, trial, 1, sequence_loss, start_id=1, pad_id=0)


def _several_steps(answer: Any, trial: Trial) -> None:
    _steps(answer, trial, 3, sequence_loss, start_id=1, pad_id=0)


def _interface(answer: Any, trial: Trial) -> None:
    def other_loss(logits: Tensor, target: Tensor, pad_id: int) -> Tensor:
        return sequence_loss(logits / 2, target, pad_id)

    loss, is_training = _steps(answer, trial, 1, other_loss, *trial.sizes(2, low=3))
    trial.same("Your loss is not a plain Python number.", isinstance(loss, float), True)
    trial.same("Your step leaves the model in eval mode.", is_training, True)


_SHIFT = "shift_right(target, start_id)"
_CLEAR, _BACKWARD, _STEP = "optimizer.zero_grad()", "loss.backward()", "optimizer.step()"

EXERCISE = CodeExercise(
    reference=train_step,
    title="a training step",
    difficulty="Easy",
    minutes=10,
    criteria=(
        Criterion("one step", 1, _one_step),
        Criterion("several steps", 0.5, _several_steps),
        Criterion("arguments and result", 0.5, _interface),
    ),
    local_names="logits loss",
    mistakes=(
        Mistake.of(NOT_SHIFTED, {_SHIFT: "target"}),
        Mistake.of(SHIFTED_TWICE, {_SHIFT: f"shift_right({_SHIFT}, start_id)"}),
        Mistake.of(
            SHIFTED_TWICE, {"(logits, target, pad_id)": "(logits[:, :-1], target[:, 1:], pad_id)"}
        ),
        Mistake(
            "scored_on_its_input",
            "You score the model on the shifted target, which is its own input.",
            "Only the decoder's input is shifted. Do you overwrite `target`?",
            {_SHIFT: f"(target := {_SHIFT})"},
        ),
        Mistake(
            "no_start_token",
            "The decoder never reads the start token, so it never learns to write a first token.",
            "These targets do not begin with one. You have a function that adds it.",
            {
                _SHIFT: "target[:, :-1]",
                "(logits, target, pad_id)": "(logits, target[:, 1:], pad_id)",
            },
        ),
        Mistake(
            "no_end_token",
            "You drop the target's last position, so the longest rows never learn their end token.",
            "Shifting has already made room for the start token. Score every position.",
            {_SHIFT: "shift_right(target := target[:, :-1], start_id)"},
        ),
        Mistake(
            "softmax_before_cross_entropy",
            "You pass probabilities to the loss.",
            "It takes logits, and has the softmax inside it.",
            {"loss = loss_fn(logits": "loss = loss_fn(logits.softmax(-1)"},
        ),
        Mistake(
            "gradients_not_cleared",
            "Each step's gradients are added to those of the steps before it.",
            "`backward` adds to `.grad`. It never overwrites it.",
            {_CLEAR: "pass"},
        ),
        Mistake(
            "weights_never_change",
            "Your step leaves the weights as they were.",
            "It needs `backward` and then `step`, both called, with no clearing between them.",
            {_STEP: "pass"},
        ),
        Mistake(
            "step_before_backward",
            "You update the weights before this batch's gradients exist.",
            "The optimiser uses whatever is in `.grad` at the moment of `step`.",
            {_STEP: "pass", _CLEAR: f"{_STEP}; {_CLEAR}"},
        ),
        Mistake(
            "loss_fn_ignored",
            "You do not use the `loss_fn` that you are given.",
            "Lesson 8 will pass another loss to the same step.",
            {"loss = loss_fn(": "loss = sequence_loss("},
        ),
        Mistake(
            "returns_a_tensor",
            "You return the loss as a tensor.",
            "A list of those would keep every step's graph alive. Return a Python number.",
            {"loss.item()": "loss"},
        ),
    ),
    hints=Hints(
        idea="Clear, predict, score, differentiate, update. The model reads the shifted target "
        "and is scored on the unshifted one.",
        formula=r"$L = \text{loss}(\text{model}(x, \text{shift}(y)),\ y)$, and the optimiser moves "
        r"the weights against $\nabla L$.",
        outline="Clear the gradients. Get logits from the source and the shifted target. Call "
        "`loss_fn`. Call `backward` on its result, and `step` on the optimiser. Return a float.",
    ),
    help={
        "The first step is right and the second is not": "Something is left over from the first.",
    },
)
