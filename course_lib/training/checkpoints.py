"""Saving a run so that it can carry on as if it had never stopped, and loading its model."""

import hashlib
import os
import pickle
import zlib
from collections.abc import Callable, Iterator
from dataclasses import asdict, fields
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from torch import nn

from course_lib.data.corpus import Corpus, Vocabularies, Vocabulary
from course_lib.errors import InputError
from course_lib.model import Transformer
from course_lib.training.hardware import best_device
from course_lib.training.history import History
from course_lib.training.optimizer import RecipeOptimizer
from course_lib.training.recipe import Recipe, Size, new_model
from course_lib.typed import typed_path

# Edited data is still the same data if it has most of a sample of the old rows.
SAMPLED_ROWS, LEAST_SHARED = 200, 0.8


class CheckpointError(InputError):
    """The file is not a checkpoint of this run. It has been left as it was."""


class Checkpoint:
    """One file that holds a run's weights, vocabularies, optimiser state and history."""

    def __init__(
        self, path: Path, model: nn.Module, optimizer: RecipeOptimizer, corpus: Corpus
    ) -> None:
        self.path, self.model, self.optimizer, self.corpus = path, model, optimizer, corpus
        self.run = {"data": _digest(corpus), "model": _describe(model), **asdict(optimizer.recipe)}

    def save(self, history: History) -> None:
        state = {
            "run": self.run,
            "model": self.model.state_dict(),
            "optimizers": [optimizer.state_dict() for optimizer in self.optimizer.optimizers],
            "history": asdict(history),
            "tokens": _tokens(self.corpus),
            "longest_target": self.corpus.longest_target,
            "rows": list(islice(_row_hashes(self.corpus), SAMPLED_ROWS)),
        }
        self.path.parent.mkdir(parents=True, exist_ok=True)
        # Renaming is atomic, so a run that is killed here still has its previous checkpoint.
        partial = self.path.with_name(self.path.name + ".partial")
        with partial.open("wb") as file:
            torch.save(state, file)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(self.path)

    def resume(self) -> History:
        """Put the saved run into the model and the optimiser, or start the file if it is new."""
        if not self.path.exists():
            self.save(History())  # so that an unwritable path fails now, not after minutes
            return History()
        state = _read(self.path)
        history = History(**state["history"])
        changed = [key for key, value in self.run.items() if state["run"].get(key) != value]
        allowed = {
            "steps": len(history) <= self.optimizer.recipe.steps,
            "data": "data" in changed and self._is_edited_data(state),
        }
        if refused := [key for key in changed if not allowed.get(key)]:
            old, new = state.get("tokens", _tokens(self.corpus)), _tokens(self.corpus)
            tokens = "" if old == new else ", whose tokens were not the same"
            raise CheckpointError(
                f"{self.path} is from a run with different {', '.join(refused)}{tokens}. "
                "Name another file, or delete that one to start again."
            )
        if changed:
            advice = "" if len(history) < self.optimizer.recipe.steps else " Add steps to train on."
            print(f"Resumed at step {len(history):,}, with new {' and '.join(changed)}.{advice}")
        self.model.load_state_dict(state["model"])
        for optimizer, saved in zip(self.optimizer.optimizers, state["optimizers"], strict=True):
            optimizer.load_state_dict(saved)
        return history

    def _is_edited_data(self, state: dict[str, Any]) -> bool:
        if state.get("tokens") != _tokens(self.corpus):
            return False
        shared = set(state["rows"]).intersection(_row_hashes(self.corpus))
        return len(shared) >= LEAST_SHARED * len(state["rows"])


def load_checkpoint(
    path: str | Path, corpus: Corpus | None = None, transformer: Callable[..., Any] = Transformer
) -> tuple[Transformer, Vocabularies]:
    """A checkpoint's model, on the best device in eval mode, and the vocabularies for `predict`.

    A file that holds no vocabularies needs the `corpus` that it was trained on.
    """
    state = _read(Path(path).expanduser())
    if "tokens" in state:
        source, target = map(Vocabulary, state["tokens"])
        vocabularies = Vocabularies(source, target, state["longest_target"])
    elif corpus and _digest(corpus) == state["run"]["data"]:
        vocabularies = Vocabularies(corpus.source_vocab, corpus.target_vocab, corpus.longest_target)
    else:
        raise CheckpointError(
            f"{path} holds no vocabularies, so give the very corpus that it was trained on: "
            "load_checkpoint(path, corpus)."
        )
    try:
        model = new_model(vocabularies, _size(state), transformer)
        model.load_state_dict(state["model"])
    except (KeyError, RuntimeError):
        raise CheckpointError(
            f"The model in {path} has other parts than this class: give its own as transformer=."
        ) from None
    return model.to(best_device()).eval(), vocabularies


def saved_recipe(path: Path) -> Recipe:
    """The recipe of the run in a checkpoint."""
    run = _read(path)["run"]
    return Recipe(**{field.name: run[field.name] for field in fields(Recipe)})


def _read(path: Path) -> dict[str, Any]:
    if not typed_path(path).exists():
        raise CheckpointError(f"There is no file {path}.")
    try:
        state = torch.load(path, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError, OSError, LookupError):
        state = None
    if not isinstance(state, dict) or not {"run", "model", "optimizers", "history"} <= state.keys():
        raise CheckpointError(f"{path} is damaged or is not a checkpoint. Name another file.")
    state["run"].setdefault("unpadded", False)  # the first release had no such setting
    return state


def _tokens(corpus: Corpus) -> list[tuple[str, ...]]:
    return [corpus.source_vocab.tokens, corpus.target_vocab.tokens]


def _digest(corpus: Corpus) -> str:
    data = hashlib.sha256(repr((corpus.source_vocab, corpus.target_vocab)).encode("utf-8"))
    for ids in corpus.training_ids:
        data.update(ids.numpy().tobytes())
    return data.hexdigest()


def _row_hashes(corpus: Corpus) -> Iterator[int]:
    """Hashes, so that a checkpoint can be shared without the text of the data."""
    return (zlib.crc32(ascii((each.source, each.targets)).encode()) for each in corpus.train)


def _size(state: dict[str, Any]) -> Size:
    """Read back from the weights, and from what _describe wrote."""
    weights, said = state["model"], dict(line.split(" ", 1) for line in state["run"]["model"])
    encoder_layers, decoder_layers = (
        len({name.split(".")[2] for name in weights if name.startswith(f"{stack}.layers.")})
        for stack in ("encoder", "decoder")
    )
    block = "encoder.layers.0"
    d_ff, d_model = weights[f"{block}.ffn.up.weight"].shape
    n_heads = int(said[f"{block}.self_attn.n_heads"])
    dropout = max((float(value) for name, value in said.items() if name.endswith(".p")), default=0)
    norm_first = "encoder.final_norm.weight" in weights
    neighbours = "source_embedding.neighbours.weight" in weights
    return Size(
        encoder_layers, decoder_layers, d_model, n_heads, d_ff, dropout, norm_first, neighbours
    )


def _describe(model: nn.Module) -> list[str]:
    """Shapes, and the settings that change what a model computes without changing a shape."""
    shapes = [f"{name} {tuple(value.shape)}" for name, value in model.state_dict().items()]
    settings = [
        f"{name}.{setting} {getattr(module, setting)}"
        for name, module in model.named_modules()
        for setting in ("n_heads", "norm_first", "p")
        if isinstance(getattr(module, setting, None), int | float)
    ]
    return sorted(shapes + settings)
