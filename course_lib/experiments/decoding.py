"""Lesson 09's measurements: what each way of choosing tokens does to the speller's words."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn

from course_lib.causal_lm import CausalLM
from course_lib.decoding import CachedProjection, Reader, cached_step, caching, extend
from course_lib.experiments.scale import sized
from course_lib.experiments.speller import (
    END,
    LONGEST_WORD,
    known_words,
    language_model,
    letter_ids,
    spelt,
)
from course_lib.inference import device_of

STEPS = LONGEST_WORD + 1
Draw = Callable[[Tensor, Tensor], Tensor]
Reshape = Callable[[Tensor], Tensor]  # logits to the probabilities that are drawn from
Search = Callable[[Reader, Tensor, int, int, int, float], Tensor]


def plain_reader(model: CausalLM) -> Reader:
    """Runs the whole of every row at every step."""
    return Reader(lambda ids, _: model(ids)[:, -1])


def next_logits(model: CausalLM, beginning: str) -> Tensor:
    """The logits of the letter after `beginning`, (1, vocab), on the CPU for drawing."""
    return plain_reader(model)(letter_ids([beginning], device_of(model))).cpu()


def sample_words(
    model: CausalLM, draw: Draw, reshape: Reshape, count: int = 10, seed: int = 0
) -> list[str]:
    """Whole words, with each letter drawn from reshape(logits)."""
    return _finish_words(model, draw, reshape, [""] * count, seed)


def _finish_words(
    model: CausalLM, draw: Draw, reshape: Reshape, beginnings: list[str], seed: int
) -> list[str]:
    generator = torch.Generator().manual_seed(seed)

    def choose(logits: Tensor) -> Tensor:
        uniform = torch.rand(len(beginnings), generator=generator)  # the same on every device
        return draw(reshape(logits), uniform.to(logits.device))

    with caching(model, CachedProjection) as caches:
        reader = Reader(partial(cached_step, model), caches)
        prompts = letter_ids(beginnings, device_of(model))
        rests = spelt(extend(reader, prompts, STEPS, END, choose))
    return [start + rest for start, rest in zip(beginnings, rests, strict=True)]


@dataclass(frozen=True)
class Trade:
    """Of the words sampled under one setting, the shares that are real and that are different."""

    setting: float
    real: float
    different: float


def sweep(
    model: CausalLM,
    draw: Draw,
    reshape: Callable[[Tensor, float], Tensor],
    settings: Sequence[float],
    seed: int = 0,
) -> list[Trade]:
    """Finish many words' first two letters from reshape(logits, setting), for each setting."""
    count, dictionary = sized(1000, 30), set(known_words())
    # From one beginning a narrow setting writes the same few words over and over. Whether those
    # are real is luck, which a change in the training's rounding can turn over.
    beginnings = [word[:2] for word in known_words() if len(word) > 1][:count]

    def trade(setting: float) -> Trade:
        words = _finish_words(
            model, draw, lambda logits: reshape(logits, setting), beginnings, seed
        )
        real = sum(word in dictionary for word in words)
        return Trade(setting, real / count, len(set(words)) / count)

    return [trade(setting) for setting in settings]


def log_probabilities(model: CausalLM, prompt: Tensor, new: Tensor) -> Tensor:
    """Each row's total log-probability of `new`, up to and with its first end token."""
    logits = model(torch.cat([prompt, new], dim=1))[:, prompt.shape[1] - 1 : -1]
    each = logits.log_softmax(dim=-1).gather(-1, new.unsqueeze(-1)).squeeze(-1)
    is_end = (new == END).long()
    return (each * (is_end.cumsum(dim=1) == is_end)).sum(dim=1)


@dataclass(frozen=True)
class Searched:
    """One search's words for the commonest two-letter beginnings, and their means."""

    width: int
    alpha: float
    words: list[str]
    log_probability: float
    length: float


def search_words(model: CausalLM, beam_search: Search, width: int, alpha: float) -> Searched:
    """Finish the dictionary's 40 commonest two-letter beginnings."""
    counts = Counter(word[:2] for word in known_words())
    beginnings = [text for text, _ in counts.most_common(sized(40, 4))]
    prompt = letter_ids(beginnings, device_of(model))
    new = beam_search(plain_reader(model), prompt, width, STEPS, END, alpha)
    words = [start + rest for start, rest in zip(beginnings, spelt(new), strict=True)]
    score = log_probabilities(model, prompt, new).mean().item()
    return Searched(width, alpha, words, score, sum(map(len, words)) / len(words))


def usual_length() -> float:
    """The mean number of letters in the dictionary's words."""
    return sum(map(len, known_words())) / len(known_words())


@dataclass(frozen=True)
class Timing:
    """Seconds for each step of greedy decoding, and the largest gap between the two's logits."""

    plain: list[float]
    cached: list[float]
    gap: float


def time_cache(
    projection: Callable[[nn.Module], nn.Module], step: Callable[[CausalLM, Tensor, int], Tensor]
) -> Timing:
    """Decode 256 tokens both ways, with an untrained model of 4 blocks, 256 wide.

    It stays on the CPU: a GPU runs 256 tokens of so small a model about as fast as one.
    """
    length = sized(256, 12)
    model = language_model(4, 256, length)
    plain, plain_logits = _timed(plain_reader(model), length)
    with caching(model, projection) as caches:
        cached, cached_logits = _timed(Reader(partial(step, model), caches), length)
    return Timing(plain, cached, (plain_logits - cached_logits).abs().max().item())


def _timed(reader: Reader, length: int) -> tuple[list[float], Tensor]:
    ids, seconds, logits = letter_ids([""]), [], []
    for _ in range(length):
        start = time.perf_counter()
        logits.append(reader(ids))
        seconds.append(time.perf_counter() - start)
        ids = torch.cat([ids, logits[-1].argmax(dim=-1, keepdim=True)], dim=1)
    return seconds, torch.cat(logits)
