"""Byte-pair encoding. Ids 0 to 255 are the bytes, and each merge makes the next id."""

from collections import Counter
from itertools import pairwise

from course_lib.tokens.chunks import split_chunks, to_bytes, to_text

Pair = tuple[int, int]
Ids = tuple[int, ...]
Merges = dict[Pair, int]


def count_pairs(chunks: dict[Ids, int]) -> Counter[Pair]:
    """How often each pair of neighbouring ids occurs in the text.

    chunks maps each different chunk to how often it occurs.
    A pair that never occurs has no entry in the result.
    """
    counts: Counter[Pair] = Counter()
    for ids, times in chunks.items():
        for pair in pairwise(ids):
            counts[pair] += times
    return counts


def merge_pair(ids: Ids, pair: Pair, new_id: int) -> Ids:
    """A tuple like ids, with new_id wherever the pair stood.

    Where two places overlap, the one on the left is merged.
    """
    merged: list[int] = []
    at = 0
    while at < len(ids):
        if ids[at : at + 2] == pair:
            merged.append(new_id)
            at += 2
        else:
            merged.append(ids[at])
            at += 1
    return tuple(merged)


def train_bpe(text: str, n_merges: int) -> Merges:
    """Learn n_merges merges, or fewer if the pairs run out.

    Returns {pair: new id}, with new ids from 256 up. Of equally
    common pairs, the smallest goes first: (1, 9) before (2, 0).
    """
    seen = Counter(split_chunks(text))
    chunks = {tuple(to_bytes(chunk)): seen[chunk] for chunk in seen}
    counts = count_pairs(chunks)
    merges: Merges = {}
    while counts and len(merges) < n_merges:
        most = max(counts.values())
        pair = min(p for p, times in counts.items() if times == most)
        merges[pair] = new_id = 256 + len(merges)
        # Only chunks with both ids can change, so recount just those.
        a, b = pair
        old = {c: n for c, n in chunks.items() if a in c and b in c}
        new = {merge_pair(c, pair, new_id): chunks.pop(c) for c in old}
        chunks.update(new)
        counts.update(count_pairs(new))
        counts -= count_pairs(old)
    return merges


def encode_chunk(chunk: str, merges: Merges) -> Ids:
    """The ids that training would have left this chunk with.

    merges is {pair: new id}, and a lower id was learned earlier.
    There may be 50,000 of them, so do not try each in turn.
    """
    ids = tuple(to_bytes(chunk))
    while known := [pair for pair in pairwise(ids) if pair in merges]:
        earliest = min(known, key=lambda pair: merges[pair])
        ids = merge_pair(ids, earliest, merges[earliest])
    return ids


def decode_ids(ids: list[int], merges: Merges) -> str:
    """The text that the ids stand for.

    merges is {pair: new id}, in the order of learning. Bytes that
    make no whole character come out as the replacement sign.
    """
    pieces = {byte: bytes([byte]) for byte in range(256)}
    for (left, right), new_id in merges.items():
        pieces[new_id] = pieces[left] + pieces[right]
    return to_text(b"".join(pieces[token] for token in ids))
