"""Model-written wrong answers in a beginner's manner. A comment marks each line at fault.

The search for repairs has been improved on its misses here. It has not on unlisted_later.py's.
"""

import re

_TEXT = """
def softmax(scores):
    biggest = torch.max(scores, dim=-1, keepdim=True)  # wrong
    shifted = scores - biggest
    top = torch.exp(shifted)
    return top / torch.sum(top, dim=-1, keepdim=True)

def softmax(scores):
    m = scores.max(-1, keepdim=True).values
    top = torch.exp(scores) - m  # wrong
    bottom = top.sum(-1, keepdim=True)
    return top / bottom

def softmax(scores):
    m = scores.max(-1, keepdim=True).values
    top = torch.exp(scores - m)
    bottom = torch.exp(scores).sum(-1, keepdim=True)  # wrong
    return top / bottom

def attention_loops(q, k, v):
    outputs = []
    total = torch.zeros(v.shape[1])  # wrong
    for i in range(q.shape[0]):
        scores = torch.stack([torch.dot(q[i], k[j]) for j in range(k.shape[0])])
        w = softmax(scores / math.sqrt(q.shape[1]))
        for j in range(k.shape[0]):
            total = total + w[j] * v[j]
        outputs.append(total)
    return torch.stack(outputs)

def attention_loops(q, k, v):
    out = torch.zeros(len(q), v.shape[1])
    for i in range(len(q)):
        scores = torch.zeros(len(k))
        for j in range(len(k)):
            scores[j] = (q[i] * k[j]).sum() / math.sqrt(k.shape[1])
        w = softmax(scores)
        for j in range(len(k)):
            out[i] = w[j] * v[j]  # wrong
    return out

def attention_loops(q, k, v):
    out = []
    for query in q:
        scores = []
        for key in k:
            scores.append(query @ key / len(key) ** 0.5)
        w = softmax(torch.stack(scores))
        out.append(w @ v)
        return torch.stack(out)  # wrong

def attention(q, k, v, mask=None):
    d = q.size(-1)
    raw = torch.matmul(q, k.transpose(-1, -2))
    scaled = raw / d**1/2  # wrong
    if mask is not None:
        scaled = scaled.masked_fill(mask == False, float("-inf"))
    attn = softmax(scaled)
    return torch.matmul(attn, v), attn

def attention(q, k, v, mask=None):
    raw = q @ k.mT
    scaled = raw / k.shape[-1] ** 0.5
    if mask is not None:
        scaled = raw.masked_fill(~mask, -1e9)  # wrong
    attn = softmax(scaled)
    return attn @ v, attn

def attention(q, k, v, mask=None):
    s = q @ k.mT / math.sqrt(q.shape[-1])
    if mask is not None:
        s = s.masked_fill(~mask, -math.inf)
    w = softmax(s)
    out = s @ v  # wrong
    return out, w

def masked_softmax(scores, mask):
    empty = ~mask.all(dim=-1, keepdim=True)  # wrong
    filled = scores.masked_fill(~mask, -1e9)
    w = softmax(filled)
    return w.masked_fill(empty, 0.0)

def masked_softmax(scores, mask):
    allowed_any = mask.sum(dim=-2, keepdim=True) > 0  # wrong
    s = torch.where(mask, scores, -1e9)
    w = softmax(s)
    return torch.where(allowed_any, w, 0.0)

def split_heads(x, n_heads):
    B, T, D = x.shape
    size = D // n_heads
    pieces = []
    for h in range(n_heads):
        pieces.append(x[:, :, h : h + size])  # wrong
    return torch.stack(pieces, dim=1)

def split_heads(x, n_heads):
    B, T, D = x.shape
    x = x.view(B, T, n_heads, D // n_heads)
    x.transpose(1, 2)  # wrong
    return x.contiguous() * 1.0 if T else x

def merge_heads(x):
    B, H, T, d = x.shape
    heads = [x[:, h] for h in range(H)]
    joined = torch.cat(heads, dim=1)  # wrong
    return joined

def merge_heads(x):
    B, T, H, d = x.shape  # wrong
    x = x.permute(0, 2, 1, 3)
    return x.reshape(B, T, H * d)

class MultiHeadAttention(nn.Module):
    def __init__(self, d_model, n_heads):
        super().__init__()
        self.n_heads = n_heads
        self.q_proj = nn.Linear(d_model, d_model)
        self.k_proj = nn.Linear(d_model, d_model)
        self.v_proj = nn.Linear(d_model, d_model)
        self.out_proj = nn.Linear(d_model, d_model)
    def forward(self, x, memory=None, mask=None):
        if memory is None:
            memory = x
        Q = x @ self.q_proj.weight + self.q_proj.bias  # wrong
        K = self.k_proj(memory)
        V = self.v_proj(memory)
        Q, K, V = [split_heads(t, self.n_heads) for t in (Q, K, V)]
        out, weights = attention(Q, K, V, mask)
        return self.out_proj(merge_heads(out))

class MultiHeadAttention(nn.Module):
    def __init__(self, d_model, n_heads):
        super().__init__()
        self.h = n_heads
        self.q_proj = nn.Linear(d_model, d_model)
        self.k_proj = nn.Linear(d_model, d_model)
        self.v_proj = nn.Linear(d_model, d_model)
        self.out_proj = nn.Linear(d_model, d_model)
    def forward(self, x, memory=None, mask=None):
        src = memory if memory is not None else x
        q = split_heads(self.q_proj(x), self.h)
        k = split_heads(self.k_proj(src), self.h)
        v = split_heads(self.v_proj(src), self.h)
        outs = []
        for i in range(self.h):
            o, _ = attention(q[:, i], k[:, i], v[:, i], mask)  # wrong
            outs.append(o)
        return self.out_proj(torch.cat(outs, dim=-1))

class MultiHeadAttention(nn.Module):
    def __init__(self, d_model, n_heads):
        super().__init__()
        self.h = n_heads
        self.q_proj = nn.Linear(d_model, d_model)
        self.k_proj = nn.Linear(d_model, d_model)
        self.v_proj = nn.Linear(d_model, d_model)
        self.out_proj = nn.Linear(d_model, d_model)
    def forward(self, x, memory=None, mask=None):
        src = x if memory is None else memory
        q = split_heads(self.q_proj(x), self.h)
        k = split_heads(self.k_proj(src), self.h)
        v = split_heads(src, self.h)  # wrong
        y = attention(q, k, v, mask)[0]
        y = merge_heads(y)
        return self.out_proj(y)

class LayerNorm(nn.Module):
    def __init__(self, d_model, eps=1e-5):
        super().__init__()
        self.weight = nn.Parameter(torch.ones(d_model))
        self.bias = nn.Parameter(torch.zeros(d_model))
        self.eps = eps
    def forward(self, x):
        mu = x.mean(-1, keepdim=True)
        var = x.var(-1, keepdim=True, unbiased=False)
        z = x - mu / torch.sqrt(var + self.eps)  # wrong
        return z * self.weight + self.bias

class LayerNorm(nn.Module):
    def __init__(self, d_model, eps=1e-5):
        super().__init__()
        self.weight = nn.Parameter(torch.ones(d_model))
        self.bias = nn.Parameter(torch.zeros(d_model))
        self.eps = eps
    def forward(self, x):
        mean = x.mean(dim=-1, keepdim=True)
        diff = x - mean
        var = diff.abs().mean(dim=-1, keepdim=True) ** 2  # wrong
        normed = diff / (var + self.eps) ** 0.5
        return self.weight * normed + self.bias

class LayerNorm(nn.Module):
    def __init__(self, d_model, eps=1e-5):
        super().__init__()
        self.weight = nn.Parameter(torch.ones(d_model))
        self.bias = nn.Parameter(torch.zeros(d_model))
        self.eps = eps
    def forward(self, x):
        mean = torch.mean(x, -1, True)
        var = torch.mean((x - mean) ** 2, -1, True)
        normed = (x - mean) / torch.sqrt(var + self.eps)
        return self.weight * x + self.bias  # wrong

def post_ln(x, sublayer, norm):
    y = sublayer(x)
    z = x * y  # wrong
    return norm(z)

def pre_ln(x, sublayer, norm):
    h = norm(x)
    h = sublayer(x + h)  # wrong
    return x + h

def gelu(x):
    cdf = 0.5 * 1 + torch.erf(x / math.sqrt(2))  # wrong
    return x * cdf

def gelu(x):
    z = x / math.sqrt(2 * math.pi)  # wrong
    phi = (1 + torch.erf(z)) / 2
    return x * phi

class FeedForward(nn.Module):
    def __init__(self, d_model, d_ff, activation=F.relu):
        super().__init__()
        self.up = nn.Linear(d_model, d_ff)
        self.down = nn.Linear(d_ff, d_model)
        self.act = activation
    def forward(self, x):
        h = self.up(x)
        self.act(h)  # wrong
        out = self.down(h)
        return out

class FeedForward(nn.Module):
    def __init__(self, d_model, d_ff, activation=F.relu):
        super().__init__()
        self.up = nn.Linear(d_model, d_ff)
        self.down = nn.Linear(d_ff, d_model)
        self.act = activation
    def forward(self, x):
        h = x @ self.up.weight.T  # wrong
        h = self.act(h)
        return self.down(h)

def is_equivariant(layer, x, order):
    shuffled = x[:, order]
    a = layer(shuffled)
    b = layer(x)
    b = b[:, order.argsort()]  # wrong
    return torch.allclose(a, b, atol=1e-4)

def sinusoidal_positions(length, d_model):
    table = torch.zeros(length, d_model)
    for pos in range(length):
        for i in range(d_model // 2):
            angle = pos / 10000 ** 2 * i / d_model  # wrong
            table[pos, 2 * i] = math.sin(angle)
            table[pos, 2 * i + 1] = math.cos(angle)
    return table

def sinusoidal_positions(length, d_model):
    table = torch.zeros(length, d_model)
    for pos in range(length):
        for i in range(d_model // 2):
            angle = pos / 10000 ** (2 * i / d_model)
            table[pos, i] = math.sin(angle)  # wrong
            table[pos, 2 * i + 1] = math.cos(angle)
    return table

def position_rotation(offset, d_model):
    R = torch.zeros(d_model, d_model)
    for i in range(0, d_model, 2):
        w = 1 / 10000 ** (i / d_model)
        c, s = math.cos(offset + w), math.sin(offset + w)  # wrong
        R[i, i], R[i, i + 1] = c, -s
        R[i + 1, i], R[i + 1, i + 1] = s, c
    return R

def padding_mask(tokens, pad_id):
    keep = tokens != pad_id
    keep = keep.unsqueeze(0).unsqueeze(0)  # wrong
    return keep

class EncoderBlock(nn.Module):
    def __init__(self, d_model, n_heads, d_ff, dropout=0.0, norm_first=True):
        super().__init__()
        self.self_attn = MultiHeadAttention(d_model, n_heads)
        self.ffn = FeedForward(d_model, d_ff)
        self.norm1 = LayerNorm(d_model)
        self.norm2 = LayerNorm(d_model)
        self.drop = nn.Dropout(dropout)
        self.norm_first = norm_first
    def forward(self, x, mask=None):
        step = pre_ln if self.norm_first else post_ln
        x = step(x, self.drop(self.self_attn(x, mask=mask)), self.norm1)  # wrong
        x = step(x, lambda h: self.drop(self.ffn(h)), self.norm2)
        return x

class EncoderBlock(nn.Module):
    def __init__(self, d_model, n_heads, d_ff, dropout=0.0, norm_first=True):
        super().__init__()
        self.self_attn = MultiHeadAttention(d_model, n_heads)
        self.ffn = FeedForward(d_model, d_ff)
        self.norm1 = LayerNorm(d_model)
        self.norm2 = LayerNorm(d_model)
        self.drop = nn.Dropout(dropout)
        self.norm_first = norm_first
    def forward(self, x, mask=None):
        if self.norm_first:
            a = x + self.drop(self.self_attn(self.norm1(x), mask=mask))
            b = a + self.drop(self.ffn(self.norm2(a)))
            return b
        a = self.norm1(x + self.drop(self.self_attn(x, mask=mask)))
        b = self.norm2(a) + self.drop(self.ffn(a))  # wrong
        return b

class Encoder(nn.Module):
    def __init__(self, n_layers, d_model, n_heads, d_ff, dropout=0.0, norm_first=True):
        super().__init__()
        blocks = []
        for i in range(n_layers):
            blocks.append(EncoderBlock(d_model, n_heads, d_ff, dropout, norm_first))
        self.layers = nn.ModuleList(blocks)
        self.final_norm = LayerNorm(d_model) if norm_first else nn.Identity()
    def forward(self, x, mask=None):
        for block in self.layers:
            x = x + block(x, mask)  # wrong
        return self.final_norm(x)

def causal_mask(length, device=None):
    mask = torch.zeros(length, length, dtype=torch.bool, device=device)
    for i in range(length):
        for j in range(1, i + 1):  # wrong
            mask[i, j] = True
    return mask

def decoder_mask(tokens, pad_id):
    n = tokens.size(1)
    future = torch.ones(n, n, device=tokens.device).triu().bool()  # wrong
    pad = padding_mask(tokens, pad_id)
    return pad & ~future

class DecoderBlock(nn.Module):
    def __init__(self, d_model, n_heads, d_ff, dropout=0.0, norm_first=True):
        super().__init__()
        self.self_attn = MultiHeadAttention(d_model, n_heads)
        self.cross_attn = MultiHeadAttention(d_model, n_heads)
        self.ffn = FeedForward(d_model, d_ff)
        self.norm1 = LayerNorm(d_model)
        self.norm2 = LayerNorm(d_model)
        self.norm3 = LayerNorm(d_model)
        self.drop = nn.Dropout(dropout)
        self.pre = norm_first
    def forward(self, x, memory, self_mask=None, memory_mask=None):
        if not self.pre:
            a = self.norm1(x + self.drop(self.self_attn(x, mask=self_mask)))
            b = self.norm2(a + self.drop(self.cross_attn(a, memory, memory_mask)))
            return self.norm3(b + self.drop(self.ffn(b)))
        a = x + self.drop(self.self_attn(self.norm1(x), mask=self_mask))
        b = a + self.drop(self.cross_attn(self.norm2(a), memory, memory_mask))
        return a + self.drop(self.ffn(self.norm3(b)))  # wrong

class Decoder(nn.Module):
    def __init__(self, n_layers, d_model, n_heads, d_ff, dropout=0.0, norm_first=True):
        super().__init__()
        self.layers = nn.ModuleList(
            [DecoderBlock(d_model, n_heads, d_ff, dropout, norm_first) for _ in range(n_layers)]
        )
        self.final_norm = LayerNorm(d_model) if norm_first else nn.Identity()
    def forward(self, x, memory, self_mask=None, memory_mask=None):
        out = x
        for layer in self.layers:
            out = layer(out, memory, self_mask, memory_mask)
        out = self.final_norm(x)  # wrong
        return out

class TokenEmbedding(nn.Module):
    def __init__(self, vocab_size, d_model, max_length=512):
        super().__init__()
        self.d_model = d_model
        self.tokens = nn.Embedding(vocab_size, d_model)
        self.register_buffer("positions", sinusoidal_positions(max_length, d_model))
    def forward(self, ids):
        n = ids.size(1)
        words = self.tokens(ids) * self.d_model**0.5
        where = self.positions[1 : n + 1]  # wrong
        return words + where

class Transformer(nn.Module):
    def __init__(self, sv, tv, n_layers, d_model, n_heads, d_ff, p=0.0, norm_first=True, pad_id=0):
        super().__init__()
        self.pad_id = pad_id
        self.source_embedding = TokenEmbedding(sv, d_model)
        self.target_embedding = TokenEmbedding(tv, d_model)
        self.encoder = Encoder(n_layers, d_model, n_heads, d_ff, p, norm_first)
        self.decoder = Decoder(n_layers, d_model, n_heads, d_ff, p, norm_first)
        self.output = nn.Linear(d_model, tv)
    def encode(self, source):
        x = self.source_embedding(source)
        self.encoder(x, padding_mask(source, self.pad_id))  # wrong
        return x  # wrong
    def decode(self, target, memory, source):
        y = self.target_embedding(target)
        m1 = decoder_mask(target, self.pad_id)
        m2 = padding_mask(source, self.pad_id)
        return self.output(self.decoder(y, memory, m1, m2))
    def forward(self, source, target):
        memory = self.encode(source)
        return self.decode(target, memory, source)

def shift_right(target, start_id):
    out = torch.zeros_like(target)
    out[:, 1:] = target[:, :-1]
    out[0] = start_id  # wrong
    return out

def sequence_loss(logits, target, pad_id):
    logp = F.log_softmax(logits, dim=-1)
    total, count = 0, 0
    for b in range(target.shape[0]):
        for t in range(target.shape[1]):
            if target[b, t] != pad_id:
                total = total - logp[b, t, target[b, t]]
                count = 1  # wrong
    return total / count

def sequence_loss(logits, target, pad_id):
    logp = torch.log_softmax(logits, -1)
    picked = logp.gather(2, target[:, :, None])[:, :, 0]
    keep = target == pad_id  # wrong
    return -picked[keep].mean()

def train_step(model, optimizer, source, target, start_id, pad_id, loss_fn):
    decoder_in = shift_right(target, pad_id)  # wrong
    logits = model(source, decoder_in)
    loss = loss_fn(logits, target, pad_id)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    return loss.item()

def train_step(model, optimizer, source, target, start_id, pad_id, loss_fn):
    optimizer.zero_grad  # wrong
    logits = model(source, shift_right(target, start_id))
    loss = loss_fn(logits, target, pad_id)
    loss.backward()
    optimizer.step()
    return float(loss)

def greedy_decode(model, source, start_id, end_id, pad_id, max_length):
    memory = model.encode(source)
    ys = torch.full((len(source), 1), start_id, device=source.device)
    done = torch.zeros(len(source), dtype=torch.bool, device=source.device)
    for step in range(max_length):
        logits = model.decode(ys, memory, source)
        nxt = logits[:, -1].max(dim=-1).values.long()  # wrong
        nxt[done] = pad_id
        ys = torch.cat([ys, nxt[:, None]], dim=1)
        done = done | (nxt == end_id)
        if done.all():
            break
    return ys[:, 1:]

def edit_distance(written, right):
    n, m = len(written), len(right)
    D = [[0] * (m + 1) for _ in range(n + 1)]
    for i in range(n + 1):
        D[i][0] = i
    for j in range(m + 1):
        D[0][j] = j
    for i in range(1, n + 1):
        for j in range(1, m + 1):
            cost = 0 if written[i - 1] == right[j - 1] else 1
            D[i][j] = min(D[i - 1][j] + 1, D[i][j - 1], D[i - 1][j - 1] + cost)  # wrong
    return D[n][m]

def edit_distance(written, right):
    n, m = len(written), len(right)
    D = [[i + j if i * j == 0 else 0 for j in range(m + 1)] for i in range(n + 1)]
    for i in range(1, n + 1):
        for j in range(1, m + 1):
            same = written[i] == right[j - 1]  # wrong
            D[i][j] = min(D[i - 1][j] + 1, D[i][j - 1] + 1, D[i - 1][j - 1] + (not same))
    return D[n][m]

def error_rates(outputs, references):
    wrong, edits, length = 0, 0, 0
    for out, refs in zip(outputs, references):
        best = min(refs, key=lambda r: edit_distance(out, r))
        d = edit_distance(out, best)
        if d > 0:
            wrong += 1
            edits += d
            length += len(best)  # wrong
    return wrong / len(outputs), edits / length

def batches_by_length(lengths, max_tokens):
    order = sorted(range(len(lengths)), key=lambda i: lengths[i])
    batches, current = [], []
    for i in order:
        if current and (len(current) + 1) * lengths[i] > max_tokens:
            batches.append(current)
            current.clear()  # wrong
        current.append(i)
    if current:
        batches.append(current)
    return batches

def learning_rate(step, total_steps, warmup_steps, peak):
    if step < warmup_steps:
        return peak * step + 1 / warmup_steps  # wrong
    left = total_steps - step
    return peak * left / (total_steps - warmup_steps + 1)

def clip_gradients(parameters, max_norm):
    total = 0.0
    for p in parameters:
        if p.grad is not None:
            total += p.grad.sum().item() ** 2  # wrong
    norm = math.sqrt(total)
    if norm > max_norm:
        for p in parameters:
            if p.grad is not None:
                p.grad *= max_norm / norm
    return norm

def clip_gradients(parameters, max_norm):
    grads = [p.grad for p in parameters if p.grad is not None]
    norm = torch.cat([g.flatten() for g in grads]).norm().item()
    if norm > max_norm:
        factor = norm / max_norm  # wrong
        for g in grads:
            g.mul_(factor)
    return norm

def label_smoothed_loss(logits, target, pad_id, smoothing):
    V = logits.shape[1]  # wrong
    logp = logits.log_softmax(-1)
    soft = F.one_hot(target, logits.shape[-1]) * (1 - smoothing) + smoothing / V
    per_token = -(soft * logp).sum(-1)
    return per_token[target != pad_id].mean()

def orthogonalize(matrices, steps):
    norm = matrices.square().sum(dim=(-2, -1), keepdim=True).sqrt()
    X = matrices / (norm + 1e-7)
    for _ in range(steps):
        A = X @ X.mT
        B = 4.775 * A + 2.0315 * A @ A  # wrong
        X = 3.4445 * X + B @ X
    return X

def draw(probs, uniform):
    running = torch.cumsum(probs, dim=-1)
    passed = running > uniform  # wrong
    return passed.int().argmax(dim=-1)

def draw(probs, uniform):
    running = torch.cumsum(probs, dim=-1)
    return (running < uniform[:, None]).sum(-1)  # wrong

def temperature_softmax(logits, temperature):
    scaled = logits - temperature  # wrong
    return F.softmax(scaled, dim=-1)

def top_k(probs, k):
    k = min(k, probs.size(-1))
    values, indices = torch.topk(probs, k)
    cutoff = values[:, :1]  # wrong
    kept = torch.where(probs >= cutoff, probs, 0.0)
    return kept / kept.sum(-1, keepdim=True)

def top_p(probs, p):
    sorted_probs, idx = torch.sort(probs, dim=-1, descending=True)
    before = torch.cumsum(sorted_probs, dim=0) - sorted_probs  # wrong
    sorted_probs = sorted_probs * (before < p)
    out = torch.zeros_like(probs).scatter(1, idx, sorted_probs)
    return out / out.sum(-1, keepdim=True)

def beam_step(scores, log_probs, ended, end_id):
    B, W, V = log_probs.shape
    lp = log_probs.clone()
    lp[ended] = -math.inf
    lp[:, :, end_id][ended] = 0.0
    total = scores[:, :, None] + lp
    best, flat = total.view(B, W * V).topk(W)
    parents = flat / V  # wrong
    tokens = flat % V
    return best, parents, tokens

def best_beam(beams, scores, end_id, alpha):
    not_end = (beams != end_id).sum(-1)
    lengths = torch.clamp(not_end + 1, max=beams.shape[-1])
    normed = (scores / lengths) ** alpha  # wrong
    best = normed.argmax(dim=1)
    return torch.stack([beams[b, best[b]] for b in range(len(beams))])

def beam_search(reader, prompt, width, steps, end_id, alpha):
    B, n = prompt.shape
    ids = prompt.repeat_interleave(width, 0)
    scores = torch.full((B, width), -math.inf)
    scores[:, 0] = 0
    ended = torch.zeros(B, width, dtype=torch.bool)
    for _ in range(steps):
        lp = F.log_softmax(reader(ids), -1).view(B, width, -1)
        new_scores, parents, tokens = beam_step(scores, lp, ended, end_id)  # wrong
        rows = (parents + torch.arange(B)[:, None] * width).view(-1)
        reader.reorder(rows)
        ids = torch.cat([ids[rows], tokens.view(-1, 1)], 1)
        ended = tokens == end_id
        if ended.all():
            break
    return best_beam(ids[:, n:].view(B, width, -1), scores, end_id, alpha)

class CachedProjection(nn.Module):
    def __init__(self, projection):
        super().__init__()
        self.projection = projection
        self.past = None
    def forward(self, x):
        y = self.projection(x)
        if self.past is not None:
            y = torch.cat([self.past, y], dim=-1)  # wrong
        self.past = y
        return y
    def reorder(self, rows):
        if self.past is not None:
            self.past = self.past[rows]

def cached_step(model, ids, seen):
    n = ids.size(1)
    new_ids = ids[:, :seen] if seen else ids  # wrong
    pos = torch.arange(n)[None, seen:]
    mask = causal_mask(n)[seen:, :]
    h = model.hidden(new_ids, pos, mask)
    return model.logits(h)[:, -1]

class LearnedEmbedding(nn.Module):
    def __init__(self, vocab_size, d_model, max_length):
        super().__init__()
        self.tokens = nn.Embedding(vocab_size, d_model)
        self.positions = nn.Embedding(max_length, d_model)
    def forward(self, ids, positions):
        a = self.tokens(ids)
        b = self.positions(positions)
        return torch.cat([a, b], dim=-1)  # wrong

def split_qkv(fused):
    d = fused.shape[0]
    q = fused[:, :d].T
    k = fused[:, d : 2 * d].T
    v = fused[:, d : 2 * d].T  # wrong
    return q, k, v

def positions_and_mask(real):
    n = real.shape[1]
    counts = torch.cumsum(real.long(), dim=0)  # wrong
    positions = torch.where(real, counts - 1, 0)
    mask = causal_mask(n)[None, None] & real[:, None, None, :]
    mask = mask | torch.eye(n, dtype=torch.bool)
    return positions, mask

class CausalLM(nn.Module):
    def __init__(self, embedding, stack):
        super().__init__()
        self.embedding = embedding
        self.stack = stack
    def hidden(self, ids, positions, mask):
        x = self.embedding(ids, positions)
        return self.stack(x, mask)
    def logits(self, hidden):
        W = self.embedding.positions.weight  # wrong
        return hidden @ W.T
    def forward(self, ids, real=None):
        if real is None:
            real = torch.ones_like(ids, dtype=torch.bool)
        positions, mask = positions_and_mask(real)
        return self.logits(self.hidden(ids, positions, mask))

def fill_blanks(logits, ids, blank_id, k):
    where = (ids == blank_id).nonzero()  # wrong
    probs = F.softmax(logits[where], dim=-1)
    values, tokens = probs.topk(k)
    return values, tokens

class RMSNorm(nn.Module):
    def __init__(self, d_model, eps=1e-5):
        super().__init__()
        self.weight = nn.Parameter(torch.ones(d_model))
        self.eps = eps
    def forward(self, x):
        ms = (x * 2).mean(-1, keepdim=True)  # wrong
        rms = torch.sqrt(ms + self.eps)
        return self.weight * x / rms

class SwiGLU(nn.Module):
    def __init__(self, d_model, d_ff):
        super().__init__()
        self.gate = nn.Linear(d_model, d_ff, bias=False)
        self.up = nn.Linear(d_model, d_ff, bias=False)
        self.down = nn.Linear(d_ff, d_model, bias=False)
    def forward(self, x):
        g = self.gate(x)
        g = g * torch.sigmoid(g)
        u = self.gate(x)  # wrong
        return self.down(g * u)

def rotate(x, positions, base=10000.0):
    half = x.shape[-1] // 2
    freq = base ** (-torch.arange(half) // half)  # wrong
    theta = positions[:, None, :, None] * freq
    a, b = x[..., :half], x[..., half:]
    new_a = a * theta.cos() - b * theta.sin()
    new_b = a * theta.sin() + b * theta.cos()
    return torch.cat([new_a, new_b], -1)

def rotate(x, positions, base=10000.0):
    half = x.shape[-1] // 2
    freq = base ** (-torch.arange(half) / half)
    theta = positions[:, None, :, None] * freq
    a, b = x[..., :half], x[..., half:]
    new_a = a * theta.cos() - b * theta.sin()
    new_b = b * theta.sin() + a * theta.cos()  # wrong
    return torch.cat([new_a, new_b], -1)

class GroupedQueryAttention(nn.Module):
    def __init__(self, d_model, n_heads, n_kv_heads, attend):
        super().__init__()
        self.H, self.G, self.attend = n_heads, n_kv_heads, attend
        d_head = d_model // n_heads
        self.q_proj = nn.Linear(d_model, d_model, bias=False)
        self.k_proj = nn.Linear(d_model, d_head * n_kv_heads, bias=False)
        self.v_proj = nn.Linear(d_model, d_head * n_kv_heads, bias=False)
        self.out_proj = nn.Linear(d_model, d_model, bias=False)
    def forward(self, x, memory=None, mask=None):
        m = x if memory is None else memory
        q = split_heads(self.q_proj(x), self.H)
        k = split_heads(self.k_proj(m), self.G)
        v = split_heads(self.v_proj(m), self.G)
        times = self.G  # wrong
        k = k.repeat_interleave(times, dim=1)
        v = v.repeat_interleave(times, dim=1)
        return self.out_proj(merge_heads(self.attend(q, k, v, mask)))

def tiled_attention(q, k, v, mask=None, tile=128):
    m = torch.full(q.shape[:-1] + (1,), -1e30)
    denom, num = 0, 0
    for i in range(0, k.size(-2), tile):
        kt, vt = k[..., i : i + tile, :], v[..., i : i + tile, :]
        s = q @ kt.mT / q.size(-1) ** 0.5
        if mask is not None:
            s = s.masked_fill(~mask[..., i : i + tile], -math.inf)
        m_new = torch.maximum(m, s.max(-1, keepdim=True).values)
        fix = torch.exp(m_new - m)  # wrong
        e = torch.exp(s - m_new)
        denom = denom * fix + e.sum(-1, keepdim=True)
        num = num * fix + e @ vt
        m = m_new
    return num / denom

def attention(q, k, v, mask=None):
    s = q * k  # wrong
    s = s / q.shape[-1]  # wrong
    if mask is not None:
        s = s.masked_fill(~mask, -math.inf)
    w = softmax(s)
    return w @ v, w

class LayerNorm(nn.Module):
    def __init__(self, d_model, eps=1e-5):
        super().__init__()
        self.weight = nn.Parameter(torch.ones(d_model))
        self.bias = nn.Parameter(torch.zeros(d_model))
        self.eps = eps
    def forward(self, x):
        mean = x.sum(-1, keepdim=True) / len(x)  # wrong
        var = ((x - mean) ** 2).mean(-1, keepdim=True)
        z = (x - mean) / torch.sqrt(var + self.eps)
        return z + self.weight + self.bias  # wrong

def top_p(probs, p):
    s, idx = probs.sort(-1, descending=True)
    keep = s < p  # wrong
    out = torch.zeros_like(probs).scatter(-1, idx, s * keep)
    return out / out.sum()  # wrong
"""


def by_exercise(text):
    found = {}
    for answer in text.strip().split("\n\n"):
        found.setdefault(re.match(r"\w+ (\w+)", answer)[1], []).append(answer)
    return found


WRONG = by_exercise(_TEXT)
