"""Model-written wrong answers, made from the notebooks alone and marked as in unlisted.py.

One with no mark is right but for its names.
"""

# ruff: noqa: E501

_TEXT = """
--- softmax
def softmax(scores):
    biggest = scores.max()  # wrong
    e = torch.exp(scores - biggest)
    return e / e.sum(dim=-1, keepdim=True)

--- softmax
import numpy as np
def softmax(scores):
    a = scores - scores.amax(-1, keepdim=True)
    top = np.e ** a
    bottom = top.mean(-1, keepdim=True)  # wrong
    return top / bottom

--- softmax
def softmax(scores):
    m = torch.max(scores, dim=-1, keepdim=True)  # wrong
    z = (scores - m).exp()  # wrong
    return z / z.sum(-1, keepdim=True)

--- softmax
def softmax(scores):
    shifted = scores + scores.amax(dim=-1, keepdim=True)  # wrong
    ex = shifted.exp()
    tot = ex.sum(dim=0, keepdim=True)  # wrong
    return ex / tot

--- attention_loops
def attention_loops(q, k, v):
    rows = []
    for i in range(len(q)):
        s = []
        for j in range(len(k)):
            s.append((q[i] * k[j]).sum() / math.sqrt(q.shape[1]))
        w = softmax(torch.stack(s))
        acc = torch.zeros(v.shape[1])
        for j in range(len(k)):
            acc = w[j] * v[j]  # wrong
        rows.append(acc)
    return torch.stack(rows)

--- attention_loops
def attention_loops(q, k, v):
    out = []
    sims = []  # wrong
    for query in q:
        for key in k:
            sims.append(torch.dot(query, key) / len(key) ** 0.5)
        w = softmax(torch.stack(sims))
        out.append(sum(a * b for a, b in zip(w, v)))
    return torch.stack(out)

--- attention_loops
def attention_loops(q, k, v):
    n, d = q.shape
    res = torch.zeros(n, v.shape[1])
    for i in range(n):
        sc = torch.stack([q[i] @ kk for kk in k]) / d  # wrong
        p = softmax(sc)
        for j in range(1, len(k)):  # wrong
            res[i] += p[j] * v[j]
    return res

--- attention
def attention(q, k, v, mask=None):
    S = torch.einsum('...qd,...kd->...qk', q, k)
    S = S / math.sqrt(k.shape[-2])  # wrong
    if mask is not None:
        S = torch.where(mask, S, -torch.inf)
    A = softmax(S)
    return torch.einsum('...qk,...kd->...qd', A, v), A

--- attention
def attention(q, k, v, mask=None):
    dots = q @ k.transpose(-1, -2) / q.size(-1) ** 0.5
    if mask is not None:
        dots.masked_fill(mask == False, float('-inf'))  # wrong
    w = softmax(dots)
    return w @ v, w

--- attention
def get_scores(a, b):
    return torch.matmul(a, b.mT) / a.shape[-1] ** 1/2  # wrong

def attention(q, k, v, mask=None):
    s = get_scores(q, k)
    if mask is not None:
        s = s.masked_fill(mask, -1e9)  # wrong
    p = softmax(s)
    return torch.matmul(p, v), p

--- masked_softmax
def masked_softmax(scores, mask):
    ok = mask.all(dim=-1, keepdim=True)  # wrong
    s = scores.masked_fill(~mask, -math.inf)
    s = torch.where(ok, s, 0.0)
    return torch.softmax(s, -1) * ok

--- split_heads
def split_heads(x, n_heads):
    size = x.shape[-1] // n_heads
    pieces = []
    for h in range(n_heads):
        pieces.append(x[:, :, h:h + size])  # wrong
    return torch.stack(pieces, dim=1)

--- split_heads
def split_heads(x, n_heads):
    B, T, C = x.shape
    hs = C / n_heads  # wrong
    y = x.view(B, T, n_heads, hs)
    return y.permute(0, 2, 1, 3)

--- split_heads
def split_heads(x, n_heads):
    parts = torch.split(x, n_heads, dim=-1)  # wrong
    return torch.stack(parts, 1)

--- merge_heads
def merge_heads(x):
    out = x[:, 0]
    for h in range(1, x.shape[1]):
        out = torch.cat([x[:, h], out], dim=-1)  # wrong
    return out

--- merge_heads
def merge_heads(x):
    b, h, t, d = x.size()
    y = torch.einsum('bhtd->btdh', x)  # wrong
    return y.reshape(b, t, h * d)

--- MultiHeadAttention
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
        Q = split_heads(self.q_proj(x), self.h)
        K = split_heads(self.k_proj(src), self.h)
        V = split_heads(self.k_proj(src), self.h)  # wrong
        o, _ = attention(Q, K, V, mask)
        return self.out_proj(merge_heads(o))

--- MultiHeadAttention
class MultiHeadAttention(nn.Module):
    def __init__(self, d_model, n_heads):
        super().__init__()
        self.n = n_heads
        self.W_o = nn.Linear(d_model, d_model)
        self.W_q = nn.Linear(d_model, d_model)
        self.W_k = nn.Linear(d_model, d_model)
        self.W_v = nn.Linear(d_model, d_model)

    def forward(self, x, memory=None, mask=None):
        if memory is None:
            memory = x
        q, k, v = self.W_q(x), self.W_k(memory), self.W_v(memory)
        z = attention(*[split_heads(t, self.n) for t in (q, k, v)], mask)[0]
        return self.W_o(merge_heads(z))

--- MultiHeadAttention
class MultiHeadAttention(nn.Module):
    def __init__(self, d_model, n_heads):
        super().__init__()
        self.n_heads = n_heads
        self.q_proj, self.k_proj, self.v_proj, self.out_proj = [nn.Linear(d_model, d_model) for _ in range(4)]

    def heads(self, t):
        return t.reshape(t.shape[0], t.shape[1], self.n_heads, -1).transpose(1, 2)

    def forward(self, x, memory=None, mask=None):
        if memory is None:
            memory = x
        q = self.heads(self.q_proj(x))
        k = self.heads(self.k_proj(memory))
        v = self.heads(self.v_proj(memory))
        y, w = attention(k, q, v)  # wrong
        y = y.reshape(x.shape)  # wrong
        return self.out_proj(y)

--- MultiHeadAttention
class MultiHeadAttention(nn.Module):
    def __init__(self, d_model, n_heads):
        super().__init__()
        self.q_proj = nn.Linear(d_model, d_model)
        self.k_proj = nn.Linear(d_model, d_model)
        self.v_proj = nn.Linear(d_model, d_model)
        self.out_proj = nn.Linear(d_model, d_model)
        self.num_heads = n_heads  # wrong

    def forward(self, x, memory=None, mask=None):
        m = memory if memory is not None else x
        q = split_heads(self.q_proj(x), self.n_heads)  # wrong
        k = split_heads(self.k_proj(m), self.n_heads)
        v = split_heads(self.v_proj(m), self.n_heads)
        return self.out_proj(merge_heads(attention(q, k, v, mask)[0]))

--- LayerNorm
class LayerNorm(nn.Module):
    def __init__(self, d_model, eps=1e-5):
        super().__init__()
        self.weight = nn.Parameter(torch.ones(d_model))
        self.bias = nn.Parameter(torch.zeros(d_model))
        self.eps = eps

    def forward(self, x):
        mu = x.sum(-1, keepdim=True) / x.shape[-1]
        diff = x - mu
        var = diff.sum(-1, keepdim=True) ** 2 / x.shape[-1]  # wrong
        return diff / (var + self.eps) ** 0.5 * self.weight + self.bias

--- LayerNorm
class LayerNorm(nn.Module):
    def __init__(self, d_model, eps=1e-5):
        super().__init__()
        self.weight = nn.Parameter(torch.ones(d_model))
        self.bias = nn.Parameter(torch.zeros(d_model))
        self.eps = eps

    def forward(self, x):
        avg = x.mean(-1, keepdim=True)
        spread = torch.sqrt(x.var(-1, keepdim=True, correction=0) + self.eps)
        z = x - avg / spread  # wrong
        return self.weight * z + self.bias

--- LayerNorm
class LayerNorm(nn.Module):
    def __init__(self, d_model, eps=1e-5):
        super().__init__()
        self.shift = nn.Parameter(torch.zeros(d_model))
        self.gain = nn.Parameter(torch.ones(d_model))
        self.tiny = eps

    def forward(self, x):
        var, mean = torch.var_mean(x, -1, keepdim=True, correction=0)
        return (x - mean) * torch.rsqrt(var + self.tiny) * self.gain + self.shift

--- LayerNorm
class LayerNorm(nn.Module):
    def __init__(self, d_model, eps=1e-5):
        super().__init__()
        self.weight = nn.Parameter(torch.ones(d_model))
        self.bias = nn.Parameter(torch.zeros(d_model))
        self.eps = eps

    def forward(self, x):
        m = x.mean(dim=-1, keepdim=True)
        v = x.var(dim=-1, keepdim=True)  # wrong
        xhat = (x - m) / torch.sqrt(v + self.eps)
        return (xhat + self.bias) * self.weight  # wrong

--- LayerNorm
import numpy as np
class LayerNorm(nn.Module):
    def __init__(self, d_model, eps=1e-5):
        super().__init__()
        self.weight = nn.Parameter(torch.ones(d_model))
        self.bias = nn.Parameter(torch.zeros(d_model))
        self.eps = eps

    def forward(self, x):
        c = x - x.mean(-1, keepdim=True)
        sd = np.sqrt((c * c).mean(-1, keepdim=True).detach().numpy() + self.eps)  # wrong
        return c / torch.tensor(sd) * self.weight + self.bias  # wrong

--- post_ln
def post_ln(x, sublayer, norm):
    y = sublayer(x)
    y = norm(y)  # wrong
    return norm(x) + y  # wrong

--- pre_ln
def pre_ln(x, sublayer, norm):
    normed = norm(x)
    branch = sublayer(x)  # wrong
    total = x + branch
    return total

--- gelu
def phi(t):
    return 0.5 * (1 + torch.erf(t) / math.sqrt(2))  # wrong

def gelu(x):
    return x * phi(x)

--- gelu
def gelu(x):
    inner = x * 2 ** 0.5  # wrong
    gate = 1 + torch.erf(inner)  # wrong
    return gate * x  # wrong

--- gelu
def gelu(x):
    r2 = np.sqrt(2)  # wrong
    return x / 2 * (1 + torch.erf(x / r2))

--- FeedForward
class FeedForward(nn.Module):
    def __init__(self, d_model, d_ff, activation=F.relu):
        super().__init__()
        self.net = nn.Sequential(nn.Linear(d_model, d_ff), nn.Linear(d_ff, d_model))
        self.f = activation

    def forward(self, x):
        return self.net[1](self.f(self.net[0](x)))

--- FeedForward
class FeedForward(nn.Module):
    def __init__(self, d_model, d_ff, activation=F.relu):
        super().__init__()
        self.up = nn.Linear(d_model, d_ff)
        self.down = nn.Linear(d_ff, d_model)
        self.net = nn.Sequential(self.up, activation, self.down)  # wrong

    def forward(self, x):
        return self.net(x)

--- FeedForward
class FeedForward(nn.Module):
    def __init__(self, d_model, d_ff, activation=F.relu):
        super().__init__()
        self.fc1 = nn.Linear(d_model, d_ff)
        self.fc2 = nn.Linear(d_ff, d_model)
        self.act = activation

    def forward(self, x):
        h = self.fc1(x)
        self.act(h)  # wrong
        return self.fc2(h)

--- is_equivariant
def is_equivariant(layer, x, order):
    a = layer(x[:, order])
    b = layer(x)[:, order]
    gap = (a - b).mean()  # wrong
    return bool(gap < 1e-4)  # wrong

--- sinusoidal_positions
def sinusoidal_positions(length, d_model):
    pe = torch.zeros(length, d_model)
    for pos in range(length):
        for i in range(0, d_model, 2):
            angle = pos / 10000 ** (2 * i / d_model)  # wrong
            pe[pos, i] = math.sin(angle)
            pe[pos, i + 1] = math.cos(angle)
    return pe

--- sinusoidal_positions
import numpy as np
def sinusoidal_positions(length, d_model):
    p = np.arange(1, length + 1)[:, None]  # wrong
    w = 1000.0 ** (-np.arange(0, d_model, 2) / d_model)  # wrong
    T = np.zeros((length, d_model))
    T[:, 0::2] = np.sin(p * w)
    T[:, 1::2] = np.cos(p * w)
    return torch.tensor(T, dtype=torch.float32)

--- position_rotation
def position_rotation(offset, d_model):
    R = torch.zeros(d_model, d_model)
    for i in range(0, d_model, 2):
        a = offset / 10000 ** (i / d_model)
        R[i, i] = math.cos(a)
        R[i, i + 1] = -math.sin(a)
        R[i + 1, i] = math.sin(a)
        R[i + 1, i + 1] = math.sin(a)  # wrong
    return R

--- padding_mask
def padding_mask(tokens, pad_id):
    keep = tokens > pad_id  # wrong
    return keep.view(len(tokens), 1, 1, -1)

--- EncoderBlock
class EncoderBlock(nn.Module):
    def __init__(self, d_model, n_heads, d_ff, dropout=0.0, norm_first=True):
        super().__init__()
        self.self_attn = MultiHeadAttention(d_model, n_heads)
        self.ffn = FeedForward(d_model, d_ff)
        self.norm1 = LayerNorm(d_model)
        self.norm2 = LayerNorm(d_model)
        self.drop = nn.Dropout(dropout)
        self.pre = norm_first

    def forward(self, x, mask=None):
        if self.pre:
            h = x + self.drop(self.self_attn(self.norm1(x), mask=mask))
            out = x + self.drop(self.ffn(self.norm2(h)))  # wrong
        else:
            h = self.norm1(x + self.drop(self.self_attn(x, mask=mask)))
            out = self.norm2(h + self.drop(self.ffn(h)))
        return out

--- EncoderBlock
class EncoderBlock(nn.Module):
    def __init__(self, d_model, n_heads, d_ff, dropout=0.0, norm_first=True):
        super().__init__()
        self.ln_a = LayerNorm(d_model)
        self.mha = MultiHeadAttention(d_model, n_heads)
        self.ln_b = LayerNorm(d_model)
        self.mlp = FeedForward(d_model, d_ff)
        self.do = nn.Dropout(dropout)
        self.step = pre_ln if norm_first else post_ln

    def forward(self, x, mask=None):
        x = self.step(x, lambda t: self.do(self.mha(t, mask=mask)), self.ln_a)
        return self.step(x, lambda t: self.do(self.mlp(t)), self.ln_b)

--- EncoderBlock
class EncoderBlock(nn.Module):
    def __init__(self, d_model, n_heads, d_ff, dropout=0.0, norm_first=True):
        super().__init__()
        self.self_attn = MultiHeadAttention(d_model, n_heads)
        self.ffn = FeedForward(d_model, d_ff)
        self.norm1 = LayerNorm(d_model)
        self.norm2 = LayerNorm(d_model)
        self.dropout = nn.Dropout(dropout)
        self.norm_first = norm_first

    def forward(self, x, mask=None):
        def att(t):
            return self.dropout(self.self_attn(x, None, mask))  # wrong
        def ff(t):
            return self.dropout(self.ffn(t))
        wrap = pre_ln if self.norm_first else post_ln
        y = wrap(x, att, self.norm1)
        return wrap(y, ff, self.norm1)  # wrong

--- Encoder
class Encoder(nn.Module):
    def __init__(self, n_layers, d_model, n_heads, d_ff, dropout=0.0, norm_first=True):
        super().__init__()
        self.layers = nn.Sequential(*[EncoderBlock(d_model, n_heads, d_ff, dropout, norm_first) for _ in range(n_layers)])
        self.final_norm = LayerNorm(d_model) if norm_first else nn.Identity()

    def forward(self, x, mask=None):
        for blk in self.layers:
            y = blk(x, mask)  # wrong
        return self.final_norm(y)

--- Encoder
class Encoder(nn.Module):
    def __init__(self, n_layers, d_model, n_heads, d_ff, dropout=0.0, norm_first=True):
        super().__init__()
        self.layers = nn.ModuleList()
        for _ in range(n_layers):
            self.layers.append(EncoderBlock(d_model, n_heads, d_ff, dropout))  # wrong
        self.final_norm = LayerNorm(d_model) if norm_first else None

    def forward(self, x, mask=None):
        for i in range(len(self.layers)):
            x = self.layers[i](x, mask)
        if self.final_norm is not None:
            x = self.final_norm(x)
        return x

--- causal_mask
def causal_mask(length, device=None):
    m = torch.zeros(length, length, dtype=torch.bool, device=device)
    for row in range(length):
        for col in range(row):  # wrong
            m[row, col] = True
    return m

--- causal_mask
def causal_mask(length, device=None):
    idx = torch.arange(length, device=device)
    allowed = idx[:, None] <= idx[None, :]  # wrong
    return allowed.float()  # wrong

--- decoder_mask
def decoder_mask(tokens, pad_id):
    tri = causal_mask(tokens.shape[0], tokens.device)  # wrong
    pad = padding_mask(tokens, pad_id)
    return torch.logical_and(tri, pad)

--- DecoderBlock
class DecoderBlock(nn.Module):
    def __init__(self, d_model, n_heads, d_ff, dropout=0.0, norm_first=True):
        super().__init__()
        self.self_attn = MultiHeadAttention(d_model, n_heads)
        self.cross_attn = MultiHeadAttention(d_model, n_heads)
        self.ffn = FeedForward(d_model, d_ff)
        self.norm1, self.norm2, self.norm3 = LayerNorm(d_model), LayerNorm(d_model), LayerNorm(d_model)
        self.d = nn.Dropout(dropout)
        self.f = pre_ln if norm_first else post_ln

    def forward(self, x, memory, self_mask=None, memory_mask=None):
        a = self.f(x, lambda t: self.d(self.self_attn(t, t, self_mask)), self.norm1)
        b = self.f(a, lambda t: self.d(self.cross_attn(t, memory, memory_mask)), self.norm2)
        c = self.f(a, lambda t: self.d(self.ffn(t)), self.norm3)  # wrong
        return c

--- DecoderBlock
class DecoderBlock(nn.Module):
    def __init__(self, d_model, n_heads, d_ff, dropout=0.0, norm_first=True):
        super().__init__()
        self.self_attn = MultiHeadAttention(d_model, n_heads)
        self.cross_attn = MultiHeadAttention(d_model, n_heads)
        self.ffn = FeedForward(d_model, d_ff)
        self.norm1 = LayerNorm(d_model)
        self.norm2 = LayerNorm(d_model)
        self.norm3 = LayerNorm(d_model)
        self.p = dropout
        self.first = norm_first

    def forward(self, x, memory, self_mask=None, memory_mask=None):
        subs = [
            lambda t: self.self_attn(t, mask=self_mask),
            lambda t: self.cross_attn(t, memory),  # wrong
            self.ffn,
        ]
        for sub, norm in zip(subs, [self.norm1, self.norm2, self.norm3]):
            g = lambda t: F.dropout(sub(t), self.p)  # wrong
            x = pre_ln(x, g, norm) if self.first else post_ln(x, g, norm)
        return x

--- Decoder
class Decoder(nn.Module):
    def __init__(self, n_layers, d_model, n_heads, d_ff, dropout=0.0, norm_first=True):
        super().__init__()
        self.layers = nn.ModuleList(DecoderBlock(d_model, n_heads, d_ff, dropout, norm_first) for _ in range(n_layers))
        self.final_norm = LayerNorm(d_model) if norm_first else nn.Identity()

    def forward(self, x, memory, self_mask=None, memory_mask=None):
        for layer in self.layers:
            x = layer(x, memory, self_mask, memory_mask)
            return self.final_norm(x)  # wrong

--- TokenEmbedding
class TokenEmbedding(nn.Module):
    def __init__(self, vocab_size, d_model, max_length=512):
        super().__init__()
        self.tokens = nn.Embedding(vocab_size, d_model)
        self.register_buffer('positions', sinusoidal_positions(max_length, d_model))
        self.scale = math.sqrt(vocab_size)  # wrong

    def forward(self, ids):
        n = ids.size(1)
        return self.tokens(ids) * self.scale + self.positions[:n]

--- Transformer
class Transformer(nn.Module):
    def __init__(self, source_vocab, target_vocab, n_layers, d_model, n_heads, d_ff, dropout=0.0, norm_first=True, pad_id=0):
        super().__init__()
        self.source_embedding = TokenEmbedding(source_vocab, d_model)
        self.target_embedding = TokenEmbedding(target_vocab, d_model)
        self.encoder = Encoder(n_layers, d_model, n_heads, d_ff, dropout, norm_first)
        self.decoder = Decoder(n_layers, d_model, n_heads, d_ff, dropout, norm_first)
        self.output = nn.Linear(d_model, target_vocab)
        self.dropout = nn.Dropout(dropout)
        self.pad = pad_id

    def encode(self, source):
        return self.encoder(self.dropout(self.source_embedding(source)), padding_mask(source, self.pad))

    def decode(self, target, memory, source):
        e = self.dropout(self.target_embedding(target))
        m1 = padding_mask(target, self.pad)  # wrong
        m2 = padding_mask(source, self.pad)
        return self.output(self.decoder(e, memory, m1, m2))

    def forward(self, source, target):
        return self.decode(target, self.encode(source), source)

--- shift_right
def shift_right(target, start_id):
    new = target.clone()
    new[:, 0] = start_id
    for t in range(1, target.shape[1]):
        new[:, t] = new[:, t - 1]  # wrong
    return new

--- sequence_loss
def sequence_loss(logits, target, pad_id):
    lp = logits.log_softmax(-1)
    total, count = 0, 0
    for b in range(target.shape[0]):
        for t in range(target.shape[1]):
            if target[b, t] != pad_id:
                total = total - lp[b, t, target[b, t]]
            count += 1  # wrong
    return total / count

--- sequence_loss
def sequence_loss(logits, target, pad_id):
    logp = F.log_softmax(logits, dim=1)  # wrong
    picked = logp.gather(2, target.unsqueeze(2)).squeeze(2)
    real = target != pad_id
    return picked[real].mean()  # wrong

--- train_step
def train_step(model, optimizer, source, target, start_id, pad_id, loss_fn):
    optimizer.zero_grad()
    inp = shift_right(target, start_id)
    L = loss_fn(model(source, inp), target, pad_id)
    L.backward()
    optimizer.step  # wrong
    return L.item()

--- train_step
def train_step(model, optimizer, source, target, start_id, pad_id, loss_fn):
    dec_in = shift_right(target, pad_id)  # wrong
    preds = model(source, dec_in)
    loss = loss_fn(preds, target, pad_id)
    loss.backward()
    optimizer.zero_grad()  # wrong
    optimizer.step()  # wrong
    return float(loss.detach())

--- greedy_decode
def greedy_decode(model, source, start_id, end_id, pad_id, max_length):
    mem = model.encode(source)
    ys = torch.full((len(source), 1), start_id, device=source.device)
    done = torch.zeros(len(source), dtype=torch.bool, device=source.device)
    for _ in range(max_length):
        nxt = model.decode(ys, mem, source)[:, -1].argmax(-1)
        nxt[done] = pad_id
        ys = torch.cat([ys, nxt[:, None]], 1)
        done = nxt == end_id  # wrong
        if done.all():
            break
    return ys[:, 1:]

--- edit_distance
import numpy as np
def edit_distance(written, right):
    D = np.zeros((len(written) + 1, len(right) + 1), dtype=int)
    D[:, 0] = range(len(written) + 1)
    D[0, :] = range(len(right) + 1)
    for i in range(1, len(written) + 1):
        for j in range(1, len(right) + 1):
            cost = 1 if written[i - 1] == right[j - 1] else 0  # wrong
            D[i, j] = min(D[i - 1, j] + 1, D[i, j - 1] + 1, D[i - 1, j - 1] + cost)
    return int(D[-1, -1])

--- edit_distance
def edit_distance(written, right):
    prev = list(range(len(right) + 1))
    for i, a in enumerate(written):  # wrong
        cur = [i]  # wrong
        for j, b in enumerate(right):
            cur.append(min(prev[j + 1] + 1, cur[j] + 1, prev[j] + (a != b)))
        prev = cur
    return prev[-1]

--- error_rates
def error_rates(outputs, references):
    wrong = edits = n = 0
    for out, refs in zip(outputs, references):
        ds = [edit_distance(out, r) for r in refs]
        best = ds.index(min(ds))
        if ds[best] > 1:  # wrong
            wrong += 1
        edits += ds[best]
        n += len(out)  # wrong
    return wrong / len(outputs), edits / n

--- batches_by_length
def batches_by_length(lengths, max_tokens):
    order = sorted(range(len(lengths)), key=lambda i: lengths[i])
    result, cur = [], []
    for i in order:
        if cur and (len(cur) + 1) * lengths[i] > max_tokens:
            result.append(cur)
            cur = []  # wrong
        else:  # wrong
            cur.append(i)  # wrong
    if cur:
        result.append(cur)
    return result

--- learning_rate
def learning_rate(step, total_steps, warmup_steps, peak):
    if step < warmup_steps:
        frac = (step + 1) / warmup_steps
    else:
        frac = (total_steps - step) / total_steps  # wrong
    return peak * frac

--- clip_gradients
def clip_gradients(parameters, max_norm):
    gs = [p.grad for p in parameters if p.grad is not None]
    size = 0.0
    for g in gs:
        size += g.norm().item()  # wrong
    if size > max_norm:
        for g in gs:
            g = g * max_norm / size  # wrong
    return size

--- label_smoothed_loss
def label_smoothed_loss(logits, target, pad_id, smoothing):
    V = logits.size(-1)
    soft = F.one_hot(target, V) * (1 - smoothing) + smoothing  # wrong
    per_tok = -torch.einsum('bsv,bsv->bs', soft, logits.log_softmax(-1))
    return per_tok[target != pad_id].mean()

--- draw
def draw(probs, uniform):
    picks = []
    for row, u in zip(probs, uniform):
        running = 0
        choice = len(row) - 1
        for i, p in enumerate(row):
            running = running + p
            if running > u:  # wrong
                choice = i  # wrong
        picks.append(choice)
    return torch.tensor(picks, device=probs.device)

--- temperature_softmax
def temperature_softmax(logits, temperature):
    z = logits - logits.amax(-1, keepdim=True)
    e = torch.exp(z) / temperature  # wrong
    return e / e.sum(-1, keepdim=True)

--- top_k
def top_k(probs, k):
    k = min(k, probs.shape[0])  # wrong
    vals, where = probs.topk(k)
    kept = torch.zeros_like(probs).scatter(1, where, vals)
    return kept / kept.sum()  # wrong

--- top_p
def top_p(probs, p):
    srt, idx = probs.sort(-1)  # wrong
    before = srt.cumsum(-1) - srt
    srt = srt * (before < p)
    out = torch.zeros_like(probs).scatter(-1, idx, srt)
    return out / out.sum(-1, keepdim=True)

--- beam_step
def beam_step(scores, log_probs, ended, end_id):
    B, W, V = log_probs.shape
    lp = log_probs.clone()
    lp[ended] = -math.inf
    lp[:, :, end_id][ended] = 0
    cand = (scores[..., None] + lp).view(B, -1)
    best, flat = cand.topk(W)
    parent = flat // W  # wrong
    tok = flat % V
    return best, parent, tok

--- best_beam
def best_beam(beams, scores, end_id, alpha):
    n = (beams != end_id).sum(-1) + (beams == end_id).any(-1)
    adj = (scores / n) ** alpha  # wrong
    win = adj.argmax(1)
    return torch.stack([beams[i, w] for i, w in enumerate(win)])

--- CachedProjection
class CachedProjection(nn.Module):
    def __init__(self, projection):
        super().__init__()
        self.projection = projection
        self.past = None

    def forward(self, x):
        new = self.projection(x)
        everything = new if self.past is None else torch.cat((self.past, new), 1)
        self.past = new  # wrong
        return everything

    def reorder(self, rows):
        if self.past is not None:
            self.past = self.past[rows]

--- cached_step
def cached_step(model, ids, seen):
    T = ids.shape[1]
    fresh = ids[:, seen:]
    pos = torch.arange(T - seen, device=ids.device).expand(len(ids), -1)  # wrong
    m = causal_mask(T, ids.device)[seen:]
    h = model.hidden(fresh, pos, m)
    return model.logits(h[:, 0])  # wrong

--- LearnedEmbedding
class LearnedEmbedding(nn.Module):
    def __init__(self, vocab_size, d_model, max_length):
        super().__init__()
        self.wpe = nn.Embedding(max_length, d_model)
        self.wte = nn.Embedding(vocab_size, d_model)

    def forward(self, ids, positions):
        return self.wte(ids) + self.wpe(positions)

--- split_qkv
def split_qkv(fused):
    d = fused.shape[0]
    Wq = fused[:, :d].T
    Wk = fused[:, d:2 * d].T
    Wv = fused[:, d:2 * d].T  # wrong
    return Wq, Wk, Wv

--- positions_and_mask
def positions_and_mask(real):
    n = real.shape[1]
    pos = real.long().cumsum(1) * real  # wrong
    see = causal_mask(n, real.device) & real[:, None, :, None]  # wrong
    see = see | torch.eye(n, dtype=torch.bool, device=real.device)
    return pos, see

--- CausalLM
class CausalLM(nn.Module):
    def __init__(self, embedding, stack):
        super().__init__()
        self.embedding = embedding
        self.stack = stack

    def hidden(self, ids, positions, mask):
        return self.stack(self.embedding(ids, positions), mask)

    def logits(self, hidden):
        table = self.embedding.tokens  # wrong
        return hidden @ table.T  # wrong

    def forward(self, ids, real=None):
        if real is None:
            real = torch.ones_like(ids).bool()
        return self.logits(self.hidden(ids, *positions_and_mask(real)))

--- fill_blanks
def fill_blanks(logits, ids, blank_id, k):
    ps, toks = [], []
    for i, t in enumerate(ids):
        if t == blank_id:
            top = logits[i - 1].softmax(0).topk(k)  # wrong
            ps.append(top.values)
            toks.append(top.indices)
    return torch.stack(ps), torch.stack(toks)

--- RMSNorm
class RMSNorm(nn.Module):
    def __init__(self, d_model, eps=1e-5):
        super().__init__()
        self.weight = nn.Parameter(torch.ones(d_model))
        self.eps = eps

    def forward(self, x):
        ms = torch.einsum('...d,...d->...', x, x)[..., None] / len(x)  # wrong
        return self.weight * x / (ms + self.eps).sqrt()

--- SwiGLU
class SwiGLU(nn.Module):
    def __init__(self, d_model, d_ff):
        super().__init__()
        self.w3 = nn.Linear(d_model, d_ff, bias=False)
        self.w2 = nn.Linear(d_ff, d_model, bias=False)
        self.w1 = nn.Linear(d_model, d_ff, bias=False)

    def forward(self, x):
        return self.w2(F.silu(self.w1(x)) * self.w3(x))

--- SwiGLU
class SwiGLU(nn.Module):
    def __init__(self, d_model, d_ff):
        super().__init__()
        self.gate = nn.Linear(d_model, d_ff, bias=False)
        self.up = nn.Linear(d_model, d_ff, bias=False)
        self.down = nn.Linear(d_ff, d_model, bias=False)

    def forward(self, x):
        g = self.gate(x)
        u = self.up(x)
        g = u * torch.sigmoid(g)  # wrong
        return self.down(g * u)

--- rotate
def rotate(x, positions, base=10000.0):
    half = x.shape[-1] // 2
    freq = base ** (-torch.arange(half, device=x.device) / half)
    ang = positions[:, None, :, None] * freq
    a, b = x[..., :half], x[..., half:]
    a = a * ang.cos() - b * ang.sin()  # wrong
    b = a * ang.sin() + b * ang.cos()  # wrong
    return torch.cat([a, b], -1)

--- GroupedQueryAttention
class GroupedQueryAttention(nn.Module):
    def __init__(self, d_model, n_heads, n_kv_heads, attend):
        super().__init__()
        dh = d_model // n_heads
        self.q_proj = nn.Linear(d_model, d_model, bias=False)
        self.k_proj = nn.Linear(d_model, dh * n_kv_heads, bias=False)
        self.v_proj = nn.Linear(d_model, dh * n_kv_heads, bias=False)
        self.out_proj = nn.Linear(d_model, d_model, bias=False)
        self.H, self.G, self.attend = n_heads, n_kv_heads, attend

    def forward(self, x, memory=None, mask=None):
        m = x if memory is None else memory
        r = self.H // self.G
        q = split_heads(self.q_proj(x), self.H)
        k = split_heads(self.k_proj(m), self.G).repeat_interleave(r, 1)
        v = split_heads(self.v_proj(m), self.G).repeat(1, r, 1, 1)  # wrong
        o = self.attend(q, k, v, None)  # wrong
        return self.out_proj(merge_heads(o))

--- tiled_attention
def tiled_attention(q, k, v, mask=None, tile=128):
    low = torch.finfo(q.dtype).min
    m = q.new_full((*q.shape[:-1], 1), low)
    t, w = 0, 0
    for s in range(0, k.shape[-2], tile):
        sc = q @ k[..., s:s + tile, :].mT / math.sqrt(q.shape[-1])
        if mask is not None:
            sc = sc.masked_fill(~mask[..., s:s + tile], low)
        m2 = torch.maximum(m, sc.amax(-1, keepdim=True))
        fix = (m - m2).exp()
        e = (sc - m2).exp()
        t = t + e.sum(-1, keepdim=True)  # wrong
        w = w * fix + e @ v[..., s:s + tile, :]
        m = m2
    return w / t

--- count_pairs
def count_pairs(chunks):
    tally = Counter()
    for word, times in chunks.items():
        for i in range(len(word) - 1):
            tally[(word[i], word[i + 1])] = times  # wrong
    return tally

--- merge_pair
def merge_pair(ids, pair, new_id):
    out = []
    i = 0
    while i < len(ids) - 1:  # wrong
        if (ids[i], ids[i + 1]) == pair:
            out.append(new_id)
            i += 1  # wrong
        else:
            out.append(ids[i])
            i += 1
    return tuple(out)

--- train_bpe
def train_bpe(text, n_merges):
    words = Counter(tuple(to_bytes(c)) for c in split_chunks(text))
    learned = {}
    for n in range(n_merges):
        c = count_pairs(words)
        if len(c) == 0:
            break
        best = sorted(c, key=lambda p: (c[p], p))[0]  # wrong
        learned[best] = 256 + n
        words = {merge_pair(w, best, 256 + n): f for w, f in words.items()}
    return learned

--- encode_chunk
def encode_chunk(chunk, merges):
    ids = tuple(to_bytes(chunk))
    known = [p for p in pairwise(ids) if p in merges]
    if known:  # wrong
        first = min(known, key=merges.get)
        ids = merge_pair(ids, first, merges[first])
        known = [p for p in pairwise(ids) if p in merges]
    return ids

--- decode_ids
def decode_ids(ids, merges):
    table = {i: bytes(i) for i in range(256)}  # wrong
    for (a, b), new in merges.items():
        table[new] = table[a] + table[b]
    return to_text(b''.join(table[i] for i in ids))

--- text_windows
def text_windows(ids, length, offset):
    xs, ys = [], []
    start = offset
    while start + length < len(ids):
        xs.append(ids[start:start + length])
        ys.append(ids[start + 1:start + length + 1])
        start += length + 1  # wrong
    return torch.stack(xs), torch.stack(ys)

--- adamw_update
def adamw_update(weight, gradient, averages, step, rate, betas, decay):
    m, v = averages
    b1, b2 = betas
    m = b1 * m + (1 - b1) * gradient
    v = b2 * v + (1 - b1) * gradient ** 2  # wrong
    mh = m / (1 - b1 * step)  # wrong
    vh = v / (1 - b2 ** step)
    w = weight * (1 - rate * decay) - rate * mh / (vh.sqrt() + 1e-8)
    return w, (m, v)

--- training_loop
def training_loop(model, optimizer, batches, rates, max_norm, report):
    for lr, (xb, yb) in zip(rates, batches):
        model.train()
        optimizer.lr = lr  # wrong
        optimizer.zero_grad()
        loss = F.cross_entropy(model(xb).flatten(0, 1), yb.flatten())
        loss.backward()
        clip_gradients(list(model.parameters()), max_norm)
        optimizer.step()
        report(loss.item())

--- perplexity_and_bits
def perplexity_and_bits(losses, targets, token_bytes):
    nats = losses.sum().item()
    ppl = math.exp(nats / len(losses))  # wrong
    nbytes = token_bytes.sum().item()  # wrong
    return ppl, nats / math.log(2) / nbytes
"""

WRONG = {}
for _answer in _TEXT.split("\n--- ")[1:]:
    _name, _, _source = _answer.partition("\n")
    WRONG.setdefault(_name, []).append(_source)
