"""The whole training loop, on a model small enough to follow exactly."""

from typing import Any

import torch
from torch import Tensor, nn

from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib import training_loop

NO_CLIPPING = 1000.0


class _Model(nn.Module):
    """Halves its logits in eval mode: like dropout, but with nothing random."""

    def __init__(self, vocab: int) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.empty(vocab, vocab))
        self.bias = nn.Parameter(torch.empty(vocab))

    def forward(self, ids: Tensor) -> Tensor:
        return (self.table[ids] + self.bias) * (3 if self.training else 1.5)


class _Descent:
    """Plain gradient descent. Making one of torch's optimisers takes a second the first time."""

    def __init__(self, model: nn.Module) -> None:
        self.param_groups: list[Any] = [{"params": [p], "lr": 0.1} for p in model.parameters()]

    def zero_grad(self, set_to_none: bool = True) -> None:
        for group in self.param_groups:
            group["params"][0].grad = None

    def step(self) -> None:
        for group in self.param_groups:
            if (weight := group["params"][0]).grad is not None:
                weight.data -= group["lr"] * weight.grad


def _try(answer: Any, trial: Trial, steps: int, max_norm: float, evaluates: bool = False) -> None:
    batch, length, vocab = trial.sizes(3)
    model = trial.fill(_Model(vocab)).train(not evaluates)
    batches = [tuple(trial.integers(2, batch, length, high=vocab)) for _ in range(steps)]
    rates = [trial.random.uniform(0.5, 0.6) + 0.3 * step for step in range(steps)]
    before = [parameter.detach().clone() for parameter in model.parameters()]
    losses, tables = [], []

    def report(loss: Any) -> None:
        losses.append(loss)
        tables.append(model.table.detach() - before[0])
        model.train(not evaluates)

    trial.run(answer, model, _Descent(model), iter(batches), list(rates), max_norm, report)
    trial.record("number of calls to `report`", len(losses))
    trial.record("reported loss", losses, "step")
    trial.record("change of the model's table", model.table.detach() - before[0])
    trial.record("change of the model's bias", model.bias.detach() - before[1])
    is_plain = not any(isinstance(loss, Tensor) for loss in losses)
    trial.same("You give `report` a tensor, not a plain number.", is_plain, True)
    is_after = not tables or torch.equal(tables[-1], model.table.detach() - before[0])
    trial.same("The weights change after your last call to `report`.", is_after, True)


def _one_step(answer: Any, trial: Trial) -> None:
    _try(answer, trial, 1, NO_CLIPPING)


def _several_steps(answer: Any, trial: Trial) -> None:
    _try(answer, trial, 3, NO_CLIPPING)


def _clipping(answer: Any, trial: Trial) -> None:
    _try(answer, trial, 1, trial.random.uniform(0.05, 0.08))


def _modes(answer: Any, trial: Trial) -> None:
    _try(answer, trial, 2, NO_CLIPPING, evaluates=True)


_CLIP = "clip_gradients(list(model.parameters()), max_norm)"
_LOSS = "F.cross_entropy(logits, targets.flatten())"
_NEXT_LINE = "\n        "

EXERCISE = CodeExercise(
    reference=training_loop,
    title="the whole loop",
    difficulty="Hard",
    minutes=15,
    criteria=(
        Criterion("one step", 1, _one_step),
        Criterion("several steps", 1, _several_steps),
        Criterion("clipping", 0.5, _clipping),
        Criterion("training mode", 0.5, _modes),
    ),
    may_change_inputs=True,
    local_names="rate inputs targets group logits loss",
    mistakes=(
        Mistake(
            "no_update",
            "The weights never change.",
            "`backward` only works out gradients, and they must still be there at `step`.",
            {"optimizer.step()": "pass"},
        ),
        Mistake(
            "gradients_pile_up",
            "Each step also uses the gradients of all the steps before it.",
            "`backward` adds to `.grad`. What empties it?",
            {"optimizer.zero_grad()": "pass"},
        ),
        Mistake(
            "rate_not_set",
            "The optimiser keeps the rate that it came with.",
            'It reads `group["lr"]` from each of its `param_groups`, at the moment of `step`.',
            {'group["lr"] = rate': "optimizer.lr = rate"},
        ),
        Mistake(
            "first_group_only",
            "You set the rate of only the first group of parameters.",
            "There may be several in `param_groups`.",
            {"optimizer.param_groups": "optimizer.param_groups[:1]"},
        ),
        Mistake(
            "rate_set_late",
            "Each step uses the rate of the step before.",
            "Set the rate before the update.",
            {
                'group["lr"] = rate': "pass",
                "optimizer.step()": f"optimizer.step(){_NEXT_LINE}"
                "[group.update(lr=rate) for group in optimizer.param_groups]",
            },
        ),
        Mistake(
            "loss_summed",
            "You add the tokens' losses up.",
            "Take their mean, so that the size of a step does not depend on that of a batch.",
            {_LOSS: f"{_LOSS} * len(logits)"},
        ),
        Mistake(
            "softmax_twice",
            "You give probabilities to the loss.",
            "`F.cross_entropy` takes logits, and does the softmax itself.",
            {"cross_entropy(logits,": "cross_entropy(logits.softmax(-1),"},
        ),
        Mistake(
            "shifted_again",
            "You shift the targets by one more place.",
            "`text_windows` has already lined each input up with the token after it.",
            {
                "model(inputs)": "model(inputs)[:, :-1]",
                "targets.flatten()": "targets[:, 1:].flatten()",
            },
        ),
        Mistake(
            "token_zero_ignored",
            "You leave token 0 out of the loss.",
            "Windows have no padding, so 0 is a token like any other.",
            {"targets.flatten())": "targets.flatten(), ignore_index=0)"},
        ),
        Mistake(
            "not_clipped",
            "Your gradients are not clipped when the update uses them.",
            "Clipping has to come after `backward` and before `step`.",
            {_CLIP: "pass"},
        ),
        Mistake(
            "left_in_eval_mode",
            "You train the model in whichever mode you find it.",
            "In eval mode dropout is off. Which call switches it back on?",
            {"model.train()": "pass"},
        ),
        Mistake(
            "training_mode_set_once",
            "You put the model in training mode only at the start.",
            "`report` may switch to eval mode to score it, and dropout would then stay off.",
            {"model.train()": "model.train(model.training or rate == rates[0])"},
        ),
        Mistake(
            "tensor_reported",
            "You give `report` the loss as a tensor.",
            "A list of those would keep every step's graph alive. `.item()` gives the number.",
            {"loss.item()": "loss"},
        ),
        Mistake(
            "reported_before_the_update",
            "You call `report` before the update.",
            "It may save the model, which would then be a step behind.",
            {"optimizer.step()": "report(loss.item())", "report(loss.item())": "optimizer.step()"},
        ),
    ),
    hints=Hints(
        idea="Ask of each job what it needs to have happened already. Clipping needs gradients, "
        "and the update needs both the clipped gradients and this step's rate.",
        formula="`F.cross_entropy` takes logits of shape (tokens, vocab) and targets of shape "
        "(tokens,), and returns the mean loss.",
        outline="For each rate and batch: training mode; the rate, in every group; logits; loss; "
        "clear the old gradients; backward; clip; step; report.",
    ),
    help={
        "`F.cross_entropy` complains about sizes": "It wants the vocabulary on axis 1. Merge the "
        "batch and length axes of the logits, and flatten the targets to match.",
        "I cannot index `batches`, or take its length": "It makes each batch only when asked. "
        "`zip` walks along it and a list together.",
    },
)
