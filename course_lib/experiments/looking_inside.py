"""Lesson 15's experiments, run by the learner's functions on a loaded GPT-2 or DistilGPT2."""

import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

import torch
import torch.nn.functional as F
from tokenizers import Tokenizer
from torch import Tensor

from course_lib.errors import InputError
from course_lib.experiments.real_weights import pieces_of
from course_lib.experiments.scale import sized
from course_lib.explorer import record_attention
from course_lib.inference import device_of
from course_lib.pretrained.files import read_config
from course_lib.typed import well_formed

Function = Callable[..., Any]
Head = tuple[int, int]  # a block, and a head of its attention layer
MOST_TOKENS = 24
# GPT-2's first 256 ids are single bytes, and the tokens after them grow rarer.
COMMON_IDS = (256, 10_000)


def typed(model: Any, tokenizer: Tokenizer, text: str) -> Tensor:
    """A batch of one on the model's device, from a text that the figures have room for."""
    ids = tokenizer.encode(well_formed(text)).ids
    if not 1 <= len(ids) <= MOST_TOKENS:
        raise InputError(f"Type a text of 1 to {MOST_TOKENS} tokens. That one has {len(ids):,}.")
    return torch.tensor([ids], device=device_of(model))


def stream_modules(model: Any) -> dict[str, Any]:
    """The modules whose output is the residual stream, by a short name."""
    blocks = {f"block {number}": block for number, block in enumerate(model.stack.layers)}
    return {"embedding": model.embedding, **blocks}


@dataclass(frozen=True)
class Lens:
    """The five likeliest next tokens at each depth and position."""

    depths: list[str]
    tokens: list[str]
    guesses: list[list[list[str]]]
    probabilities: Tensor  # (depths, seq, 5)


@torch.no_grad()
def lens(
    model: Any, tokenizer: Tokenizer, text: str, record_outputs: Function, logit_lens: Function
) -> Lens:
    ids, modules = typed(model, tokenizer, text), stream_modules(model)
    streams = record_outputs(model, ids, list(modules.values()))
    best = logit_lens(model, list(streams))[:, 0].topk(5)
    guesses = [[pieces_of(tokenizer, five) for five in depth] for depth in best.indices]
    return Lens(list(modules), pieces_of(tokenizer, ids), guesses, best.values.cpu())


def repeated_tokens(model: Any, period: int = 50, rows: int = 4, seed: int = 0) -> Tensor:
    """(rows, 2 * period): different random tokens, and then the same again."""
    rng = random.Random(seed)
    halves = [rng.sample(range(*COMMON_IDS), sized(period, 4)) for _ in range(sized(rows, 1))]
    return torch.tensor(halves, device=device_of(model)).repeat(1, 2)


@torch.no_grad()
def token_losses(model: Any, ids: Tensor) -> Tensor:
    """(seq - 1,): the loss on each token but the first, averaged over the rows."""
    logits = model(ids)[:, :-1]
    losses = F.cross_entropy(logits.flatten(0, 1), ids[:, 1:].flatten(), reduction="none")
    return losses.view(len(ids), -1).mean(dim=0).cpu()


def by_half(losses: Tensor) -> tuple[float, float]:
    """The mean loss of each copy, without its first token, which nothing could predict."""
    period = (len(losses) + 1) // 2
    return losses[: period - 1].mean().item(), losses[period:].mean().item()


def all_weights(model: Any, ids: Tensor) -> Tensor:
    """(blocks, batch, heads, seq, seq)."""
    return torch.stack(list(record_attention(model, ids).values()))


def head_scores(model: Any, ids: Tensor, induction_scores: Function) -> Tensor:
    """(blocks, heads), for rows of repeated tokens."""
    period = ids.shape[1] // 2
    return torch.stack([induction_scores(each, period) for each in all_weights(model, ids)]).cpu()


def best_heads(scores: Tensor, count: int) -> list[Head]:
    """The heads with the highest scores, best first."""
    return [divmod(i, scores.shape[1]) for i in scores.flatten().topk(count).indices.tolist()]


@contextmanager
def without(model: Any, heads: Sequence[Head], knock_out: Function) -> Iterator[None]:
    """Inside, these heads are knocked out."""
    blocks = len(model.stack.layers)
    n_heads = read_config(model.loaded_from)["n_head"]
    d_head = model.embedding.tokens.embedding_dim // n_heads
    known = [(block, head) for block in range(blocks) for head in range(n_heads)]
    if not isinstance(heads, list | tuple) or any(each not in known for each in heads):
        raise InputError(f"Give a list of (block, head), from (0, 0) to {known[-1]}.")
    with ExitStack() as undo:
        for block, head in (each for each in known if each in heads):
            undo.callback(knock_out(model.stack.layers[block].self_attn, [head], d_head).remove)
        yield


@dataclass(frozen=True)
class KnockOuts:
    """For each count of heads: the token losses without the best, and without as many others."""

    best: list[Head]
    others: list[Head]
    losses: dict[int, tuple[Tensor, Tensor]] = field(repr=False)


def knock_outs(
    model: Any, ids: Tensor, scores: Tensor, knock_out: Function, seed: int = 0
) -> KnockOuts:
    """Each of the six best heads is matched with a random low scorer from the same block."""
    best, rng = best_heads(scores, 6), random.Random(seed)
    low = [rng.sample(row.argsort()[:6].tolist(), 6) for row in scores]
    others = [(block, low[block].pop()) for block, _ in best]

    def losses_without(heads: list[Head]) -> Tensor:
        with without(model, heads, knock_out):
            return token_losses(model, ids)

    whole = token_losses(model, ids)
    losses = {0: (whole, whole)}
    for count in sized((1, 2, 4, 6), (6,)):
        losses[count] = losses_without(best[:count]), losses_without(others[:count])
    return KnockOuts(best, others, losses)


def effect(
    model: Any, ids: Tensor, heads: Sequence[Head], knock_out: Function, induction_scores: Function
) -> tuple[float, float]:
    """Without some heads: the best induction score of any head, and the loss on the repeat."""
    with without(model, heads, knock_out):
        best = head_scores(model, ids, induction_scores).max().item()
        return best, by_half(token_losses(model, ids))[1]


@dataclass(frozen=True)
class Patching:
    """The recovery from patching each kind of output, at each depth and position."""

    tokens: list[str]  # of the clean text
    answers: list[str]
    differences: tuple[float, float]  # of the clean run and of the corrupted one
    depths: list[str]
    recovery: dict[str, Tensor]  # (depths, seq), with NaN where there is no such module


@torch.no_grad()
def patching(
    model: Any,
    tokenizer: Tokenizer,
    clean: tuple[str, str],
    corrupted: tuple[str, str],
    record_outputs: Function,
    patched_logits: Function,
) -> Patching:
    """clean and corrupted are each a text, and the word that should come next."""
    if any(isinstance(run, str) or len(run) != 2 for run in (clean, corrupted)):
        raise InputError('Give each text with the word that should follow, as in "I am", "here".')
    clean_ids, ids = (typed(model, tokenizer, str(text).rstrip()) for text, _ in (clean, corrupted))
    if clean_ids.shape != ids.shape:
        first, second = ("|".join(pieces_of(tokenizer, each)) for each in (clean_ids, ids))
        raise InputError(
            f"The texts have {clean_ids.shape[1]} and {ids.shape[1]} tokens. Reword one, so that "
            f"their positions line up:\n{first}\n{second}"
        )
    right, wrong = (
        int(typed(model, tokenizer, f" {str(w).strip()}")[0, 0]) for _, w in (clean, corrupted)
    )

    def difference(logits: Tensor) -> Tensor:
        return logits[:, right] - logits[:, wrong]

    high, low = difference(model(torch.cat([clean_ids, ids]))[:, -1]).tolist()
    if high - low < 0.5:
        raise InputError(
            "The model hardly favours each word after its own text, so there is nothing to "
            "recover. Try other texts or words."
        )
    stream, blocks = stream_modules(model), model.stack.layers
    kinds = {
        "the stream": list(stream.values()),
        "attention": [block.self_attn for block in blocks],
        "feed-forward": [block.ffn for block in blocks],
    }
    seq = ids.shape[1]
    where = torch.eye(seq, dtype=torch.bool, device=ids.device)[sized(0, -1) :]  # a row a position
    recovery = {}
    for kind, modules in kinds.items():
        grid = torch.full((len(stream), seq), torch.nan, device="cpu")
        donors = record_outputs(model, clean_ids, modules)
        for row, module, donor in zip(grid[-len(modules) :], modules, donors, strict=True):
            logits = patched_logits(model, ids.repeat(len(where), 1), module, donor, where)
            row[-len(where) :] = ((difference(logits) - low) / (high - low)).cpu()
        recovery[kind] = grid
    answers = [tokenizer.decode([each]).strip() for each in (right, wrong)]
    return Patching(pieces_of(tokenizer, clean_ids), answers, (high, low), list(stream), recovery)
