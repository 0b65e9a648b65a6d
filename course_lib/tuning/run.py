"""Supervised fine-tuning: train an adapter on the assistant's turns of some chats."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import nn

from course_lib.errors import InputError, Stopped
from course_lib.tuning.adapter import Adapter
from course_lib.tuning.chat_model import MAX_TOKENS, Chat
from course_lib.tuning.packing import Tokens, pack

MAX_NORM = 1.0


@dataclass(frozen=True)
class Recipe:
    """AdamW, at a rate that holds for half of the steps and then falls in a straight line."""

    steps: int = 30
    batch: int = 8
    rate: float = 2e-3
    seed: int = 0

    def __post_init__(self) -> None:
        for name, count in (("steps", self.steps), ("batch", self.batch)):
            if not isinstance(count, int) or count < 1:
                raise InputError(f"{name} must be a whole number, 1 or more, not {count!r}.")
        if not 0 < self.rate < 1:
            raise InputError(f"rate must be between 0 and 1, such as 0.002, not {self.rate!r}.")

    def rate_at(self, step: int) -> float:
        return self.rate * min(1, 2 * (self.steps - step) / self.steps)


class Run:
    """A training run that can be stopped and taken up again."""

    def __init__(
        self, adapter: Adapter, chats: Sequence[Chat], recipe: Recipe | None = None
    ) -> None:
        self.adapter, self.recipe = adapter, recipe or Recipe()
        self.examples = [
            tokens for tokens in map(adapter.base.tokens, chats) if len(tokens.ids) <= MAX_TOKENS
        ]
        self.left_out = len(chats) - len(self.examples)
        if not self.examples:
            raise InputError(f"There is no example of {MAX_TOKENS} tokens or fewer to train on.")
        self.optimizer = torch.optim.AdamW(
            adapter.parameters(), betas=(0.9, 0.95), weight_decay=0, foreach=True
        )
        self.losses: list[float] = []

    def __repr__(self) -> str:
        return (
            f"{self.adapter}\n{len(self.examples):,} examples, on the {self.adapter.base.device}, "
            f"at step {len(self.losses)} of {self.recipe.steps}"
        )

    def batch(self, step: int) -> list[Tokens]:
        """The examples of a step. Each pass over them has its own order."""
        size = min(self.recipe.batch, len(self.examples))
        epoch, index = divmod(step, len(self.examples) // size)
        order = random.Random(f"{self.recipe.seed} {epoch}").sample(
            self.examples, len(self.examples)
        )
        return order[index * size : (index + 1) * size]

    def step(self) -> float:
        """Update the adapter on the next batch, and return the loss from before the update."""
        base, batch = self.adapter.base, self.batch(len(self.losses))
        total, loss = sum(sum(each.graded) for each in batch), 0.0
        self.optimizer.zero_grad()
        with self.adapter.applied(), torch.enable_grad():
            for row in pack(batch, base.device):  # a row at a time, which bounds the memory
                hidden = row.hidden(base.model)
                mean = base.parts.answer_loss(hidden, row.ids, row.graded, base.model.logits)
                share = mean * (sum(row.counts) / total)
                share.backward()
                loss += share.item()
        if not math.isfinite(nn.utils.clip_grad_norm_(self.adapter.parameters(), MAX_NORM)):
            raise InputError("The gradients have overflowed. Start again with a lower rate.")
        self.optimizer.param_groups[0]["lr"] = self.recipe.rate_at(len(self.losses))
        self.optimizer.step()
        self.losses.append(loss)
        return loss

    def train(self, after_step: Callable[[], None] = lambda: None) -> None:
        """Take the steps that are left, and print the mean loss five times on the way."""
        steps = self.recipe.steps
        if len(self.losses) == steps:
            print(f"All {steps} steps are done. To start again, make a new adapter and run.")
        elif self.left_out:
            print(f"Examples left out for having over {MAX_TOKENS} tokens: {self.left_out:,}.")
        every = math.ceil(steps / 5)
        try:
            while len(self.losses) < steps:
                self.step()
                after_step()
                if (done := len(self.losses)) % every == 0 or done == steps:
                    recent = self.losses[-every:]
                    print(f"step {done:3} of {steps}: loss {sum(recent) / len(recent):.3f}")
        except KeyboardInterrupt:
            raise Stopped(
                f"Stopped after step {len(self.losses)} of {steps}. Run this again to go on."
            ) from None
