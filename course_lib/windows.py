"""Turning one long text into examples."""

from torch import Tensor


def text_windows(
    ids: Tensor,
    length: int,
    offset: int,
) -> tuple[Tensor, Tensor]:
    """Cut ids, from offset on, into as many whole windows as fit.

    ids: (tokens,). At least one window fits. Returns inputs and
    targets, each (windows, length). Each row of inputs starts where
    the last one ended, and each input's target is the id after it.
    """
    count = (len(ids) - offset - 1) // length
    end = offset + count * length
    inputs = ids[offset:end].reshape(count, length)
    targets = ids[offset + 1 : end + 1].reshape(count, length)
    return inputs, targets
