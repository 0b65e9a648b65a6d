"""An adapter on disk, in the two files that `peft` reads and writes."""

import json
from pathlib import Path
from typing import Any

import safetensors.torch
from safetensors import SafetensorError, safe_open
from torch import nn

from course_lib import pretrained
from course_lib.errors import InputError
from course_lib.pretrained.files import Config
from course_lib.training.hardware import best_device
from course_lib.tuning.adapter import TARGETS, Adapter, layer_path, new_adapter
from course_lib.tuning.chat_model import ChatModel
from course_lib.typed import typed_path

CONFIG, WEIGHTS = "adapter_config.json", "adapter_model.safetensors"
_OUR_MARK = {"format": "pt", "transformer_course_format": "1"}


def save(adapter: Adapter, folder: str | Path) -> None:
    """Write the adapter. Only an earlier `save` is ever replaced, and only by a trained adapter."""
    path = Path(folder).expanduser()
    has_adapter = (path / WEIGHTS).exists()
    if (path / "config.json").exists() or (has_adapter and not _is_ours(path)):
        raise InputError(f"{folder} holds another model's files: name another folder.")
    if has_adapter and not any(layer.b.any() for layer in adapter.layers.values()):
        raise InputError(f"This adapter is untrained, so the one in {folder} has been kept.")
    settings = {
        "peft_type": "LORA",
        "task_type": "CAUSAL_LM",
        "base_model_name_or_path": getattr(adapter.base.model, "loaded_from", None),
        "r": adapter.rank,
        "lora_alpha": adapter.alpha,
        "target_modules": list(adapter.targets),
    }
    tensors = {name: each.detach().cpu().contiguous() for name, each in _named(adapter).items()}
    files = {
        CONFIG: json.dumps(settings, indent=2).encode(),
        WEIGHTS: safetensors.torch.save(tensors, _OUR_MARK),
    }
    try:
        path.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():  # both are whole before either replaces anything
            (path / f"{name}.new").write_bytes(content)
        for name in files:
            (path / f"{name}.new").replace(path / name)
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from None


def load(folder: str | Path, base: ChatModel | None = None) -> Adapter:
    """The adapter that `save` or `peft` wrote.

    Without `base`, the model that the folder names is loaded too, on the best device.
    """
    path = typed_path(folder)
    if not ((path / CONFIG).is_file() and (path / WEIGHTS).is_file()):
        raise InputError(f"{folder} is not a folder that holds {CONFIG} and {WEIGHTS}.")
    try:
        settings = _read_settings(path / CONFIG)
        tensors = safetensors.torch.load((path / WEIGHTS).read_bytes())
        base = base or _load_base(settings.get("base_model_name_or_path"))
        targets = [target for target in TARGETS if any(f".{target}." in key for key in tensors)]
        adapter = new_adapter(base, settings["r"], settings["lora_alpha"], targets)
    except (OSError, ValueError, TypeError, KeyError, SafetensorError) as error:
        raise InputError(f"{folder} cannot be loaded. {error}") from None
    places = _named(adapter)
    if {k: v.shape for k, v in places.items()} != {k: v.shape for k, v in tensors.items()}:
        raise InputError(f"The adapter in {folder} does not fit this model's blocks.")
    for name, parameter in places.items():
        parameter.data.copy_(tensors[name])
    return adapter


def _read_settings(path: Path) -> dict[str, Any]:
    """These options of peft's change the result without changing any tensor's name or shape."""
    settings = dict(json.loads(path.read_bytes()))
    Config(settings).insist(
        peft_type="LORA",
        use_rslora=False,
        use_dora=False,
        alpha_pattern={},
        alora_invocation_tokens=None,
        layer_replication=None,
    )
    if settings.get("init_lora_weights", True) not in (True, False, "gaussian"):
        raise ValueError("Its init_lora_weights changes the base model, which is not supported.")
    return settings


def _load_base(name: str | None) -> ChatModel:
    if not name:
        raise ValueError("It does not name its model: pass one as base.")
    return ChatModel(pretrained.load(name).to(best_device()), pretrained.load_tokenizer(name))


def _named(adapter: Adapter) -> dict[str, nn.Parameter]:
    """The adapter's parameters, under peft's names."""
    named: dict[str, nn.Parameter] = {}
    for block in range(len(adapter.base.model.stack.layers)):
        for target in adapter.targets:
            layer = adapter.layers[layer_path(block, target)]
            sublayer = "mlp" if TARGETS[target].startswith("ffn") else "self_attn"
            stem = f"base_model.model.model.layers.{block}.{sublayer}.{target}"
            named |= {f"{stem}.lora_A.weight": layer.a, f"{stem}.lora_B.weight": layer.b}
    return named


def _is_ours(path: Path) -> bool:
    try:
        with safe_open(path / WEIGHTS, "pt") as file:
            return file.metadata() == _OUR_MARK
    except (OSError, SafetensorError):
        return False
