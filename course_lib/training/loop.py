"""The training loop, for any model that maps a source and a shifted target to logits."""

import copy
import math
import random
import sys
import time
from collections.abc import Callable, Iterator
from itertools import count, islice
from pathlib import Path

import torch
from torch import Tensor, nn
from tqdm import tqdm

from course_lib.data.corpus import END_ID, PAD_ID, START_ID, Corpus
from course_lib.errors import OneSentence, Stopped
from course_lib.speed.unpadded import without_padding
from course_lib.training.checkpoints import Checkpoint
from course_lib.training.hardware import best_device, has_native_bfloat16, own_random_numbers
from course_lib.training.history import History
from course_lib.training.optimizer import RecipeOptimizer
from course_lib.training.parts import REFERENCE_PARTS, Parts
from course_lib.training.recipe import Recipe

KEEP_EVERY = 50  # steps; a stopped run goes back to the latest state that it kept


class Run:
    """A model and the state of its training. With `checkpoint`, it is saved there, or resumed."""

    def __init__(
        self,
        model: nn.Module,
        corpus: Corpus,
        recipe: Recipe,
        parts: Parts = REFERENCE_PARTS,
        *,
        checkpoint: str | Path | None = None,
        save_every: int = 200,
        device: str | torch.device | None = None,
    ) -> None:
        self.corpus, self.recipe, self.parts, self.save_every = corpus, recipe, parts, save_every
        self.device = torch.device(device) if device else best_device()
        self.model = model.to(self.device)
        self.is_mixed = recipe.mixed_precision and has_native_bfloat16(self.device)
        self.dtype = torch.bfloat16 if self.is_mixed else torch.float32
        self.optimizer = RecipeOptimizer(model, recipe, parts, self.dtype)
        self.file = (
            Checkpoint(Path(checkpoint), model, self.optimizer, corpus) if checkpoint else None
        )
        self.history = self.file.resume() if self.file else History()
        self._keep()

    def __repr__(self) -> str:
        return f"a run on the {self.device.type}, after {len(self.history):,} of its steps"

    def train(self, watch: Callable[[int], None] | None = None, progress: bool = True) -> History:
        """Take the steps that are left. `watch` gets the number done, first and after each one.

        After an interrupt, the run is back at a recent step and can be trained again.
        """
        steps = self.recipe.steps
        try:
            if len(self.history) < steps:
                self._take_steps(watch or (lambda done: None), progress)
            elif progress:
                print(f"This run has had all of its {steps:,} steps.")
        except KeyboardInterrupt:
            reached = len(self.history)
            self._go_back()  # the interrupt may have fallen in the middle of an update
            raise Stopped(
                f"Stopped at step {reached:,} of {steps:,}. "
                f"Run this again to go on from step {len(self.history):,}."
            ) from None
        finally:
            self.model.eval()
        return self.history

    def _take_steps(self, watch: Callable[[int], None], progress: bool) -> None:
        recipe, history, done = self.recipe, self.history, len(self.history)
        batches = islice(shuffled_batches(self.corpus, recipe, self.parts), done, recipe.steps)
        started = time.perf_counter() - (history.seconds[-1] if done else 0.0)
        model = self.model.train()
        if recipe.unpadded:
            model = without_padding(model, END_ID, self.dtype)
        watch(done)
        with _bar(done, recipe.steps, progress) as bar, own_random_numbers(self.device) as seed:
            for step, rows in enumerate(batches, start=done):
                seed(recipe.seed_at(step))  # a resumed run draws the same dropout
                history.losses.append(self._step(model, step, rows))
                history.gradient_norms.append(self.optimizer.gradient_norm)
                history.seconds.append(time.perf_counter() - started)
                bar.set_postfix_str(f"loss {history.loss:.3f}", refresh=False)
                bar.update()
                watch(step + 1)
                is_due = (step + 1) % self.save_every == 0 or step + 1 == recipe.steps
                if is_due or (step + 1) % KEEP_EVERY == 0:
                    self._keep()
                if is_due and self.file:
                    self.file.save(history)

    def _step(self, model: nn.Module, step: int, rows: Tensor) -> float:
        source, target = (trim(ids[rows]).to(self.device) for ids in self.corpus.training_ids)
        self.optimizer.set_rates(step)
        with torch.enable_grad(), torch.autocast(self.device.type, torch.bfloat16, self.is_mixed):
            loss = self.parts.train_step(
                model, self.optimizer, source, target, START_ID, PAD_ID, self._loss
            )
        if not math.isfinite(loss) or math.isinf(self.optimizer.gradient_norm):
            raise BlewUp(
                f"Training blew up at step {step}, with a loss of {loss}. Try lower rates."
            )
        return float(loss)

    def _loss(self, logits: Tensor, target: Tensor, pad_id: int) -> Tensor:
        if smoothing := self.recipe.smoothing:
            return self.parts.label_smoothed_loss(logits.float(), target, pad_id, smoothing)
        return self.parts.sequence_loss(logits.float(), target, pad_id)

    def _stateful(self) -> list[nn.Module | torch.optim.Optimizer]:
        return [self.model, *self.optimizer.optimizers]

    def _keep(self) -> None:
        states = [each.state_dict() for each in self._stateful()]
        self._kept = len(self.history), copy.deepcopy(states)

    def _go_back(self) -> None:
        done, states = copy.deepcopy(self._kept)
        for each, state in zip(self._stateful(), states, strict=True):
            each.load_state_dict(state)
        for entries in vars(self.history).values():
            del entries[done:]
        if self.file:
            self.file.save(self.history)


class BlewUp(OneSentence, FloatingPointError):
    """The loss or the gradient is no longer a finite number."""


def train(
    model: nn.Module,
    corpus: Corpus,
    recipe: Recipe,
    parts: Parts = REFERENCE_PARTS,
    *,
    checkpoint: str | Path | None = None,
    save_every: int = 200,
    device: str | torch.device | None = None,
    progress: bool = True,
) -> History:
    """Train the model in place, and leave it on the device in eval mode.

    With `checkpoint`, the run is saved there every `save_every` steps and at the end, and the
    same call carries on from the last save. The device defaults to the best there is.
    """
    run = Run(
        model, corpus, recipe, parts, checkpoint=checkpoint, save_every=save_every, device=device
    )
    try:
        return run.train(progress=progress)
    except Stopped:
        if checkpoint:
            raise
        raise Stopped(
            f"Stopped, with {len(run.history):,} of {recipe.steps:,} steps kept in the model. "
            "This run has no checkpoint, so make a new model and start again."
        ) from None


def shuffled_batches(corpus: Corpus, recipe: Recipe, parts: Parts) -> Iterator[Tensor]:
    """The rows of corpus.training_ids for each batch, pass after pass without end.

    At most the sources are matched in length. A batch of equally long targets would teach the
    model where to end for that batch alone, and the next batch would teach it otherwise.
    """
    lengths = (corpus.training_ids[0] != PAD_ID).sum(dim=1)
    for epoch in count():
        seed = recipe.seed_at(epoch)
        order = torch.randperm(len(lengths), generator=torch.Generator().manual_seed(seed))
        if recipe.unpadded:
            yield from _even_batches(order, lengths[order], recipe.batch_tokens)
        else:
            batches = list(parts.batches_by_length(lengths[order].tolist(), recipe.batch_tokens))
            random.Random(seed).shuffle(batches)
            yield from (order[batch] for batch in batches)


def _even_batches(rows: Tensor, lengths: Tensor, tokens: int) -> tuple[Tensor, ...]:
    """Cut the rows into runs of about `tokens` tokens, with no small one left over."""
    ends, total = lengths.cumsum(dim=0) - 1, int(lengths.sum())
    batch_of_row = ends * math.ceil(total / tokens) // total
    return rows.split(batch_of_row.unique_consecutive(return_counts=True)[1].tolist())


def trim(ids: Tensor) -> Tensor:
    """Drop the columns that are padding in every row."""
    return ids[:, : int((ids != PAD_ID).sum(dim=1).max())]


def _bar(done: int, steps: int, shown: bool) -> tqdm:
    # Plain text on stdout needs no notebook extension, and is not painted red like an error.
    return tqdm(
        initial=done,
        total=steps,
        unit="step",
        ncols=72,
        disable=not shown,
        file=sys.stdout,
        mininterval=1,
    )
