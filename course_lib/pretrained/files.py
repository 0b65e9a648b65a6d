"""Finding a model's files: in a folder, in the Hugging Face cache, or on the hub."""

import json
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from typing import Any

import huggingface_hub as hub
from huggingface_hub import constants, errors
from huggingface_hub.utils import (
    are_progress_bars_disabled,
    disable_progress_bars,
    enable_progress_bars,
)
from safetensors import SafetensorError
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor

from course_lib.typed import typed_path

Weights = dict[str, Tensor]


class Unavailable(OSError):
    """A model's files are not on this computer and cannot be fetched."""


class UnsupportedModel(ValueError):
    """The files are there, but the course's blocks cannot reproduce the model they describe."""


@dataclass(frozen=True)
class Config:
    """A model's config.json."""

    settings: Mapping[str, Any]

    def __getitem__(self, key: str) -> Any:
        if key not in self.settings:
            raise UnsupportedModel(f"The model's config.json does not give {key}.")
        return self.settings[key]

    def get(self, key: str, default: Any = None) -> Any:
        """A setting that may be absent or null."""
        value = self.settings.get(key)
        return default if value is None else value

    def insist(self, **supported: object) -> None:
        """Refuse a setting that the blocks would silently ignore, giving wrong logits."""
        for key, value in supported.items():
            if self.get(key, value) != value:
                raise UnsupportedModel(
                    f"The model sets {key} to {self[key]!r}, and only {value!r} is supported."
                )


def find(name: str | Path, filename: str) -> Path:
    """One file of a model. A file that was downloaded before needs no network."""
    folder = typed_path(name)
    if folder.is_dir():
        if not (folder / filename).is_file():
            raise Unavailable(f"The folder {folder} has no {filename}.")
        return folder / filename
    if isinstance(name, Path):
        raise Unavailable(f"There is no folder {folder}.")
    try:
        cached = hub.try_to_load_from_cache(name, filename)
        return Path(cached) if isinstance(cached, str) else _download(name, filename)
    except errors.HFValidationError as error:
        raise Unavailable(f"{name} is neither a folder nor a Hugging Face name.") from error


def _download(name: str, filename: str) -> Path:
    url = hub.hf_hub_url(name, filename)
    try:
        # The download retries for a long while. Asking once first makes "no network" quick.
        size = hub.get_hf_file_metadata(url, timeout=constants.HF_HUB_ETAG_TIMEOUT).size or 0
        if size > 10e6:
            print(f"Downloading {name} ({size / 1e6:.0f} MB) ...", flush=True)
        with _no_progress_bars():
            return Path(hub.hf_hub_download(name, filename))
    except errors.HfHubHTTPError as error:
        status = error.response.status_code
        raise Unavailable(
            f"Hugging Face did not give {filename} for {name} (HTTP {status}). {_advice(status)}"
        ) from error
    # The hub's HTTP library, and so the class of its errors, differs between its versions.
    except Exception as error:
        raise Unavailable(
            f"{name} is not on this computer, and downloading it failed ({type(error).__name__})."
            " Connect to the internet and try again, or give a folder that holds its files."
        ) from error


def _advice(status: int) -> str:
    if status == HTTPStatus.TOO_MANY_REQUESTS:
        return "It has had too many requests from your network. Try again in a few minutes."
    if status == HTTPStatus.REQUEST_TIMEOUT or status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        return "It is busy or down. Try again later, or give a folder that holds the files."
    if status in (HTTPStatus.FORBIDDEN, HTTPStatus.PROXY_AUTHENTICATION_REQUIRED):
        return "Your network blocks it, or the model is private. A folder of its files also works."
    return "Check the spelling of the name or folder, and that the model is public."


@contextmanager
def _no_progress_bars() -> Iterator[None]:
    """In a notebook the hub's bars are widgets, which show an error once it is reopened."""
    with ExitStack() as undo:
        if constants.HF_HUB_DISABLE_PROGRESS_BARS is None and not are_progress_bars_disabled():
            disable_progress_bars()
            undo.callback(enable_progress_bars)
        yield


def read_config(name: str | Path) -> Config:
    """The sizes and options of a model."""
    path = find(name, "config.json")
    try:
        return Config(dict(json.loads(path.read_text(encoding="utf-8-sig"))))
    except (ValueError, TypeError) as error:
        raise UnsupportedModel(f"{path} is not a JSON object: {error}") from error


def read_weights(name: str | Path) -> Weights:
    """A model's tensors, under their published names."""
    path = find(name, "model.safetensors")
    try:
        return load_file(path)
    except SafetensorError as error:
        raise Unavailable(f"{path} is damaged ({error}). Delete it and fetch it again.") from error


def load_tokenizer(name: str | Path) -> Tokenizer:
    """The tokenizer that a model was trained with."""
    return Tokenizer.from_file(str(find(name, "tokenizer.json")))
