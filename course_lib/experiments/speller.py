"""A language model small enough to train during a lesson: it spells English words."""

import string
from collections.abc import Iterable, Sequence
from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from course_lib.causal_lm import CausalLM
from course_lib.data.corpus import pad
from course_lib.data.pronunciations import load_pronunciations
from course_lib.encoder import Encoder
from course_lib.errors import InputError, Stopped
from course_lib.experiments.scale import sized
from course_lib.learned_positions import LearnedEmbedding
from course_lib.training.hardware import best_device

# The full stop both starts and ends a word. It is also the id that `pad` fills with.
ALPHABET = "." + string.ascii_lowercase
END = 0
LONGEST_WORD = 14
MAX_LENGTH = 32
BATCH = 96


@cache
def known_words() -> tuple[str, ...]:
    """The pronouncing dictionary's words and names that have plain letters only."""
    corpus = load_pronunciations()
    words = ("".join(each.source) for each in corpus.train + corpus.validation + corpus.test)
    return tuple(word for word in words if word.isalpha() and len(word) <= LONGEST_WORD)


def letter_ids(beginnings: Sequence[str], device: torch.device | None = None) -> Tensor:
    """Prompts for beginnings of one length: the full stop, then the letters. (batch, seq)."""
    cleaned = [str(text).strip().lower() for text in beginnings]
    for text in cleaned:
        if set(text) - set(string.ascii_lowercase) or len(text) > LONGEST_WORD:
            raise InputError(
                f"The speller reads up to {LONGEST_WORD} letters a to z: {text[:20]!r}."
            )
    if len(set(map(len, cleaned))) != 1:
        raise InputError("The beginnings in one batch need the same number of letters.")
    return torch.tensor([_ids("." + text) for text in cleaned], device=device)


def spelt(rows: Tensor) -> list[str]:
    """Each row of ids as letters, up to its first full stop."""
    return ["".join(ALPHABET[i] for i in row).split(".")[0] for row in rows.tolist()]


def language_model(n_layers: int, d_model: int, max_length: int, seed: int = 0) -> CausalLM:
    """An untrained model over the alphabet, the same one every time, with no gradients."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        embedding = LearnedEmbedding(len(ALPHABET), d_model, max_length)
        for table in embedding.parameters():
            nn.init.normal_(table, std=d_model**-0.5)  # the token table also makes the logits
        model = CausalLM(embedding, Encoder(n_layers, d_model, 4, 4 * d_model))
    return model.requires_grad_(False).eval()


def train_speller(seed: int = 0) -> CausalLM:
    """Two causal blocks, 64 wide, trained for a few seconds to predict a word's next letter.

    It trains on the best device, and comes back on the CPU.
    """
    steps, device = sized(1000, 30), best_device()
    words = known_words()[: steps * BATCH]
    model = language_model(2, 64, MAX_LENGTH, seed).requires_grad_(True).to(device)
    optimizer = torch.optim.Adam(model.parameters(), betas=(0.9, 0.98), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, 0.01, steps, pct_start=0.1, anneal_strategy="linear", cycle_momentum=False
    )
    try:
        with torch.enable_grad():
            for start in range(0, len(words), BATCH):
                ids = pad([_ids(f".{word}.") for word in words[start : start + BATCH]]).to(device)
                in_word = ids[:, :-1] != END
                in_word[:, 0] = True
                optimizer.zero_grad()
                F.cross_entropy(model(ids[:, :-1])[in_word], ids[:, 1:][in_word]).backward()
                optimizer.step()
                schedule.step()
    except KeyboardInterrupt:
        raise Stopped(
            f"Stopped at step {schedule.last_epoch:,} of {steps:,}. Run the cell to start again:\n"
            "the cells below need the speller."
        ) from None
    return model.requires_grad_(False).cpu()


def _ids(letters: Iterable[str]) -> list[int]:
    return [ALPHABET.index(letter) for letter in letters]
