"""Lesson 10's measurements, on models that the lesson has loaded."""

import textwrap
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from tokenizers import Tokenizer
from torch import Tensor

from course_lib.causal_lm import positions_and_mask
from course_lib.encoder import Encoder
from course_lib.errors import InputError
from course_lib.experiments.fitting import seeded
from course_lib.explorer import record_attention
from course_lib.first_weights import set_first_weights
from course_lib.inference import device_of
from course_lib.pretrained import DISTILGPT2, load
from course_lib.pretrained.audio import HOP, log_mel, read_audio
from course_lib.pretrained.files import read_weights
from course_lib.pretrained.prompts import whisper_prompt
from course_lib.training.hardware import best_device
from course_lib.typed import well_formed

LINE_WIDTH = 72
PASSAGE = (
    "When the rain stopped, the children went out to play in the garden. The grass was still wet,"
    " and the youngest of them fell over twice before she reached the gate. Her brother helped"
    " her up, and they walked down to the river to see how high the water had risen."
)


def print_wrapped(text: str) -> None:
    """Print a text in lines that fit a narrow window."""
    for line in well_formed(text).split("\n"):
        print(textwrap.fill(line, LINE_WIDTH))


def print_tensors(name: str | Path, containing: str) -> None:
    """List the tensors of a weight file whose names contain a text."""
    for key, tensor in sorted(read_weights(name).items()):
        if containing in key:
            print(f"{key:42}{tuple(tensor.shape)}")


def ids_of(tokenizer: Tokenizer, text: str, model: Any = None) -> Tensor:
    """A batch of one, on the model's device."""
    ids = tokenizer.encode(well_formed(text)).ids
    if not ids:
        raise InputError("The text is empty: type a few words between the quotes.")
    return torch.tensor([ids], device="cpu" if model is None else device_of(model))


def pieces_of(tokenizer: Tokenizer, ids: Tensor) -> list[str]:
    """The text of each token, or <its id> if it holds only part of a character."""

    def piece(token: int) -> str:
        text = tokenizer.decode([token], skip_special_tokens=False)
        return f"<{token}>" if "\N{REPLACEMENT CHARACTER}" in text else text

    return [piece(token) for token in ids.reshape(-1).tolist()]


@torch.no_grad()
def passage_loss(model: Any, tokenizer: Tokenizer) -> float:
    """A causal model's mean cross-entropy on PASSAGE."""
    ids = ids_of(tokenizer, PASSAGE, model)
    return F.cross_entropy(model(ids)[0, :-1], ids[0, 1:]).item()


def loading_slips(
    split_qkv: Callable[..., Any], tokenizer: Tokenizer, name: str | Path = DISTILGPT2
) -> dict[str, float]:
    """DistilGPT2's loss when its fused matrix is split rightly, and in three wrong ways."""

    def reordered(*order: int) -> Callable[[Tensor], list[Tensor]]:
        return lambda fused: [split_qkv(fused)[index] for index in order]

    splits = {
        "split rightly": split_qkv,
        "not transposed": lambda fused: [weight.T for weight in split_qkv(fused)],
        "queries and keys swapped": reordered(1, 0, 2),
        "keys and values swapped": reordered(0, 2, 1),
    }
    return {
        label: passage_loss(load(name, split_qkv=split).to(best_device()), tokenizer)
        for label, split in splits.items()
    }


@torch.no_grad()
def first_losses(
    causal_lm: Callable[..., Any], learned_embedding: Callable[..., Any], seed: int = 0
) -> dict[str, float]:
    """A new model's loss on random ids out of 100, as torch starts it and with small matrices."""
    with seeded(seed):
        model = causal_lm(learned_embedding(100, 128, 32), Encoder(2, 128, 4, 512))
        ids = torch.randint(100, (8, 33))

        def loss() -> float:
            return F.cross_entropy(model(ids[:, :-1]).flatten(0, 1), ids[:, 1:].flatten()).item()

        before = loss()
        set_first_weights({name: p for name, p in model.named_parameters() if p.ndim == 2})
        return {"torch's first weights": before, "a small token table": loss()}


@torch.no_grad()
def next_tokens(model: Any, tokenizer: Tokenizer, text: str, k: int = 6) -> dict[str, float]:
    """The k likeliest next tokens and their probabilities."""
    best = model(ids_of(tokenizer, text, model))[0, -1].softmax(dim=-1).topk(k)
    return dict(zip(pieces_of(tokenizer, best.indices), best.values.tolist(), strict=True))


@torch.no_grad()
def padding_effects(model: Any, tokenizer: Tokenizer, text: str, pads: int = 5) -> dict[str, float]:
    """The probability of a prompt's best next token, under four treatments of left padding."""
    alone = ids_of(tokenizer, text, model)
    padded = F.pad(alone, (pads, 0))
    columns = torch.arange(padded.shape[1], device=padded.device)[None]
    real = columns >= pads
    _, mask = positions_and_mask(real)
    logits = {
        "no padding": model(alone),
        "padding read as text": model(padded),
        "masked, but positions shifted": model.logits(model.hidden(padded, columns, mask)),
        "masked and renumbered": model(padded, real),
    }
    best = logits["no padding"][0, -1].argmax()
    return {label: each[0, -1].softmax(dim=-1)[best].item() for label, each in logits.items()}


@torch.no_grad()
def print_blanks(
    model: Any, tokenizer: Tokenizer, fill_blanks: Callable[..., Any], text: str, k: int = 4
) -> None:
    """A sentence, and the model's guesses for each [MASK] in it."""
    ids = ids_of(tokenizer, text, model)
    probabilities, guesses = fill_blanks(model(ids)[0], ids[0], tokenizer.token_to_id("[MASK]"), k)
    print_wrapped(text if len(guesses) else f"{text}\n    Write [MASK], in capitals, for a blank.")
    for row, tokens in zip(probabilities.tolist(), guesses, strict=True):
        pairs = zip(pieces_of(tokenizer, tokens), row, strict=True)
        print("    " + ", ".join(f"{word} {probability:.2f}" for word, probability in pairs))


def looks_of(model: Any, tokenizer: Tokenizer, text: str, word: str) -> tuple[list[str], Tensor]:
    """A sentence's tokens, and where one of them looks, (layers, heads, keys)."""
    ids = ids_of(tokenizer, text)
    tokens = pieces_of(tokenizer, ids)
    weights = torch.cat(list(record_attention(model, ids).values()))
    return tokens, weights[:, :, _place(word, tokens)].cpu()


def _place(word: str, tokens: list[str]) -> int:
    if (token := str(word).lower()) not in tokens:
        raise InputError(f"Each sentence needs “{word}”, and the tokenizer must keep it whole.")
    return tokens.index(token)


def pronoun_swing(
    model: Any, tokenizer: Tokenizer, sentences: Sequence[str], nouns: Sequence[str]
) -> Tensor:
    """How far each head's "it" moves to the right noun as the sentence changes, (layers, heads).

    "It" means the first noun in the first sentence, and the second noun in the second.
    """
    if len(sentences) != 2 or len(nouns) != 2:
        raise InputError("Give two sentences, and two nouns that are in both.")
    leads = []
    for sentence in sentences:
        tokens, looks = looks_of(model, tokenizer, sentence, "it")
        first, second = (looks[..., _place(noun, tokens)] for noun in nouns)
        leads.append(first - second)
    return leads[0] - leads[1]


def listening(
    model: Any, tokenizer: Tokenizer, path: Path, text: str, layer: int, head: int
) -> tuple[list[str], Tensor]:
    """A transcript's tokens, and one head's cross-attention as each is chosen, (tokens, frames)."""
    samples = read_audio(path)
    prompt = whisper_prompt(tokenizer)
    said = tokenizer.encode(" " + text, add_special_tokens=False).ids
    inputs = log_mel(samples)[None], torch.tensor([prompt + said[:-1]])
    (weights,) = record_attention(model, *inputs, only=f"layers.{layer}.cross_attn").values()
    heard = weights[0, head, len(prompt) - 1 :, : len(samples) // (2 * HOP)]
    return pieces_of(tokenizer, torch.tensor(said)), heard.cpu()
