RIGHT = {
    "count_pairs": [
        """
def count_pairs(chunks):
    counts = {}
    for chunk in chunks:
        for i in range(len(chunk) - 1):
            key = chunk[i], chunk[i + 1]
            counts[key] = counts.get(key, 0) + chunks[chunk]
    return counts
""",
        """
def count_pairs(chunks):
    return Counter(p for ids, n in chunks.items() for p in list(zip(ids, ids[1:])) * n)
""",
        """
def count_pairs(words):
    from collections import defaultdict
    total = defaultdict(int)
    for word, n in reversed(words.items()):
        for pair, places in Counter(pairwise(word)).items():
            total[pair] += n * places
    return total
""",
    ],
    "merge_pair": [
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
        """
def merge_pair(ids, pair, new_id):
    if len(ids) < 2:
        return ids
    if ids[:2] == pair:
        return (new_id,) + merge_pair(ids[2:], pair, new_id)
    return ids[:1] + merge_pair(ids[1:], pair, new_id)
""",
        """
def merge_pair(ids, pair, new_id):
    text = "".join(map(chr, ids))
    return tuple(map(ord, text.replace(chr(pair[0]) + chr(pair[1]), chr(new_id))))
""",
    ],
    "train_bpe": [
        """
def train_bpe(text, n_merges):
    chunks = Counter(tuple(to_bytes(chunk)) for chunk in split_chunks(text))
    merges = {}
    for new_id in range(256, 256 + n_merges):
        counts = count_pairs(chunks)
        if not counts:
            break
        best = min(counts, key=lambda pair: (-counts[pair], pair))
        merges[best] = new_id
        chunks = {merge_pair(ids, best, new_id): n for ids, n in chunks.items()}
    return merges
""",
        """
def train_bpe(text, n_merges):
    words = [tuple(word.encode()) for word in split_chunks(text)]
    learned = []
    while len(learned) < n_merges and any(len(word) > 1 for word in words):
        counts = Counter(pair for word in words for pair in zip(word, word[1:]))
        learned.append(max(sorted(counts), key=counts.get))
        words = [merge_pair(word, learned[-1], 255 + len(learned)) for word in words]
    return {pair: i for i, pair in enumerate(learned, start=256)}
""",
        """
def train_bpe(text, n_merges):
    merges = {}
    for _ in range(n_merges):
        counts = count_pairs(Counter(encode_chunk(c, merges) for c in split_chunks(text)))
        for pair, _ in sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:1]:
            merges[pair] = len(merges) + 256
    return merges
""",
    ],
    "encode_chunk": [
        """
def encode_chunk(chunk, merges):
    ids = tuple(chunk.encode("utf-8"))
    while len(ids) > 1:
        pair = min(zip(ids, ids[1:]), key=lambda p: merges.get(p, math.inf))
        if pair not in merges:
            break
        ids = merge_pair(ids, pair, merges[pair])
    return ids
""",
        """
def encode_chunk(chunk, merges):
    ids = list(to_bytes(chunk))
    while True:
        found = [(merges[p], i) for i, p in enumerate(pairwise(ids)) if p in merges]
        if not found:
            return ids
        new_id, i = min(found)
        ids[i:i + 2] = [new_id]
""",
        """
def encode_chunk(chunk, merges):
    def finish(ids):
        pairs = sorted(merges.keys() & set(pairwise(ids)), key=merges.get)
        return finish(merge_pair(ids, pairs[0], merges[pairs[0]])) if pairs else ids
    return finish(tuple(to_bytes(chunk)))
""",
    ],
    "decode_ids": [
        """
def decode_ids(ids, merges):
    halves = {new_id: pair for pair, new_id in merges.items()}
    def spell(token):
        return [token] if token < 256 else spell(halves[token][0]) + spell(halves[token][1])
    return bytes(b for token in ids for b in spell(token)).decode("utf-8", errors="replace")
""",
        """
def decode_ids(ids, merges):
    pairs, stack, out = list(merges), ids[::-1], bytearray()
    while stack:
        token = stack.pop()
        if token > 255:
            stack += reversed(pairs[token - 256])
        else:
            out.append(token)
    return to_text(out)
""",
        """
def decode_ids(ids, merges):
    for pair, new_id in reversed(merges.items()):
        ids = [half for token in ids for half in (pair if token == new_id else [token])]
    return to_text(bytes(ids))
""",
    ],
}

EQUIVALENT = {
    "train_bpe": {
        "old = {c: n for c, n in chunks.items() if a in c or b in c}": "recounts more than it must"
    },
    "encode_chunk": {"ids = to_bytes(chunk)": "bytes are a sequence of the same ids"},
}
