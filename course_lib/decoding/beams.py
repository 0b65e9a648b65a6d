"""Beam search: keep the few likeliest beginnings, in case the best one starts badly."""

import math

import torch
from torch import Tensor

from course_lib.decoding.reader import Reader


def beam_step(
    scores: Tensor, log_probs: Tensor, ended: Tensor, end_id: int
) -> tuple[Tensor, Tensor, Tensor]:
    """Try every token on every beam.

    Keep the best `width` of all those, best first.
    scores: (batch, width), each beam's total log-probability.
    log_probs: (batch, width, vocab).
    ended: boolean (batch, width).
    An ended beam has one way on: end_id again, at no cost.
    Returns the new scores, the beam that each came from, and its token,
    each (batch, width).
    """
    _, width, vocab = log_probs.shape
    is_end = torch.arange(vocab, device=scores.device) == end_id
    stay_ended = torch.where(is_end, 0.0, -math.inf)
    log_probs = torch.where(ended.unsqueeze(-1), stay_ended, log_probs)
    # Every beam with every token: (batch, width * vocab).
    candidates = (scores.unsqueeze(-1) + log_probs).flatten(1)
    best, places = candidates.topk(width, dim=-1)
    return best, places // vocab, places % vocab


def best_beam(
    beams: Tensor,
    scores: Tensor,
    end_id: int,
    alpha: float,
) -> Tensor:
    """Each item's beam with the highest score / length ** alpha.

    beams: (batch, width, steps) of ids, scores: (batch, width).
    After its end token a beam repeats it.
    Its length counts the first end token, if it has one.
    Returns (batch, steps).
    """
    is_end = beams == end_id
    lengths = (~is_end).sum(dim=-1) + is_end.any(dim=-1)  # (batch, width)
    winners = (scores / lengths**alpha).argmax(dim=-1)  # (batch,)
    return beams[torch.arange(len(beams), device=beams.device), winners]


def beam_search(
    reader: Reader,
    prompt: Tensor,
    width: int,
    steps: int,
    end_id: int,
    alpha: float,
) -> Tensor:
    """Search until all the items' beams have ended, or for `steps` steps.

    prompt: (batch, seq) of ids. reader(ids) scores (batch * width, seq)
    ids, an item's beams in adjacent rows, and reader.reorder(rows) tells
    it which old row each new row continues.
    Returns each item's best beam without its prompt,
    (batch, steps taken).
    """
    batch, seq = prompt.shape
    ids = prompt.repeat_interleave(width, dim=0)  # (batch * width, seq)
    items = torch.arange(batch, device=prompt.device)
    first_rows = width * items.unsqueeze(1)  # (batch, 1)
    scores = torch.zeros(batch, width, device=prompt.device)
    # The beams start alike, so only one of them counts.
    scores[:, 1:] = -math.inf
    ended = torch.zeros_like(scores, dtype=torch.bool)
    for _ in range(steps):
        logits = reader(ids).reshape(batch, width, -1)
        log_probs = logits.log_softmax(dim=-1)
        survivors = beam_step(scores, log_probs, ended, end_id)
        scores, parents, tokens = survivors
        rows = (first_rows + parents).flatten()  # (batch * width,)
        reader.reorder(rows)
        ids = torch.cat([ids[rows], tokens.reshape(-1, 1)], dim=1)
        ended = tokens == end_id
        if ended.all():
            break
    beams = ids[:, seq:].reshape(batch, width, -1)
    return best_beam(beams, scores, end_id, alpha)
