"""The training loop, for any model that maps a source and a shifted target to logits."""

import math
import random
import sys
import time
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

import torch
from torch import Tensor, nn
from tqdm import tqdm

from course_lib.data.corpus import PAD_ID, START_ID, Corpus
from course_lib.training.checkpoints import Checkpoint
from course_lib.training.hardware import best_device, has_native_bfloat16, own_random_numbers
from course_lib.training.history import History
from course_lib.training.optimizer import RecipeOptimizer
from course_lib.training.parts import REFERENCE_PARTS, Parts
from course_lib.training.recipe import Recipe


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
    device = torch.device(device) if device else best_device()
    is_mixed = recipe.mixed_precision and has_native_bfloat16(device)
    model.to(device).train()
    optimizer = RecipeOptimizer(model, recipe, parts, torch.bfloat16 if is_mixed else torch.float32)
    file = Checkpoint(Path(checkpoint), model, optimizer, corpus) if checkpoint else None
    history = file.resume() if file else History()

    def loss_fn(logits: Tensor, target: Tensor, pad_id: int) -> Tensor:
        if recipe.smoothing:
            return parts.label_smoothed_loss(logits.float(), target, pad_id, recipe.smoothing)
        return parts.sequence_loss(logits.float(), target, pad_id)

    done = len(history)
    batches = islice(shuffled_batches(corpus, recipe, parts), done, recipe.steps)
    started = time.perf_counter() - (history.seconds[-1] if done else 0.0)
    with _bar(done, recipe.steps, progress) as bar, own_random_numbers(device) as seed:
        for step, rows in enumerate(batches, start=done):
            seed(recipe.seed_at(step))  # a resumed run draws the same dropout
            source, target = (trim(ids[rows]).to(device) for ids in corpus.training_ids)
            optimizer.set_rates(step)
            with torch.enable_grad(), torch.autocast(device.type, torch.bfloat16, is_mixed):
                loss = parts.train_step(model, optimizer, source, target, START_ID, PAD_ID, loss_fn)
            if not math.isfinite(loss) or math.isinf(optimizer.gradient_norm):
                raise FloatingPointError(
                    f"Training blew up at step {step}, with a loss of {loss}. Try lower rates."
                )
            history.losses.append(float(loss))
            history.gradient_norms.append(optimizer.gradient_norm)
            history.seconds.append(time.perf_counter() - started)
            bar.set_postfix_str(f"loss {history.loss:.3f}", refresh=False)
            bar.update()
            if file and (len(history) % save_every == 0 or len(history) == recipe.steps):
                file.save(history)
    model.eval()
    return history


def shuffled_batches(corpus: Corpus, recipe: Recipe, parts: Parts) -> Iterator[Tensor]:
    """The rows of corpus.training_ids for each batch, pass after pass without end.

    Only the sources are matched in length. A batch of equally long targets would teach the
    model where to end for that batch alone, and the next batch would teach it otherwise.
    """
    lengths = (corpus.training_ids[0] != PAD_ID).sum(dim=1)
    for epoch in count():
        seed = recipe.seed_at(epoch)
        order = torch.randperm(len(lengths), generator=torch.Generator().manual_seed(seed))
        batches = list(parts.batches_by_length(lengths[order].tolist(), recipe.batch_tokens))
        random.Random(seed).shuffle(batches)
        yield from (order[batch] for batch in batches)


def trim(ids: Tensor) -> Tensor:
    """Drop the columns that are padding in every row."""
    return ids[:, : int((ids != PAD_ID).sum(dim=1).max())]


def _bar(done: int, steps: int, shown: bool) -> tqdm:
    # Plain text on stdout needs no notebook extension, and is not painted red like an error.
    return tqdm(
        initial=done, total=steps, unit="step", disable=not shown, file=sys.stdout, mininterval=1
    )
