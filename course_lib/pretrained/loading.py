"""From a name to a working model: read the config, build the blocks, fill them."""

from dataclasses import fields
from pathlib import Path
from typing import Any

from course_lib.pretrained import distilbert, gpt2, llama, whisper
from course_lib.pretrained.files import (
    Unavailable,
    UnsupportedModel,
    load_tokenizer,
    read_config,
    read_weights,
)
from course_lib.pretrained.filling import NoRandomStart, fill
from course_lib.pretrained.parts import Maker, Parts
from course_lib.training.hardware import best_device

# Each module has build(config, parts), convert(published, parts) and the config key MAX_LENGTH.
FAMILIES = {"distilbert": distilbert, "gpt2": gpt2, "llama": llama, "whisper": whisper}


def load(name: str | Path, **own: Maker) -> Any:
    """A published model as an nn.Module of the course's blocks, in eval mode and float32.

    name is a Hugging Face name, or a folder with config.json and model.safetensors.
    Pass your own code by exercise id, as in load(name, EncoderBlock=EncoderBlock).
    """
    known = [field.name for field in fields(Parts)]
    if unknown := sorted(own.keys() - known):
        raise TypeError(f"load has no part called {unknown[0]}. It takes {', '.join(known)}.")
    parts = Parts(**own)
    config = read_config(name)
    if config["model_type"] not in FAMILIES:
        raise UnsupportedModel(
            f"{name} is a {config['model_type']} model. "
            f"The course's blocks can run these kinds: {', '.join(FAMILIES)}."
        )
    config.insist(tie_word_embeddings=True, quantization_config=None)
    family = FAMILIES[config["model_type"]]
    with NoRandomStart():
        model = family.build(config, parts)
    fill(model, family.convert(read_weights(name), parts))
    folder = Path(name).expanduser()
    model.loaded_from = str(folder.resolve() if folder.is_dir() else name)
    model.max_length = config[family.MAX_LENGTH]
    return model.eval()


def try_load(name: str | Path, **own: Maker) -> tuple[Any, Any]:
    """For a lesson: a frozen model on the best device and its tokenizer, or (None, None).

    If the files cannot be had, it prints why.
    """
    try:
        return load(name, **own).requires_grad_(False).to(best_device()), load_tokenizer(name)
    except Unavailable as error:
        print(f"{error}\nCells that need this model will show nothing. The exercises all work.")
        return None, None
