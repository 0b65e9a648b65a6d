"""Batches that waste little work on padding."""


def batches_by_length(
    lengths: list[int],
    max_tokens: int,
) -> list[list[int]]:
    """Group the indices of `lengths` into batches, shortest first.

    Equal lengths keep their order. A batch takes sequences for as long as
    its padded size, rows times longest row, is at most max_tokens. A
    sequence too long for that goes alone.
    """
    batches: list[list[int]] = []
    for index in sorted(range(len(lengths)), key=lambda i: lengths[i]):
        last = batches[-1] if batches else []
        # In this order, the newcomer is the longest row of its batch.
        if last and (len(last) + 1) * lengths[index] <= max_tokens:
            last.append(index)
        else:
            batches.append([index])
    return batches
