"""More model-written wrong answers, marked as in unlisted.py. Nothing has been tuned on these."""

from tests.answers.unlisted import by_exercise

_TEXT = """
def softmax(scores):
    top = scores.max(dim=-1, keepdim=True).indices  # wrong
    e = torch.exp(scores - top)
    return e / e.sum(dim=-1, keepdim=True)

def softmax(scores):
    shifted = scores - scores.amax(-1, keepdim=True)
    e = 2**shifted  # wrong
    total = e.sum(-1, keepdim=True)
    return e / total

def attention_loops(q, k, v):
    rows = []
    scores = []  # wrong
    for i in range(len(q)):
        for j in range(len(k)):
            scores.append(q[i] @ k[j] / math.sqrt(len(q[i])))
        w = softmax(torch.stack(scores))
        rows.append(w @ v)
    return torch.stack(rows)

def attention_loops(q, k, v):
    result = torch.zeros(q.shape[0], v.shape[1])
    for i in range(q.shape[0]):
        s = torch.stack([q[i].dot(key) for key in k]) / q.shape[1] ** 0.5
        w = softmax(s)
        for j in range(k.shape[0]):
            result[i] += w[j] * v[0]  # wrong
    return result

def attention(q, k, v, mask=None):
    scale = 1 / math.sqrt(q.size(-1))
    logits = (q * scale) @ (k * scale).transpose(-2, -1)  # wrong
    if mask is not None:
        logits = logits + torch.where(mask, 0.0, -1e9)
    probs = softmax(logits)
    return probs @ v, probs

def attention(q, k, v, mask=None):
    logits = q @ k.transpose(-2, -1) / q.size(-1) ** 0.5
    if mask is not None:
        logits = logits.masked_fill(~mask, 1e9)  # wrong
    probs = softmax(logits)
    return probs @ v, probs

def masked_softmax(scores, mask):
    low = scores.masked_fill(~mask, -1e9)
    w = softmax(low)
    dead = mask.sum(-1, keepdim=True) == 1  # wrong
    return w.masked_fill(dead, 0)

def split_heads(x, n_heads):
    parts = torch.split(x, n_heads, dim=-1)  # wrong
    stacked = torch.stack(parts, dim=1)
    return stacked

def merge_heads(x):
    b, h, t, d = x.size()
    out = torch.zeros(b, t, h * d)
    for i in range(h):
        out[:, :, i * d : i * d + d] = x[:, 0]  # wrong
    return out

class MultiHeadAttention(nn.Module):
    def __init__(self, d_model, n_heads):
        super().__init__()
        self.heads = n_heads
        self.q_proj = nn.Linear(d_model, d_model)
        self.k_proj = nn.Linear(d_model, d_model)
        self.v_proj = nn.Linear(d_model, d_model)
        self.out_proj = nn.Linear(d_model, d_model)
    def forward(self, x, memory=None, mask=None):
        other = x if memory is None else memory
        q = self.q_proj(x)
        k = self.k_proj(q)  # wrong
        v = self.v_proj(other)
        q, k, v = split_heads(q, self.heads), split_heads(k, self.heads), split_heads(v, self.heads)
        context, _ = attention(q, k, v, mask)
        context = merge_heads(context)
        return self.out_proj(context)

class MultiHeadAttention(nn.Module):
    def __init__(self, d_model, n_heads):
        super().__init__()
        self.heads = n_heads
        self.q_proj = nn.Linear(d_model, d_model)
        self.k_proj = nn.Linear(d_model, d_model)
        self.v_proj = nn.Linear(d_model, d_model)
        self.out_proj = nn.Linear(d_model, d_model)
    def forward(self, x, memory=None, mask=None):
        other = x if memory is None else memory
        q = split_heads(self.q_proj(x), self.heads)
        k = split_heads(self.k_proj(other), self.heads)
        v = split_heads(self.v_proj(other), self.heads)
        _, context = attention(q, k, v, mask)  # wrong
        context = merge_heads(context)
        return self.out_proj(context)

class LayerNorm(nn.Module):
    def __init__(self, d_model, eps=1e-5):
        super().__init__()
        self.eps = eps
        self.weight = nn.Parameter(torch.ones(d_model))
        self.bias = nn.Parameter(torch.zeros(d_model))
    def forward(self, x):
        m = x.mean(-1, keepdim=True)
        v = (x**2 - m).mean(-1, keepdim=True)  # wrong
        y = (x - m) / torch.sqrt(v + self.eps)
        return y * self.weight + self.bias

class LayerNorm(nn.Module):
    def __init__(self, d_model, eps=1e-5):
        super().__init__()
        self.eps = eps
        self.weight = nn.Parameter(torch.ones(d_model))
        self.bias = nn.Parameter(torch.zeros(d_model))
    def forward(self, x):
        m = x.mean(-1, keepdim=True)
        v = x.var(-1, correction=0, keepdim=True)
        y = (x - m) / torch.sqrt(v + self.eps)
        y = y * self.bias + self.weight  # wrong
        return y

def post_ln(x, sublayer, norm):
    summed = x + sublayer(x)
    averaged = summed / 2  # wrong
    return norm(x) + averaged  # wrong

def gelu(x):
    inner = torch.erf(x * math.sqrt(2))  # wrong
    return 0.5 * x * (1.0 + inner)

class FeedForward(nn.Module):
    def __init__(self, d_model, d_ff, activation=F.relu):
        super().__init__()
        self.up = nn.Linear(d_model, d_ff)
        self.down = nn.Linear(d_ff, d_model)
        self.activation = activation
    def forward(self, x):
        wide = self.up(x)
        active = self.activation(wide)
        return self.down(wide * active)  # wrong

def sinusoidal_positions(length, d_model):
    pos = torch.arange(length).float()[:, None]
    i = torch.arange(0, d_model, 2).float()
    div = torch.exp(-i * math.log(10000) / length)  # wrong
    pe = torch.zeros(length, d_model)
    pe[:, 0::2] = torch.sin(pos * div)
    pe[:, 1::2] = torch.cos(pos * div)
    return pe

def position_rotation(offset, d_model):
    out = torch.eye(d_model)
    for p in range(d_model // 2):
        a = offset * 10000 ** (-2 * p / d_model)
        block = torch.tensor([[math.cos(a), -math.sin(a)], [math.sin(a), math.cos(a)]])
        out[p : p + 2, p : p + 2] = block  # wrong
    return out

class EncoderBlock(nn.Module):
    def __init__(self, d_model, n_heads, d_ff, dropout=0.0, norm_first=True):
        super().__init__()
        self.self_attn = MultiHeadAttention(d_model, n_heads)
        self.ffn = FeedForward(d_model, d_ff)
        self.norm1, self.norm2 = LayerNorm(d_model), LayerNorm(d_model)
        self.dropout = nn.Dropout(dropout)
        self.norm_first = norm_first
    def forward(self, x, mask=None):
        def attn(h):
            return self.dropout(self.self_attn(h, None, mask))
        def ff(h):
            return self.dropout(self.ffn(h))
        if self.norm_first:
            x = pre_ln(x, attn, self.norm1)
            return pre_ln(x, ff, self.norm2)
        x = post_ln(x, attn, self.norm1)
        return post_ln(x, attn, self.norm2)  # wrong

class Encoder(nn.Module):
    def __init__(self, n_layers, d_model, n_heads, d_ff, dropout=0.0, norm_first=True):
        super().__init__()
        self.layers = nn.ModuleList()
        for _ in range(n_layers):
            self.layers.append(EncoderBlock(d_model, n_heads, d_ff, dropout, norm_first))
        self.final_norm = LayerNorm(d_model) if norm_first else nn.Identity()
    def forward(self, x, mask=None):
        for i in range(len(self.layers)):
            x = self.layers[0](x, mask)  # wrong
        return self.final_norm(x)

def decoder_mask(tokens, pad_id):
    length = tokens.shape[1]
    past = causal_mask(length, tokens.device)
    real = (tokens != pad_id).unsqueeze(1)  # wrong
    return past & real

class TokenEmbedding(nn.Module):
    def __init__(self, vocab_size, d_model, max_length=512):
        super().__init__()
        self.tokens = nn.Embedding(vocab_size, d_model)
        table = sinusoidal_positions(max_length, d_model)
        self.register_buffer("positions", table)
        self.factor = d_model**0.5
    def forward(self, ids):
        e = self.tokens(ids) + self.factor  # wrong
        return e + self.positions[: ids.shape[-1]]

def shift_right(target, start_id):
    first = torch.ones(target.shape[0], 1, dtype=torch.long) + start_id  # wrong
    rest = target[:, :-1]
    return torch.cat((first, rest), 1)

def sequence_loss(logits, target, pad_id):
    flat_logits = logits.reshape(-1, logits.shape[-1])
    flat_target = target.T.reshape(-1)  # wrong
    logp = flat_logits.log_softmax(-1)
    nll = -logp[torch.arange(len(flat_target)), flat_target]
    return nll[flat_target != pad_id].mean()

def train_step(model, optimizer, source, target, start_id, pad_id, loss_fn):
    inp = shift_right(target, start_id)
    out = model(source, inp)
    loss = loss_fn(out, target, start_id)  # wrong
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    return loss.item()

def greedy_decode(model, source, start_id, end_id, pad_id, max_length):
    memory = model.encode(source)
    out = torch.full((source.size(0), 1), start_id)
    finished = torch.zeros(source.size(0), dtype=torch.bool)
    for _ in range(max_length):
        token = model.decode(out, memory, source)[:, -1].argmax(-1)
        token = torch.where(finished, pad_id, token)
        out = torch.cat([token.unsqueeze(1), out], 1)  # wrong
        finished |= token == end_id
        if finished.all():
            break
    return out[:, 1:]

def edit_distance(written, right):
    prev = list(range(len(right) + 1))
    for i in range(len(written)):
        cur = [i + 1]
        for j in range(len(right)):
            swap = prev[j] + (written[i] != right[j])
            cur.append(max(swap, prev[j + 1] + 1, cur[j] + 1))  # wrong
        prev = cur
    return prev[-1]

def error_rates(outputs, references):
    bad = total_edits = total_len = 0
    for i in range(len(outputs)):
        ds = [edit_distance(outputs[i], r) for r in references[i]]
        k = ds.index(min(ds))
        bad += ds[k]  # wrong
        total_edits += ds[k]
        total_len += len(references[i][k])
    return bad / len(outputs), total_edits / total_len

def learning_rate(step, total_steps, warmup_steps, peak):
    if step < warmup_steps:
        fraction = (step + 1) // warmup_steps  # wrong
    else:
        fraction = (total_steps - step) / (total_steps - warmup_steps + 1)
    return fraction * peak

def clip_gradients(parameters, max_norm):
    squares = [p.square().sum() for p in parameters if p.grad is not None]  # wrong
    norm = float(sum(squares)) ** 0.5
    if norm > max_norm:
        for p in parameters:
            if p.grad is not None:
                p.grad.mul_(max_norm / norm)
    return norm

def label_smoothed_loss(logits, target, pad_id, smoothing):
    lp = F.log_softmax(logits, -1)
    hard = -lp.gather(-1, target[..., None]).squeeze(-1)
    soft = -lp.mean(-1)
    mixed = smoothing * hard + (1 - smoothing) * soft  # wrong
    return mixed[target != pad_id].mean()

def orthogonalize(matrices, steps):
    X = matrices / (matrices.norm(dim=(-2, -1), keepdim=True) + 1e-7)
    for _ in range(steps - 1):  # wrong
        A = X @ X.transpose(-1, -2)
        X = 3.4445 * X - 4.775 * A @ X + 2.0315 * A @ A @ X
    return X

def top_k(probs, k):
    order = probs.argsort(-1, descending=True)
    losers = order[:, :k]  # wrong
    out = probs.scatter(-1, losers, 0.0)
    return out / out.sum(-1, keepdim=True)

def top_p(probs, p):
    vals, idx = probs.sort(-1, descending=True)
    cum = vals.cumsum(-1)
    vals = vals.masked_fill(cum - vals >= 1 - p, 0)  # wrong
    out = torch.zeros_like(probs).scatter(-1, idx, vals)
    return out / out.sum(-1, keepdim=True)

def best_beam(beams, scores, end_id, alpha):
    has_end = (beams == end_id).any(-1)
    n = (beams != end_id).sum(-1) + has_end
    quality = scores / n**alpha
    pick = quality.argmax(-1)
    return beams[:, pick]  # wrong

def cached_step(model, ids, seen):
    total = ids.shape[1]
    fresh = ids[:, seen:]
    places = torch.arange(total - seen)[None] - seen  # wrong
    allowed = causal_mask(total)[seen:]
    return model.logits(model.hidden(fresh, places, allowed)[:, -1])

def fill_blanks(logits, ids, blank_id, k):
    rows = logits[ids != blank_id]  # wrong
    p = rows.softmax(-1)
    top = torch.topk(p, k)
    return top.values, top.indices

class RMSNorm(nn.Module):
    def __init__(self, d_model, eps=1e-5):
        super().__init__()
        self.eps = eps
        self.weight = nn.Parameter(torch.ones(d_model))
    def forward(self, x):
        inv = torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + self.eps)
        y = x / inv  # wrong
        return y * self.weight

def rotate(x, positions, base=10000.0):
    d = x.size(-1)
    inv = 1.0 / base ** (torch.arange(0, d, 2) / d)
    ang = positions[:, None, :, None] / inv  # wrong
    x1, x2 = x.split(d // 2, -1)
    return torch.cat((x1 * ang.cos() - x2 * ang.sin(), x1 * ang.sin() + x2 * ang.cos()), -1)

def tiled_attention(q, k, v, mask=None, tile=128):
    best = torch.full_like(q[..., :1], -1e30)
    z, acc = 0.0, 0.0
    for a in range(0, k.shape[-2], tile):
        b = a + tile
        s = q @ k[..., a:b, :].mT / math.sqrt(q.shape[-1])
        if mask is not None:
            s = s.masked_fill(~mask[..., a:b], -math.inf)
        newbest = torch.maximum(best, s.amax(-1, keepdim=True))
        c = (best - newbest).exp()
        p = (s - newbest).exp()
        z = z * c + p.mean(-1, keepdim=True)  # wrong
        acc = acc * c + p @ v[..., a:b, :]
        best = newbest
    return acc / z
"""

WRONG = by_exercise(_TEXT)
