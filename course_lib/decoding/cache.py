"""A key-value cache, put around the projections of blocks that know nothing about it."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from course_lib.causal_lm import CausalLM
from course_lib.inference import attention_layers
from course_lib.masks import causal_mask


class CachedProjection(nn.Module):
    """Project only the new tokens, but answer for every token so far."""

    def __init__(self, projection: nn.Module) -> None:
        """Keep the projection, and start with nothing remembered."""
        super().__init__()
        self.projection = projection
        self.past: Tensor | None = None

    def forward(self, x: Tensor) -> Tensor:
        """x: (rows, new, d_model).

        Returns (rows, seen + new, width), oldest first.
        """
        new = self.projection(x)
        if self.past is None:
            self.past = new
        else:
            self.past = torch.cat([self.past, new], dim=1)
        return self.past

    def reorder(self, rows: Tensor) -> None:
        """rows: (rows,) of row numbers.

        From now on, row i continues what was row rows[i].
        """
        if self.past is not None:
            self.past = self.past[rows]


def cached_step(model: CausalLM, ids: Tensor, seen: int) -> Tensor:
    """Run only the tokens that are not cached, and score the next token.

    ids: (batch, seq), everything so far, of which the first `seen`
    columns are cached.
    Call model.hidden(new_ids, positions, mask) and model.logits(hidden).
    Returns (batch, vocab).
    """
    seq = ids.shape[1]
    positions = torch.arange(seen, seq, device=ids.device).unsqueeze(0)
    mask = causal_mask(seq, ids.device)[seen:]  # (new, seq)
    new_ids = ids[:, seen:]  # (batch, new)
    hidden = model.hidden(new_ids, positions, mask)
    return model.logits(hidden[:, -1])


@contextmanager
def caching(
    model: nn.Module, wrap: Callable[[nn.Module], nn.Module], only: str = "self_attn"
) -> Iterator[list[Any]]:
    """Inside, k_proj and v_proj are wrapped in every attention layer with `only` in its name.

    Yields the wrappers. The encoder of an encoder-decoder runs only once, so it is left out.
    """
    wrappers = []
    with ExitStack() as undo:
        for name, layer in attention_layers(model).items():
            if only not in name or name.startswith("encoder."):
                continue
            for role in ("k_proj", "v_proj"):
                projection = getattr(layer, role)
                wrappers.append(wrap(projection))
                setattr(layer, role, wrappers[-1])
                undo.callback(setattr, layer, role, projection)
        yield wrappers
