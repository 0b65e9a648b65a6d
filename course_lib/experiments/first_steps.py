"""Lesson 00's words, its made-up words, and its first look at a published model."""

import random
import string
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from course_lib import pretrained
from course_lib.data.pronunciations import load_pronunciations
from course_lib.decoding import Sampling
from course_lib.experiments.scale import sized
from course_lib.inference import device_of
from course_lib.pretrained.prompts import continue_text
from course_lib.training.hardware import choose_device, own_random_numbers
from course_lib.typed import well_formed

LETTERS = "." + string.ascii_lowercase  # the dot stands before and after every word
LONGEST_PROMPT, LONGEST_WORD, PAGE_WIDTH = 200, 20, 72


def real_model() -> tuple[Any, Any]:
    """DistilGPT2 and its tokenizer, or one printed sentence and (None, None)."""
    if sized(False, True):
        print("The quick version of this lesson leaves the real model out.")
        return None, None
    try:
        model = pretrained.load(pretrained.DISTILGPT2).requires_grad_(False)
        tokenizer = pretrained.load_tokenizer(pretrained.DISTILGPT2)
    except pretrained.Unavailable:
        print("The model could not be downloaded, so go on to the map below.")
        return None, None
    return model.to(choose_device()), tokenizer


def print_continued(model: Any, tokenizer: Any, text: Any, seed: int = 0) -> None:
    """Print a text with what the model writes after it, or one sentence that says why not."""
    if model is None:
        return
    if not isinstance(text, str) or not text.strip():
        print("Type a few words between the quotes.")
        return
    text = well_formed(text).rstrip()
    if len(tokenizer.encode(text).ids) > LONGEST_PROMPT:
        print(f"That is more than {LONGEST_PROMPT} tokens, so try a sentence or two.")
        return
    written = continue_text(
        model, tokenizer, text, 30, Sampling(temperature=0.7, top_k=40, seed=seed)
    )
    print(textwrap.fill(" ".join(written.split()) + " …", PAGE_WIDTH))


def letter_pairs(n_words: int = 2000, seed: int = 0) -> tuple[Tensor, Tensor]:
    """The ids of the first and of the second letter of every pair in some dictionary words."""
    spelt = ("".join(example.source) for example in load_pronunciations().train)
    words = random.Random(seed).sample(sorted(filter(str.isalpha, spelt)), n_words)
    pairs = [pair for word in words for pair in pairwise(map(LETTERS.index, f".{word}."))]
    first, second = torch.tensor(pairs, device="cpu").T.contiguous()
    return first, second


def count_table(first: Tensor, second: Tensor) -> Tensor:
    """How often each letter follows each letter, (27, 27), as floats."""
    size = len(LETTERS)
    return torch.bincount(first * size + second, minlength=size**2).view(size, size).float()


def print_surprise(table: Tensor, chances_along_words: Callable[..., Tensor], words: Any) -> None:
    """Print each word's mean surprise, and its least likely pair."""
    for word in words.split() if isinstance(words, str) else map(str, words):
        marked = f".{word.lower()}."
        if not (word.isascii() and word.isalpha() and len(word) <= LONGEST_WORD):
            print(f"The table takes words of 1 to {LONGEST_WORD} letters from a to z.")
            continue
        ids = torch.tensor([[*map(LETTERS.index, marked)]], device=table.device)
        chances = chances_along_words(table, ids)[0]
        at = int(chances.argmin())
        surprise = -chances.log().mean()
        print(f'{word}: {surprise:.2f}. Its least likely pair is "{marked[at : at + 2]}".')


def made_up_words(table: Tensor, count: int = 8, seed: int = 0) -> list[str]:
    """Words of three to ten letters, each drawn by its chance after the letter before it."""
    rng, rows = random.Random(seed), table.nan_to_num(1.0).add(1e-9).tolist()
    words = []
    for _ in range(50 * count):
        word = rng.choices(LETTERS, rows[0])[0]
        while word[-1] != "." and len(word) <= 10:
            word += rng.choices(LETTERS, rows[LETTERS.index(word[-1])])[0]
        if word[-1] == "." and len(word) > 3:
            words.append(word[:-1])
        if len(words) == count:
            break
    return words


@torch.no_grad()
def learned_table(model: nn.Module) -> Tensor:
    """The model's chances for each next letter after each letter, (27, 27), on the CPU."""
    ids = torch.arange(len(LETTERS), device=device_of(model))
    return model(ids).softmax(dim=-1).cpu()


def table_loss(table: Tensor, first: Tensor, second: Tensor) -> float:
    """The mean surprise of some pairs under a table of chances."""
    return F.nll_loss(table.log()[first], second).item()


@dataclass(frozen=True)
class Stage:
    """A model's table and its loss, after some steps."""

    step: int
    table: Tensor
    loss: float


def watch_training(
    model_class: Callable[..., nn.Module],
    fit: Callable[..., Sequence[float]],
    first: Tensor,
    second: Tensor,
    seed: int = 0,
) -> list[Stage]:
    """Train a new model, and keep its table at steps that lie further and further apart."""
    device = choose_device()
    with own_random_numbers(device) as set_seed:
        set_seed(seed)
        model = model_class(len(LETTERS), 16).to(device)
    pairs, stages = (first.to(device), second.to(device)), []
    for done, step in pairwise(sized((0, 0, 1, 2, 5, 10, 20, 50, 100, 200), (0, 0, 1, 2))):
        try:
            if step > done:
                fit(model, *pairs, step - done, 2.0)
        except KeyboardInterrupt:
            print(f"Stopped after step {done}. Run the cell again to start afresh.")
            break
        table = learned_table(model)
        stages.append(Stage(step, table, table_loss(table, first, second)))
    return stages
