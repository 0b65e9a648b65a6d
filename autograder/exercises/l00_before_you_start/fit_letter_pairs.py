"""Gradient descent, written out with no optimiser."""

from typing import Any

from torch import Tensor

from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib import LetterPairModel, fit_letter_pairs


def _try(answer: Any, trial: Trial, steps: int) -> None:
    letters, width = trial.sizes(2, low=3)
    model = trial.fill(LetterPairModel(letters, width))
    first = trial.integers(12, high=letters)
    second = (first + trial.integers(12, low=1, high=3)) % letters
    before = {name: each.detach().clone() for name, each in model.named_parameters()}
    losses = trial.call(answer, model, first, second, steps, trial.random.uniform(0.5, 0.7))
    trial.record("list of losses", losses, "step")
    for name, parameter in model.named_parameters():
        trial.record(f"change of `{name}`", parameter.detach() - before[name])
    is_plain = not any(isinstance(loss, Tensor) for loss in losses)
    trial.same("Your losses are tensors, not plain numbers.", is_plain, True)


def _one_step(answer: Any, trial: Trial) -> None:
    _try(answer, trial, 1)


def _several_steps(answer: Any, trial: Trial) -> None:
    _try(answer, trial, 4)


_STEP = "parameter.sub_(rate * parameter.grad)"
_LOSS = "F.cross_entropy(model(first), second)"

EXERCISE = CodeExercise(
    reference=fit_letter_pairs,
    title="the training loop",
    difficulty="Medium",
    minutes=15,
    criteria=(
        Criterion("one step", 1.5, _one_step),
        Criterion("several steps", 1.5, _several_steps),
    ),
    may_change_inputs=True,
    local_names="losses _ loss parameter",
    mistakes=(
        Mistake(
            "nothing_moves",
            "The model's parameters never change.",
            "`p = p - ...` only points your variable at a new tensor. `p -= ...` changes the "
            "model's own.",
            {_STEP: "parameter = parameter - rate * parameter.grad"},
        ),
        Mistake(
            "uphill",
            "You step uphill.",
            "The gradient points the way in which the loss grows.",
            {"sub_": "add_"},
        ),
        Mistake(
            "rate_ignored",
            "You step by the whole gradient.",
            "Scale it by `rate`.",
            {"rate * parameter.grad": "parameter.grad"},
        ),
        Mistake(
            "gradients_pile_up",
            "Each step also uses the gradients of all the steps before it.",
            "`backward` adds to `.grad`. What empties it?",
            {"model.zero_grad()": "pass"},
        ),
        Mistake(
            "pairs_reversed",
            "You predict the first letter of each pair from the second.",
            "The model reads `first`. The loss compares its logits with `second`.",
            {_LOSS: "F.cross_entropy(model(second), first)"},
        ),
        Mistake(
            "softmax_twice",
            "You give chances to the loss.",
            "`F.cross_entropy` takes logits, and does the softmax itself.",
            {"model(first)": "model(first).softmax(-1)"},
        ),
        Mistake(
            "loss_after_the_step",
            "You keep the loss that each step ends with.",
            "Keep the one that you took the gradients of. That also saves a second pass.",
            {"loss.item()": f"{_LOSS}.item()"},
        ),
        Mistake(
            "tensors_kept",
            "You keep the losses as tensors.",
            "Each one holds on to the record of how it was computed. `.item()` gives the number.",
            {"loss.item()": "loss"},
        ),
        Mistake(
            "one_step_only",
            "You take one step, whatever `steps` is.",
            "Is your `return` inside the loop?",
            {"range(steps)": "range(1)"},
        ),
    ),
    hints=Hints(
        idea="Each step does what you did on paper: a loss, its gradients, a move downhill. It "
        "must not see the gradients of the step before.",
        formula="Each parameter loses `rate` times its own `.grad`.",
        outline="Start a list. At each step: the logits; the loss; clear the old gradients; "
        "backward; without recording, move each parameter in place; keep the loss as a number.",
    ),
    help={
        "It says that a leaf Variable is used in an in-place operation": "Torch is trying to "
        "record your update as part of the model. Put it inside `with torch.no_grad():`.",
        "`.grad` is `None`": "Nothing is there until `backward` has run, and `zero_grad` takes "
        "it away again. Check their order.",
        "It says that I go backward through the graph a second time": "Work the loss out afresh "
        "in each step, inside the loop.",
    },
)
