"""A GPT on disk, in the files that `transformers` reads as a Llama model."""

import io
import json
import os
import pickle
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from course_lib.gpt.errors import GPTError
from course_lib.gpt.model import GPT, build, llama_config
from course_lib.gpt.parts import REFERENCE_PARTS, Parts
from course_lib.gpt.recipe import Size
from course_lib.pretrained import llama
from course_lib.pretrained.files import find, read_config, read_weights
from course_lib.pretrained.filling import NoRandomStart, fill, renamed
from course_lib.tokens import BytePairTokenizer
from course_lib.tokens.files import as_json, read_merges
from course_lib.training.hardware import best_device

CHECKPOINT = "checkpoint.pt"
# This key of config.json tells our folders from other people's models.
FORMAT_KEY, FORMAT = "transformer_course_format", 1
_MODEL_FILES = ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json")
_PUBLISHED_NAMES = {
    r"^embedding\.tokens": "model.embed_tokens",
    r"^stack\.final_norm": "model.norm",
    r"^stack\.layers": "model.layers",
    r"\.norm1\.": ".input_layernorm.",
    r"\.norm2\.": ".post_attention_layernorm.",
    r"\.linear\.": ".",
    r"\.out_proj": ".o_proj",
    r"ffn\.(\w+)": r"mlp.\1_proj",
}


def save(gpt: GPT, folder: str | Path) -> None:
    """Write the model and its tokenizer. Only what an earlier `save` wrote is ever replaced."""
    path = Path(folder).expanduser()
    if (path / CHECKPOINT).exists():
        raise GPTError(f"{folder} holds a training run: name another folder.")
    if holds_a_model(path) and not _is_ours(path):
        raise GPTError(f"{folder} holds another model's files: name another folder.")
    write_model(gpt, path)


def load(
    folder: str | Path, parts: Parts = REFERENCE_PARTS, device: str | torch.device | None = None
) -> GPT:
    """The GPT that `save` or the trainer wrote, in eval mode, on the best device by default."""
    path = Path(folder).expanduser()
    if not _is_ours(path):
        raise GPTError(f"{folder} is not a folder that holds a saved GPT.")
    try:
        config = read_config(path)
        config.insist(**{FORMAT_KEY: FORMAT})
        keys = "num_hidden_layers", "hidden_size", "num_attention_heads", llama.MAX_LENGTH
        size = Size(*(config[key] for key in keys))
        merges, _ = read_merges(find(path, "tokenizer.json"))
        tokenizer = BytePairTokenizer(merges, parts.encode_chunk, parts.decode_ids)
        with NoRandomStart():
            model = build(size, len(tokenizer), parts)
        fill(model, renamed(read_weights(path), llama.NAMES))
    except (ValueError, OSError) as error:
        raise GPTError(f"{folder} cannot be loaded. {error}") from None
    return GPT(model.to(device or best_device()).eval(), tokenizer, size)


def holds_a_model(folder: Path) -> bool:
    return any((folder / name).exists() for name in _MODEL_FILES)


def write_model(gpt: GPT, folder: Path) -> None:
    """Write the four files, whatever is there."""
    weights = {name: p.detach().cpu().contiguous() for name, p in gpt.parameters().items()}
    config = {**llama_config(gpt.size, len(gpt.tokenizer)), FORMAT_KEY: FORMAT}
    tokenizer_config = {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "model_input_names": ["input_ids", "attention_mask"],
        "clean_up_tokenization_spaces": False,
    }
    contents = (
        json.dumps(config, indent=2).encode(),
        safetensors.torch.save(renamed(weights, _PUBLISHED_NAMES), {"format": "pt"}),
        as_json(gpt.tokenizer).encode(),
        json.dumps(tokenizer_config, indent=2).encode(),
    )
    for name, content in zip(_MODEL_FILES, contents, strict=True):
        _replace(folder / name, content)


def pack(state: dict[str, Any]) -> bytes:
    """A run's state as the contents of a checkpoint."""
    buffer = io.BytesIO()
    torch.save(state, buffer)
    return buffer.getvalue()


def unpack(content: bytes) -> dict[str, Any]:
    """Undo pack, running no code from the file. Anything else gives an empty state."""
    try:
        return dict(torch.load(io.BytesIO(content), map_location="cpu", weights_only=True))
    except (pickle.UnpicklingError, RuntimeError, EOFError, LookupError, TypeError, ValueError):
        return {}


def write_checkpoint(content: bytes, folder: Path) -> None:
    _replace(folder / CHECKPOINT, content)


def _is_ours(folder: Path) -> bool:
    try:
        return read_config(folder).get(FORMAT_KEY) is not None
    except (ValueError, OSError):
        return False


def _replace(path: Path, content: bytes) -> None:
    """Renaming is atomic, so a run that is killed here still has its previous file."""
    partial = path.with_name(path.name + ".partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise GPTError(f"{path} cannot be written: {error.strerror}.") from None
