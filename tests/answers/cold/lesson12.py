"""Model-written attempts at lesson 12, made from the learner's notebook alone."""

ATTEMPTS = [
    (
        "merges_by_hand",
        """
merges_by_hand = {
    "counts": [3, 3, 2], "first": "a+n", "recount": [2, 0],
    "second": "b+an", "length": 17, "cabana": 4,
}
""",
        "each_word_once",
    ),
    (
        "merges_by_hand",
        """
merges_by_hand = {
    "counts": [6, 7, 6], "first": "a+n", "recount": [6, 6],
    "second": "b+a", "length": 17, "cabana": 4,
}
""",
        "stale_counts",
    ),
    (
        "merges_by_hand",
        """
merges_by_hand = {
    "counts": [6, 7, 6], "first": "a+n", "recount": [2, 0],
    "second": "b+an", "length": 8, "cabana": 4,
}
""",
        "different_words_only",
    ),
    (
        "merges_by_hand",
        """
merges_by_hand = {
    "counts": [6, 7, 6], "first": "a+n", "recount": [2, 0],
    "second": "ban", "length": 17, "cabana": 4,
}
""",
        "right",
    ),
    (
        "merges_by_hand",
        """
merges_by_hand = {
    "counts": [6, 7, 6], "first": "a + n", "recount": (2, 0),
    "second": "b+an", "length": 17, "cabana": 4,
}
""",
        "right",
    ),
    (
        "merges_by_hand",
        """
merges_by_hand = {
    "counts": [6, 7, 6], "first": "a+n", "recount": [2, 0],
    "second": "b+an", "length": 17, "cabana": 4,
}
""",
        "right",
    ),
    (
        "count_pairs",
        """
def count_pairs(chunks):
    counts = Counter()
    for ids, n in chunks.items():
        for i in range(len(ids) - 1):
            counts[ids[i], ids[i + 1]] += 1
    return counts
""",
        "each_chunk_once",
    ),
    (
        "count_pairs",
        """
def count_pairs(chunks):
    counts = Counter()
    for ids, n in chunks.items():
        for i in range(len(ids) - 1):
            counts[ids[i], ids[i + 1]] = n
    return counts
""",
        "count_overwritten",
    ),
    (
        "count_pairs",
        """
def count_pairs(chunks):
    counts = Counter()
    for ids, n in chunks.items():
        for i in range(0, len(ids) - 1, 2):
            counts[ids[i], ids[i + 1]] += n
    return counts
""",
        "pairs_do_not_overlap",
    ),
    (
        "count_pairs",
        """
def count_pairs(chunks):
    counts = Counter()
    for ids, n in chunks.items():
        for i in range(len(ids) - 1):
            counts[ids[i], ids[i + 1]] += n
        return counts
""",
        "first_chunk_only",
    ),
    (
        "count_pairs",
        """
def count_pairs(chunks):
    counts = Counter()
    for ids, n in chunks.items():
        for i in range(len(ids) - 1):
            counts[ids[i], ids[i + 1]] += n
    return counts
""",
        "right",
    ),
    (
        "merge_pair",
        """
def merge_pair(ids, pair, new_id):
    out, i = [], 0
    while i < len(ids):
        if ids[i:i + 2] == pair:
            out.append(new_id)
            i += 2
        else:
            out.append(ids[i])
            i += 1
    return out
""",
        "returns_a_list",
    ),
    (
        "merge_pair",
        """
def merge_pair(ids, pair, new_id):
    out, i = [], 0
    while i < len(ids) - 1:
        if ids[i:i + 2] == pair:
            out.append(new_id)
            i += 2
        else:
            out.append(ids[i])
            i += 1
    return tuple(out)
""",
        "last_id_dropped",
    ),
    (
        "merge_pair",
        """
def merge_pair(ids, pair, new_id):
    out, i = [], 0
    while i < len(ids):
        if ids[i:i + 2] == pair:
            out.append(new_id)
            i += 1
        else:
            out.append(ids[i])
            i += 1
    return tuple(out)
""",
        "second_half_kept",
    ),
    (
        "merge_pair",
        """
def merge_pair(ids, pair, new_id):
    out, i = [], 0
    while i < len(ids):
        if [ids[i], ids[i + 1]] == list(pair):
            out.append(new_id)
            i += 2
        else:
            out.append(ids[i])
            i += 1
    return tuple(out)
""",
        "wrong",
    ),
    (
        "merge_pair",
        """
def merge_pair(ids, pair, new_id):
    out, i = [], 0
    while i < len(ids):
        if ids[i:i + 2] == list(pair):
            out.append(new_id)
            i += 2
        else:
            out.append(ids[i])
            i += 1
    return tuple(out)
""",
        "wrong",
    ),
    (
        "merge_pair",
        """
def merge_pair(ids, pair, new_id):
    out, i = [], 0
    while i < len(ids):
        if ids[i:i + 2] == pair:
            out.append(new_id)
            i += 2
        else:
            out.append(ids[i])
            i += 1
    return tuple(out)
""",
        "right",
    ),
    (
        "train_bpe",
        """
def train_bpe(text, n_merges):
    chunks = Counter(tuple(to_bytes(c)) for c in split_chunks(text))
    merges = {}
    for new_id in range(256, 256 + n_merges):
        counts = count_pairs(chunks)
        if not counts:
            break
        best = counts.most_common(1)[0][0]
        merges[best] = new_id
        chunks = {merge_pair(c, best, new_id): n for c, n in chunks.items()}
    return merges
""",
        "first_seen_wins_ties",
    ),
    (
        "train_bpe",
        """
def train_bpe(text, n_merges):
    chunks = Counter(tuple(to_bytes(c)) for c in split_chunks(text))
    merges = {}
    for new_id in range(256, 256 + n_merges):
        counts = count_pairs(chunks)
        if not counts:
            break
        best = max(counts, key=lambda p: (counts[p], p))
        merges[best] = new_id
        chunks = {merge_pair(c, best, new_id): n for c, n in chunks.items()}
    return merges
""",
        "largest_wins_ties",
    ),
    (
        "train_bpe",
        """
def train_bpe(text, n_merges):
    chunks = Counter(tuple(to_bytes(c)) for c in split_chunks(text))
    merges = {}
    for new_id in range(256, 256 + n_merges):
        counts = count_pairs(chunks)
        best = min(counts, key=lambda p: (-counts[p], p))
        merges[best] = new_id
        chunks = {merge_pair(c, best, new_id): n for c, n in chunks.items()}
    return merges
""",
        "wrong",
    ),
    (
        "train_bpe",
        """
def train_bpe(text, n_merges):
    chunks = Counter(tuple(map(ord, c)) for c in split_chunks(text))
    merges = {}
    for new_id in range(256, 256 + n_merges):
        counts = count_pairs(chunks)
        if not counts:
            break
        best = min(counts, key=lambda p: (-counts[p], p))
        merges[best] = new_id
        chunks = {merge_pair(c, best, new_id): n for c, n in chunks.items()}
    return merges
""",
        "characters_for_bytes",
    ),
    (
        "train_bpe",
        """
def train_bpe(text, n_merges):
    chunks = Counter(to_bytes(c) for c in split_chunks(text))
    merges = {}
    for new_id in range(256, 256 + n_merges):
        counts = count_pairs(chunks)
        if not counts:
            break
        best = min(counts, key=lambda p: (-counts[p], p))
        merges[best] = new_id
        chunks = {merge_pair(c, best, new_id): n for c, n in chunks.items()}
    return merges
""",
        "chunks_left_as_bytes",
    ),
    (
        "train_bpe",
        """
def train_bpe(text, n_merges):
    chunks = Counter(tuple(to_bytes(c)) for c in text.split())
    merges = {}
    for new_id in range(256, 256 + n_merges):
        counts = count_pairs(chunks)
        if not counts:
            break
        best = min(counts, key=lambda p: (-counts[p], p))
        merges[best] = new_id
        chunks = {merge_pair(c, best, new_id): n for c, n in chunks.items()}
    return merges
""",
        "split_at_spaces",
    ),
    (
        "train_bpe",
        """
def train_bpe(text, n_merges):
    chunks = Counter(tuple(c.encode()) for c in split_chunks(text))
    merges = {}
    for new_id in range(256, 256 + n_merges):
        counts = count_pairs(chunks)
        if not counts:
            break
        best = min(counts, key=lambda p: (-counts[p], p))
        merges[best] = new_id
        chunks = {merge_pair(c, best, new_id): n for c, n in chunks.items()}
    return merges
""",
        "right",
    ),
    (
        "train_bpe",
        """
def train_bpe(text, n_merges):
    chunks = Counter(tuple(to_bytes(c)) for c in split_chunks(text))
    merges = {}
    for new_id in range(256, 256 + n_merges):
        counts = count_pairs(chunks)
        if not counts:
            break
        best = min(counts, key=lambda p: (-counts[p], p))
        merges[best] = new_id
        chunks = {merge_pair(c, best, new_id): n for c, n in chunks.items()}
    return merges
""",
        "right",
    ),
    (
        "encode_chunk",
        """
def encode_chunk(chunk, merges):
    ids = tuple(to_bytes(chunk))
    while True:
        known = [p for p in pairwise(ids) if p in merges]
        if not known:
            return ids
        pair = known[0]
        ids = merge_pair(ids, pair, merges[pair])
""",
        "leftmost_first",
    ),
    (
        "encode_chunk",
        """
def encode_chunk(chunk, merges):
    ids = tuple(to_bytes(chunk))
    while True:
        known = [p for p in pairwise(ids) if p in merges]
        if not known:
            return ids
        pair = min(known)
        ids = merge_pair(ids, pair, merges[pair])
""",
        "smallest_pair_first",
    ),
    (
        "encode_chunk",
        """
def encode_chunk(chunk, merges):
    ids = tuple(to_bytes(chunk))
    for pair, new_id in merges.items():
        ids = merge_pair(ids, pair, new_id)
    return ids
""",
        "tries_every_merge",
    ),
    (
        "encode_chunk",
        """
def encode_chunk(chunk, merges):
    ids = tuple(to_bytes(chunk))
    while True:
        known = [p for p in pairwise(ids) if p in merges]
        if not known:
            return list(ids)
        pair = min(known, key=merges.get)
        ids = merge_pair(ids, pair, merges[pair])
""",
        "right",
    ),
    (
        "encode_chunk",
        """
def encode_chunk(chunk, merges):
    ids = tuple(to_bytes(chunk))
    while True:
        known = [p for p in pairwise(ids) if p in merges]
        if not known:
            return ids
        pair = min(known, key=merges.get)
        ids = merge_pair(ids, pair, merges[pair])
""",
        "right",
    ),
    (
        "decode_ids",
        """
def decode_ids(ids, merges):
    pieces = {i: bytes([i]) for i in range(256)}
    for (a, b), new_id in merges.items():
        pieces[new_id] = pieces[a] + pieces[b]
    return "".join(to_text(pieces[i]) for i in ids)
""",
        "each_token_decoded",
    ),
    (
        "decode_ids",
        """
def decode_ids(ids, merges):
    pieces = {i: bytes([i]) for i in range(256)}
    for (a, b), new_id in merges.items():
        pieces[new_id] = pieces[a] + pieces[b]
    return b"".join(pieces[i] for i in ids).decode()
""",
        "broken_bytes_raise",
    ),
    (
        "decode_ids",
        """
def decode_ids(ids, merges):
    pieces = {i: bytes(i) for i in range(256)}
    for (a, b), new_id in merges.items():
        pieces[new_id] = pieces[a] + pieces[b]
    return to_text(b"".join(pieces[i] for i in ids))
""",
        "zero_bytes",
    ),
    (
        "decode_ids",
        """
def decode_ids(ids, merges):
    pieces = {i: bytes([i]) for i in range(255)}
    for (a, b), new_id in merges.items():
        pieces[new_id] = pieces[a] + pieces[b]
    return to_text(b"".join(pieces[i] for i in ids))
""",
        "wrong",
    ),
    (
        "decode_ids",
        """
def decode_ids(ids, merges):
    halves = {new_id: pair for pair, new_id in merges.items()}

    def spell(i):
        return [i] if i < 256 else spell(halves[i][0]) + spell(halves[i][1])

    return to_text(bytes(b for i in ids for b in spell(i)))
""",
        "right",
    ),
    (
        "decode_ids",
        """
def decode_ids(ids, merges):
    pieces = {i: bytes([i]) for i in range(256)}
    for (a, b), new_id in merges.items():
        pieces[new_id] = pieces[a] + pieces[b]
    return b"".join(pieces[i] for i in ids).decode(errors="replace")
""",
        "right",
    ),
    (
        "decode_ids",
        """
def decode_ids(ids, merges):
    pieces = {i: bytes([i]) for i in range(256)}
    for (a, b), new_id in merges.items():
        pieces[new_id] = pieces[a] + pieces[b]
    return to_text(b"".join(pieces[i] for i in ids))
""",
        "right",
    ),
]
