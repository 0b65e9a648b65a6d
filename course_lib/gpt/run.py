"""One training run: everything around the loop, so that it can be watched, stopped and resumed."""

import hashlib
import math
from collections.abc import Callable
from dataclasses import asdict, astuple, dataclass
from itertools import islice
from pathlib import Path

import psutil
import torch

from course_lib.errors import Stopped
from course_lib.gpt import folder as files
from course_lib.gpt.errors import GPTError, require_whole
from course_lib.gpt.model import new_gpt
from course_lib.gpt.noise import dropping_out, shuffled_batches
from course_lib.gpt.optimizer import MuonAndAdamW
from course_lib.gpt.parts import REFERENCE_PARTS, Parts
from course_lib.gpt.recipe import Recipe, Size
from course_lib.gpt.scoring import Score, score
from course_lib.gpt.seeds import seed_for
from course_lib.gpt.text import Text
from course_lib.training.hardware import best_device

MAX_NORM, KEEP_EVERY = 1.0, 50
LOOK_TOKENS, SAMPLE_TOKENS = 4096, 60


@dataclass(frozen=True)
class Look:
    """The model after `step` steps: its losses on a part of each split, and what it writes."""

    step: int
    train_loss: float
    validation_loss: float
    sample: str

    def __str__(self) -> str:
        return (
            f"step {self.step:5}: loss {self.train_loss:.2f} on training text, "
            f"{self.validation_loss:.2f} held out"
        )


class Run:
    """A new GPT and the state of its training. With `folder`, the run is kept there, or resumed."""

    def __init__(
        self,
        text: Text,
        size: Size,
        recipe: Recipe,
        parts: Parts = REFERENCE_PARTS,
        *,
        folder: str | Path | None = None,
        device: str | torch.device | None = None,
    ) -> None:
        if len(text.train) < 2 * size.context or len(text.validation) < 2:
            raise GPTError(
                f"The text is too short for windows of {size.context} tokens, since it makes only "
                f"{len(text.train) + len(text.validation):,}: use more text or a shorter context."
            )
        device = torch.device(device or best_device())
        _refuse_too_large(size, recipe, len(text.tokenizer), device)
        self.text, self.recipe, self.parts = text, recipe, parts
        self.gpt = new_gpt(text.tokenizer, size, parts, recipe.seed)
        self.gpt.model.to(device)
        self.optimizer = MuonAndAdamW(self.gpt.model, recipe, parts)
        self.losses: list[float] = []
        self.looks: list[Look] = []
        self.folder = None if folder is None else Path(folder).expanduser()
        digest = hashlib.sha256(repr(text.tokenizer.pieces).encode() + text.train.numpy().tobytes())
        self._settings = {"text or merges": digest.hexdigest(), **asdict(size), **asdict(recipe)}
        if self.folder:
            self._resume(self.folder)
        self._keep()

    def __repr__(self) -> str:
        return f"{self.gpt}, after {len(self.losses):,} of {self.recipe.steps:,} steps"

    @property
    def flops(self) -> int:
        """Six for each parameter and each token that has been trained on."""
        tokens = len(self.losses) * self.recipe.batch * self.gpt.size.context
        return 6 * self.gpt.n_parameters * tokens

    def score(self) -> Score:
        """On the held-out text."""
        return score(self.gpt, self.text.validation, self.parts)

    def train(
        self, looks: int = 10, prompt: str = "", show: Callable[[Look], None] = print
    ) -> None:
        """Take the steps that are left. `show` gets a Look at the start, and `looks` more.

        After an error or an interrupt, the run is back at a recent step and can be trained again.
        """
        require_whole("looks", looks, 0, 1000)
        try:
            self._take_steps(looks, prompt, show)
        except BaseException as error:
            reached = len(self.losses)
            self._restore(self._kept)  # an interrupt may have fallen in the middle of an update
            if not isinstance(error, KeyboardInterrupt):
                raise
            raise Stopped(
                f"Stopped at step {reached:,} of {self.recipe.steps:,}. "
                f"Run this again to go on from step {len(self.losses):,}."
            ) from None
        finally:
            self.gpt.model.eval()

    def _take_steps(self, looks: int, prompt: str, show: Callable[[Look], None]) -> None:
        recipe, parts, model = self.recipe, self.parts, self.gpt.model
        due = {math.ceil(recipe.steps * n / looks) for n in range(looks + 1)} if looks else set()
        noise = torch.Generator(self.gpt.device)

        def between_steps() -> None:
            done = len(self.losses)
            if done in due and not any(look.step == done for look in self.looks):
                self.looks.append(self._look(prompt))
                show(self.looks[-1])
            if done % KEEP_EVERY == 0 or done == recipe.steps:
                self._keep()
            noise.manual_seed(seed_for(recipe.seed, "dropout", done))

        def report(loss: float) -> None:
            if not math.isfinite(loss):
                raise GPTError(f"Training blew up at step {len(self.losses)}: try a lower rate.")
            self.losses.append(float(loss))
            between_steps()

        left = range(len(self.losses), recipe.steps)
        rates = [
            parts.learning_rate(n, recipe.steps, recipe.warmup_steps, recipe.rate) for n in left
        ]
        ids, length = self.text.train.to(self.gpt.device), self.gpt.size.context
        batches = shuffled_batches(ids, length, recipe.batch, recipe.seed, parts.text_windows)
        rest = islice(batches, left.start, left.stop)
        if self.looks:
            show(self.looks[-1])  # where an earlier call got to
        between_steps()
        with torch.enable_grad(), dropping_out(model, recipe.dropout, noise):
            parts.training_loop(model, self.optimizer, rest, rates, MAX_NORM, report)

    def _look(self, prompt: str) -> Look:
        train, validation = (
            score(self.gpt, ids, self.parts, most_tokens=LOOK_TOKENS).loss
            for ids in (self.text.train, self.text.validation)
        )
        return Look(len(self.losses), train, validation, self.gpt.write(prompt, SAMPLE_TOKENS))

    def _keep(self) -> None:
        state = {
            "settings": self._settings,
            "model": self.gpt.model.state_dict(),
            "optimizer": self.optimizer.state_dict(),
            "losses": self.losses,
            "looks": [astuple(look) for look in self.looks],
        }
        self._kept = files.pack(state)
        if self.folder:
            files.write_checkpoint(self._kept, self.folder)
            files.write_model(self.gpt, self.folder)

    def _restore(self, content: bytes) -> None:
        state = files.unpack(content)
        self.gpt.model.load_state_dict(state["model"])
        self.optimizer.load_state_dict(state["optimizer"])
        self.losses, self.looks = state["losses"], [Look(*look) for look in state["looks"]]

    def _resume(self, folder: Path) -> None:
        path = folder / files.CHECKPOINT
        advice = "name another folder, or delete that one to start again"
        if not path.is_file():
            if files.holds_a_model(folder):
                raise GPTError(f"{folder} already holds a model: {advice}.")
            return
        content = path.read_bytes()
        saved = files.unpack(content).get("settings")
        if not isinstance(saved, dict):
            raise GPTError(f"{path} is damaged or is not a GPT's checkpoint: {advice}.")
        if changed := [key for key, value in self._settings.items() if saved.get(key) != value]:
            raise GPTError(f"{folder} holds a run with different {', '.join(changed)}: {advice}.")
        self._restore(content)


def _refuse_too_large(size: Size, recipe: Recipe, vocab: int, device: torch.device) -> None:
    """A low estimate of the activations, so that nothing that would fit is refused."""
    per_token = size.layers * (16 * size.d_model + size.n_heads * size.context) + 2 * vocab
    needed = 4 * per_token * recipe.batch * size.context
    if device.type == "cuda":
        memory = torch.cuda.get_device_properties(device).total_memory
    else:
        memory = psutil.virtual_memory().total
    if needed > memory:
        raise GPTError(
            f"A step would need over {needed / 1e9:,.0f} GB of memory, and there is "
            f"{memory / 1e9:,.0f}: use a smaller batch, context or model."
        )
