from tests.answers import IN_FLOAT32

RIGHT = {
    "draw": [
        """
def draw(probs, uniform):
    totals = torch.cumsum(probs, 1)
    found = torch.searchsorted(totals, uniform[:, None], right=True)
    return found.squeeze(1).clamp(max=probs.shape[1] - 1)
""",
        """
def draw(probs, uniform):
    tokens = []
    for row, number in zip(probs.tolist(), uniform.tolist()):
        total = 0.0
        for token, p in enumerate(row):
            total += p
            if total > number:
                break
        tokens.append(token)
    return torch.tensor(tokens, device=probs.device)
""",
        """
def draw(probs, uniform):
    totals = probs.cumsum(-1)
    beyond = totals / totals[:, -1:] > uniform.view(-1, 1)
    return beyond.int().argmax(-1)
""",
    ],
    "temperature_softmax": [
        """
def temperature_softmax(logits, temperature):
    return F.softmax(logits * (1 / temperature), dim=1)
""",
        """
def temperature_softmax(logits, temperature):
    e = torch.exp((logits - logits.max(-1, keepdim=True).values) / temperature)
    return e / e.sum(-1, keepdim=True)
""",
        """
def temperature_softmax(logits, temperature):
    scaled = logits.log_softmax(-1) / temperature
    return (scaled - scaled.logsumexp(-1, keepdim=True)).exp()
""",
    ],
    "top_k": [
        """
def top_k(probs, k):
    if k >= probs.size(-1):
        return probs
    least = probs.topk(k).values[:, -1:]
    return F.normalize(probs.masked_fill(probs < least, 0), p=1, dim=-1)
""",
        """
def top_k(probs, k):
    ranks = probs.argsort(-1, descending=True).argsort(-1)
    return probs.log().masked_fill(ranks >= k, -1e9).softmax(-1)
""",
        """
def top_k(probs, k):
    out = probs.clone()
    for row in out:
        row[row.argsort(descending=True)[k:]] = 0
        row /= row.sum()
    return out
""",
    ],
    "top_p": [
        """
def top_p(probs, p):
    ranked, order = torch.sort(probs, descending=True)
    drop = (ranked.cumsum(-1) >= p).roll(1, -1)
    drop[:, 0] = False
    kept = probs.masked_fill(drop.gather(-1, order.argsort(-1)), 0.0)
    return kept / kept.sum(-1, keepdim=True)
""",
        """
def top_p(probs, p):
    out = torch.zeros_like(probs)
    for i, row in enumerate(probs):
        total = 0.0
        for token in row.argsort(descending=True).tolist():
            out[i, token] = row[token]
            total += row[token].item()
            if total >= p:
                break
        out[i] /= total
    return out
""",
        """
def top_p(probs, p):
    likelier = probs[:, None, :] > probs[:, :, None]
    before = torch.einsum("bij,bj->bi", likelier.float(), probs)
    return F.normalize(torch.where(before < p, probs, 0), p=1, dim=1)
""",
    ],
    "beam_step": [
        """
def beam_step(scores, log_probs, ended, end_id):
    batch, width, vocab = log_probs.shape
    totals = scores[..., None] + log_probs
    totals[ended] = -1e9
    totals[..., end_id] = torch.where(ended, scores, totals[..., end_id])
    best, places = totals.view(batch, -1).sort(descending=True)
    places = places[:, :width]
    return best[:, :width], torch.div(places, vocab, rounding_mode="floor"), places.remainder(vocab)
""",
        """
def beam_step(scores, log_probs, ended, end_id):
    results = []
    for item in zip(scores.tolist(), log_probs.tolist(), ended.tolist()):
        candidates = []
        for beam, (score, row, done) in enumerate(zip(*item)):
            options = [(end_id, 0.0)] if done else enumerate(row)
            candidates += [(score + cost, beam, token) for token, cost in options]
        results.append(sorted(candidates, reverse=True)[: scores.shape[1]])
    table = torch.tensor(results, device=scores.device)
    return table[..., 0], table[..., 1].long(), table[..., 2].long()
""",
        """
def beam_step(scores, log_probs, ended, end_id):
    steps = log_probs.masked_fill(ended[:, :, None], float("-inf"))
    steps[:, :, end_id] = log_probs[:, :, end_id].masked_fill(ended, 0)
    top = torch.topk((steps + scores.unsqueeze(2)).reshape(len(scores), -1), scores.size(1))
    parents, tokens = torch.unravel_index(top.indices, log_probs.shape[1:])
    return top.values, parents, tokens
""",
    ],
    "best_beam": [
        """
def best_beam(beams, scores, end_id, alpha):
    lengths = ((beams != end_id).sum(2) + 1).clamp(max=beams.size(2)).float()
    winner = (scores * lengths.pow(-alpha)).max(1).indices
    return beams.take_along_dim(winner[:, None, None], dim=1).squeeze(1)
""",
        """
def best_beam(beams, scores, end_id, alpha):
    def merit(pair):
        beam, score = pair
        length = beam.index(end_id) + 1 if end_id in beam else len(beam)
        return score / length**alpha

    items = zip(beams.tolist(), scores.tolist())
    return beams.new_tensor([max(zip(*item), key=merit)[0] for item in items])
""",
        """
def best_beam(beams, scores, end_id, alpha):
    ends = (beams == end_id).long()
    lengths = (ends.cumsum(-1) - ends == 0).sum(-1)
    cost = (-scores).log() - alpha * lengths.log()
    return torch.stack([item[i] for item, i in zip(beams, cost.argmin(-1))])
""",
    ],
    "beam_search": [
        """
def beam_search(reader, prompt, width, steps, end_id, alpha):
    batch, seq = prompt.shape
    beams = prompt[:, None].expand(batch, width, seq)
    scores = torch.full((batch, width), -1e9, device=prompt.device)
    scores[:, 0] = 0
    ended = torch.zeros(batch, width, dtype=torch.bool, device=prompt.device)
    items = torch.arange(batch, device=prompt.device)[:, None]
    while beams.size(2) < seq + steps and not ended.all():
        log_probs = F.log_softmax(reader(beams.flatten(0, 1)), -1).unflatten(0, (batch, width))
        scores, parents, tokens = beam_step(scores, log_probs, ended, end_id)
        beams = torch.cat([beams[items, parents], tokens[..., None]], -1)
        ended = ended.gather(1, parents) | (tokens == end_id)
        reader.reorder((items * width + parents).view(-1))
    return best_beam(beams[..., seq:], scores, end_id, alpha)
""",
        """
def beam_search(reader, prompt, width, steps, end_id, alpha):
    batch = len(prompt)
    start = prompt.repeat(1, width).view(batch * width, -1)
    new = start[:, :0]
    scores = torch.eye(width, device=prompt.device)[0].log().repeat(batch, 1)
    rows = None
    for _ in range(steps):
        ended = (new == end_id).any(-1).view(batch, width)
        if ended.all():
            break
        if rows is not None:
            reader.reorder(rows)
        log_probs = reader(torch.hstack([start, new])).softmax(-1).log().view(batch, width, -1)
        scores, parents, tokens = beam_step(scores, log_probs, ended, end_id)
        rows = torch.cat([i * width + each for i, each in enumerate(parents)])
        new = torch.column_stack([new.index_select(0, rows), tokens.flatten()])
    return best_beam(new.view(batch, width, -1), scores, end_id, alpha)
""",
        """
@torch.no_grad()
def beam_search(reader, prompt, width, steps, end_id, alpha):
    batch, seq = prompt.shape
    ids = prompt.new_full((batch * width, seq + steps), end_id)
    ids[:, :seq] = torch.repeat_interleave(prompt, width, 0)
    numbers = torch.arange(batch * width, device=prompt.device).view(batch, width)
    scores = torch.zeros(batch, width, device=prompt.device)
    ended = scores > 0
    for column in range(seq, seq + steps):
        logits = reader(ids[:, :column]).view(batch, width, -1)
        log_probs = logits - logits.logsumexp(-1, keepdim=True)
        if column == seq:
            log_probs[:, 1:] = -math.inf
        scores, parents, tokens = beam_step(scores, log_probs, ended, end_id)
        rows = numbers.gather(1, parents).flatten()
        ids = ids[rows]
        ids[:, column] = tokens.flatten()
        reader.reorder(rows)
        ended = tokens.eq(end_id)
        if bool(ended.all()):
            break
    return best_beam(ids.view(batch, width, -1)[:, :, seq : column + 1], scores, end_id, alpha)
""",
    ],
    "CachedProjection": [
        """
class CachedProjection(nn.Module):
    def __init__(self, projection):
        super().__init__()
        self.pieces = []
        self.projection = projection

    def forward(self, x):
        self.pieces.append(self.projection(x))
        return torch.cat(self.pieces, -2)

    def reorder(self, rows):
        self.pieces = [piece.index_select(0, rows) for piece in self.pieces]
""",
        """
class CachedProjection(nn.Module):
    def __init__(self, projection):
        super().__init__()
        self.projection = projection
        self.register_buffer("store", None, persistent=False)

    def forward(self, x):
        out = self.projection(x).detach()
        if self.store is not None:
            out = torch.hstack((self.store, out))
        self.store = out
        return out.clone()

    def reorder(self, rows):
        if self.store is None:
            return
        self.store = torch.stack([self.store[row] for row in rows])
""",
        """
class CachedProjection(nn.Module):
    def __init__(self, projection):
        super().__init__()
        self.projection = projection
        self.tokens = []

    def forward(self, x):
        self.tokens += [self.projection(token) for token in x.unbind(1)]
        return torch.stack(self.tokens, dim=1)

    def reorder(self, rows):
        self.tokens = [token[rows] for token in self.tokens]
        return self
""",
    ],
    "cached_step": [
        """
def cached_step(model, ids, seen):
    keys = torch.arange(ids.size(1), device=ids.device)
    queries = keys[seen:]
    mask = (keys <= queries[:, None])[None, None]
    return model.logits(model.hidden(ids[:, seen:], queries.expand(len(ids), -1), mask))[:, -1]
""",
        """
def cached_step(model, ids, seen):
    new = ids[:, seen:]
    n = new.shape[1]
    mask = None
    if n > 1:
        mask = torch.ones(n, seen + n, device=ids.device).tril(diagonal=seen).bool()
    hidden = model.hidden(new, seen + torch.arange(n, device=ids.device), mask)
    return model.logits(hidden[:, -1:, :]).squeeze(1)
""",
        """
def cached_step(model, ids, seen):
    for position in range(seen, ids.shape[1]):
        token = ids[:, position, None]
        hidden = model.hidden(token, torch.full_like(token, position), None)
    return model.logits(hidden[:, 0])
""",
    ],
}

TWO_AXES = "of two axes, axis 1 is the last"
DEFAULT_AXIS = "the last axis is the default"
ONE_DEVICE = "the inputs are all on one device"
ON_CPU = "the same on a CPU; a tensor on the wrong device earns advice, and loses no points"
OVERWRITTEN = "every column is overwritten"
ONE_BATCH = "both have a row for each item"
BROADCAST = "positions broadcast over the batch"
ANNOTATION = "only a type annotation changes"

EQUIVALENT = {
    "draw": {
        "return (totals <= uniform.unsqueeze(-1) * totals[:, -1:]).sum(dim=1)": TWO_AXES,
        "return (totals <= uniform.unsqueeze(1) * totals[:, -1:]).sum(dim=-1)": TWO_AXES,
        "totals = probs.float().cumsum(dim=1)": TWO_AXES,
        "totals = probs.cumsum(dim=-1)": IN_FLOAT32,
    },
    "temperature_softmax": {
        "return (logits / temperature).softmax(dim=1)": TWO_AXES,
    },
    "top_k": {
        "kept = torch.zeros_like(probs).scatter(1, tokens, largest)": TWO_AXES,
        "largest, tokens = probs.topk(min(k, probs.shape[-1]))": DEFAULT_AXIS,
        "largest, tokens = probs.topk(min(k, probs.shape[-1]), dim=1)": TWO_AXES,
        "largest, tokens = probs.topk(min(k, probs.shape[1]), dim=-1)": TWO_AXES,
        "largest, tokens = probs.topk(min(probs.shape[-1], k), dim=-1)": "min is symmetric",
        "return kept / kept.sum(dim=1, keepdim=True)": TWO_AXES,
    },
    "top_p": {
        "kept = probs.scatter(-1, tokens, nucleus)": OVERWRITTEN,
        "kept = torch.zeros_like(probs).scatter(1, tokens, nucleus)": TWO_AXES,
        "mass_before = ranked.float().cumsum(dim=1) - ranked": TWO_AXES,
        "mass_before = ranked.cumsum(dim=-1) - ranked": IN_FLOAT32,
        "ranked, tokens = probs.sort(descending=True)": DEFAULT_AXIS,
        "ranked, tokens = probs.sort(dim=1, descending=True)": TWO_AXES,
        "return kept / kept.sum(dim=1, keepdim=True)": TWO_AXES,
    },
    "beam_step": {
        "best, places = candidates.topk(width)": DEFAULT_AXIS,
        "best, places = candidates.topk(width, dim=1)": TWO_AXES,
        "is_end = torch.arange(vocab) == end_id": ON_CPU,
        "is_end = torch.arange(vocab, device=ended.device) == end_id": ONE_DEVICE,
        "is_end = torch.arange(vocab, device=log_probs.device) == end_id": ONE_DEVICE,
    },
    "best_beam": {
        "return beams[torch.arange(len(beams)), winners]": ON_CPU,
        "return beams[torch.arange(len(beams), device=scores.device), winners]": ONE_DEVICE,
        "return beams[torch.arange(len(scores), device=beams.device), winners]": ONE_BATCH,
        "winners = (scores / lengths ** alpha).argmax(dim=1)": TWO_AXES,
    },
    "beam_search": {
        "items = torch.arange(batch)": ON_CPU,
        "scores = torch.zeros(batch, width)": ON_CPU,
    },
    "CachedProjection": {
        "self.past: None = None": ANNOTATION,
        "self.past: Tensor & None = None": ANNOTATION,
        "self.past: Tensor = None": ANNOTATION,
    },
    "cached_step": {
        "mask = causal_mask(seq)[seen:]": ON_CPU,
        "positions = torch.arange(seen, seq).unsqueeze(0)": ON_CPU,
        "positions = torch.arange(seen, seq, device=ids.device)": BROADCAST,
    },
}
