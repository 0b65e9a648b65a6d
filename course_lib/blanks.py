"""Reading a masked language model's answer."""

from torch import Tensor


def fill_blanks(
    logits: Tensor,
    ids: Tensor,
    blank_id: int,
    k: int,
) -> tuple[Tensor, Tensor]:
    """The k likeliest tokens for each blank of a sentence, best first.

    logits: (seq, vocab), the model's output for ids: (seq,).
    A blank is a blank_id in ids.
    Returns probabilities (blanks, k), out of the whole vocabulary, and
    token ids (blanks, k).
    """
    # A row for each blank: (blanks, vocab).
    probabilities = logits[ids == blank_id].softmax(dim=-1)
    best = probabilities.topk(k, dim=-1)
    return best.values, best.indices
