"""generate: prompts in, new tokens out, for any model of the course that can write."""

import math
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from numbers import Integral

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from course_lib.causal_lm import positions_and_mask
from course_lib.decoding.beams import beam_search
from course_lib.decoding.buffers import buffering
from course_lib.decoding.models import Writer, as_writer, limits
from course_lib.decoding.reader import Reader, extend, likeliest
from course_lib.decoding.strategies import Beams, Sampling
from course_lib.errors import InputError
from course_lib.inference import device_of, evaluating
from course_lib.masks import padding_mask
from course_lib.speed.fused import fusing

NO_END = -1
# A long prompt is read this many tokens at a time. Each piece skips the keys in its future, and
# its scores fit in the processor's cache.
PIECE_TOKENS = 256
MIN_PIECE_COLUMNS = 16
MOST_RESERVED_STEPS = 64


def generate(
    model: nn.Module,
    prompts: Tensor | Sequence[Sequence[int]],
    max_new_tokens: int,
    *,
    strategy: Sampling | Beams | None = None,
    end_id: int | None = None,
    source: Tensor | None = None,
    banned: Sequence[int] = (),
    cache: bool = True,
) -> list[list[int]]:
    """Continue each prompt, greedily unless a strategy is given. Returns the new ids of each.

    prompts are lists of ids of any lengths, without padding. A continuation stops after end_id,
    and keeps it. source is what model.encode takes, a row for each prompt. banned tokens are never
    chosen. The model is left as it was.
    """
    id_lists = prompts.tolist() if isinstance(prompts, Tensor) else prompts
    _validate(model, id_lists, max_new_tokens, source, [*banned, end_id or 0])
    if not id_lists or not max_new_tokens:
        return [[] for _ in id_lists]
    end = NO_END if end_id is None else end_id
    copies = strategy.width if isinstance(strategy, Beams) else 1
    device = device_of(model)
    ids, real = (each.to(device) for each in _pad_left(id_lists))

    with evaluating(model), torch.inference_mode(), fusing(model), ExitStack() as stack:
        room = ids.shape[1] + min(max_new_tokens, MOST_RESERVED_STEPS)
        caches = stack.enter_context(buffering(model, room)) if cache else []
        writer = as_writer(model, None if source is None else source.to(device), copies)
        never = torch.tensor(list(banned), dtype=torch.long, device=device)
        step = partial(_step, writer, real.repeat_interleave(copies, dim=0), never, cache)
        reader = Reader(step, caches)
        if isinstance(strategy, Beams):
            new = beam_search(reader, ids, strategy.width, max_new_tokens, end, strategy.alpha)
        else:
            choose = strategy.chooser() if strategy else likeliest
            new = extend(reader, ids, max_new_tokens, end, choose)
    return [row[: row.index(end) + 1] if end in row else row for row in new.tolist()]


def _pad_left(prompts: Sequence[Sequence[int]]) -> tuple[Tensor, Tensor]:
    """Every prompt ends in the last column. The filler is masked, so any valid id will do."""
    longest = max(map(len, prompts))
    ids = torch.tensor([[row[0]] * (longest - len(row)) + list(row) for row in prompts])
    starts = torch.tensor([[longest - len(row)] for row in prompts])
    return ids, torch.arange(longest) >= starts


def _step(
    writer: Writer, prompt_real: Tensor, banned: Tensor, cache: bool, ids: Tensor, seen: int
) -> Tensor:
    rows, seq = ids.shape
    real = F.pad(prompt_real, (0, seq - prompt_real.shape[1]), value=True)
    if seen:
        positions, mask = real.sum(dim=1, keepdim=True) - 1, real[:, None, None, :]
    else:
        positions, mask = positions_and_mask(real)  # (rows, new) and (rows, 1, new, seq)
    if writer.unseen_id is not None:
        mask = mask & padding_mask(ids, writer.unseen_id)
    columns = max(PIECE_TOKENS // rows, MIN_PIECE_COLUMNS) if cache else seq
    for start in range(0, seq - seen, columns):
        piece = slice(start, start + columns)
        piece_mask = mask[:, :, piece, : seen + piece.stop]
        needed = None if seen and piece_mask.all() else piece_mask  # each layer would apply it
        hidden = writer.hidden(ids[:, seen:][:, piece], positions[:, piece], needed)
    return writer.logits(hidden[:, -1].contiguous()).index_fill_(-1, banned, -math.inf)


def _validate(
    model: nn.Module,
    prompts: Sequence[Sequence[int]],
    max_new_tokens: int,
    source: Tensor | None,
    special_ids: list[int],
) -> None:
    vocab, max_length = limits(model)
    if any(isinstance(row, int | str) or len(row) == 0 for row in prompts):
        raise InputError("prompts is a list of lists of token ids, none empty: [[5, 8], [7]].")
    for token in (token for row in (*prompts, special_ids) for token in row):
        if not 0 <= token < vocab:
            raise InputError(f"There is no token {token}: this model's are 0 to {vocab - 1}.")
    if not isinstance(max_new_tokens, Integral) or max_new_tokens < 0:
        raise InputError(f"max_new_tokens must be 0 or more and whole, not {max_new_tokens!r}.")
    longest = max(map(len, prompts), default=0)
    # The last token is written but never read.
    if max_length is not None and longest + max_new_tokens - 1 > max_length:
        raise InputError(
            f"This model reads at most {max_length} tokens: a prompt of {longest} leaves room "
            f"for {max(0, max_length + 1 - longest)} new ones, not {max_new_tokens}."
        )
    if hasattr(model, "encode") != (source is not None):
        advice = "needs source=" if source is None else "has no encoder, so it takes no source"
        raise InputError(f"This model {advice}.")
    if source is not None and len(source) != len(prompts):
        raise InputError(f"There are {len(source)} sources but {len(prompts)} prompts.")
