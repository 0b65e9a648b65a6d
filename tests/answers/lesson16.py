from tests.answers import SLOW

RIGHT = {
    "sees_the_future": [
        """
def sees_the_future(model, vocab, length):
    model.eval()
    ids = torch.randint(0, vocab, (1, length))
    with torch.no_grad():
        before = model(ids)
        for t in range(1, length):
            other = ids.clone()
            other[0, t] = (other[0, t] + 1) % vocab
            if not torch.allclose(model(other)[:, :t], before[:, :t], atol=1e-4):
                return True
    return False
""",
        """
def sees_the_future(model, vocab, length):
    ids = torch.arange(length).repeat(length + 1, 1)
    ids[1:] += torch.eye(length, dtype=torch.long) * length
    logits = model.eval()(ids % vocab)
    moved = (logits[1:] - logits[0]).abs().amax(-1)
    return moved.tril(-1).max() > 1e-3
""",
        """
def sees_the_future(model, vocab, length):
    model.train(False)
    ids = torch.randint(vocab, (1, length))
    stepwise = torch.stack([model(ids[:, : t + 1])[0, -1] for t in range(length)])
    return (stepwise - model(ids)[0]).abs().max().item() > 1e-4
""",
    ],
    "mixes_the_batch": [
        """
def mixes_the_batch(model, vocab, length):
    model.eval()
    ids = torch.randint(vocab, (2, length))
    both = model(ids)
    return any(not both[i].allclose(model(ids[i : i + 1])[0], atol=1e-4) for i in (0, 1))
""",
        """
@torch.no_grad()
def mixes_the_batch(model, vocab, length):
    was_training = model.training
    ids = torch.arange(4 * length).view(4, length) % vocab
    gaps = [(a - model(b[None])).abs().max() for a, b in zip(model.eval()(ids), ids)]
    model.train(was_training)
    return max(gaps) > 1e-3
""",
        """
def mixes_the_batch(model, vocab, length):
    model.eval()
    row, other = torch.randint(vocab, (2, 1, length))
    try:
        for place, batch in enumerate([(row, other), (other, row)]):
            got = model(torch.cat(batch))[place]
            torch.testing.assert_close(got, model(row)[0], atol=1e-4, rtol=0)
    except AssertionError:
        return True
    return False
""",
    ],
    "idle_parameters": [
        """
def idle_parameters(model, vocab, length):
    names, parameters = zip(*model.named_parameters())
    total = model(torch.randint(vocab, (1, length))).square().mean()
    gradients = torch.autograd.grad(total, parameters, allow_unused=True)
    return [n for n, g in zip(names, gradients) if g is None or g.abs().max() == 0]
""",
        """
def idle_parameters(model, vocab, length):
    model.eval().zero_grad(set_to_none=False)
    model(torch.randint(vocab, (2, length))).sum().backward()
    idle = set()
    for name, p in model.named_parameters():
        if p.grad is None or (p.grad == 0).all():
            idle.add(name)
    return sorted(idle)
""",
        """
def idle_parameters(model, vocab, length):
    for p in model.parameters():
        p.grad = torch.zeros_like(p)
    for _ in range(2):
        ids = torch.randint(vocab, (4, length + 1))
        F.cross_entropy(model(ids[:, :-1]).transpose(1, 2), ids[:, 1:]).backward()
    return [name for name, p in model.named_parameters() if p.grad.norm() < 1e-12]
""",
    ],
    "mended_sublayer": [
        """
def mended_sublayer(layer, x):
    h = F.layer_norm(x, x.shape[-1:])
    parts = [p(h).chunk(layer.n_heads, -1) for p in (layer.q_proj, layer.k_proj, layer.v_proj)]
    later = torch.full((x.shape[1],) * 2, -math.inf, device=x.device).triu(1)
    heads = [(q @ k.mT / k.shape[-1] ** 0.5 + later).softmax(-1) @ v for q, k, v in zip(*parts)]
    return x + layer.out_proj(torch.cat(heads, -1))
""",
        """
def mended_sublayer(layer, x):
    var, mean = torch.var_mean(x, 2, correction=0, keepdim=True)
    h = (x - mean) * torch.rsqrt(var + 1e-5)
    layers = layer.q_proj, layer.k_proj, layer.v_proj
    q, k, v = (p(h).unflatten(2, (layer.n_heads, -1)) for p in layers)
    e = (torch.einsum("bqhd,bkhd->bhqk", q, k) * q.size(3) ** -0.5).exp().tril()
    w = e / e.sum(-1, keepdim=True)
    return layer.out_proj(torch.einsum("bhqk,bkhd->bqhd", w, v).flatten(2)) + x
""",
        """
def mended_sublayer(layer, x):
    h = F.layer_norm(x, (x.size(2),))
    shape = len(x), -1, layer.n_heads, x.size(2) // layer.n_heads
    rows = []
    for t in range(x.size(1)):
        q = layer.q_proj(h[:, t]).view(shape)
        k, v = layer.k_proj(h[:, : t + 1]).view(shape), layer.v_proj(h[:, : t + 1]).view(shape)
        w = ((q * k).sum(3, keepdim=True) / math.sqrt(shape[3])).softmax(1)
        rows.append((w * v).sum(1).flatten(1))
    return x + layer.out_proj(torch.stack(rows, 1))
""",
    ],
    "BlankPageGPT": [
        # Its helpers have the names of earlier exercises, and other arguments.
        """
class MultiHeadAttention(nn.Module):
    def __init__(self, d, h, context):
        super().__init__()
        self.h = h
        self.c_attn = nn.Linear(d, 3 * d, bias=False)
        self.c_proj = nn.Linear(d, d, bias=False)
        self.register_buffer("bias", torch.ones(context, context).tril())

    def forward(self, x):
        B, T, C = x.shape
        q, k, v = self.c_attn(x).view(B, T, 3, self.h, C // self.h).permute(2, 0, 3, 1, 4)
        att = (q @ k.transpose(-1, -2) / k.size(-1) ** 0.5).masked_fill(
            self.bias[:T, :T] == 0, -1e9
        )
        return self.c_proj((att.softmax(-1) @ v).transpose(1, 2).reshape(B, T, C))


class BlankPageGPT(nn.Module):
    def __init__(self, vocab, context, d_model, n_heads, n_layers):
        super().__init__()
        d = d_model
        self.wte, self.wpe = nn.Embedding(vocab, d), nn.Embedding(context, d)
        self.h = nn.ModuleList()
        for _ in range(n_layers):
            attn = MultiHeadAttention(d, n_heads, context)
            self.h.append(nn.Sequential(nn.RMSNorm(d, 1e-5), attn))
            self.h.append(nn.Sequential(
                nn.RMSNorm(d, 1e-5), nn.Linear(d, 4 * d, False), nn.GELU("tanh"),
                nn.Linear(4 * d, d, False),
            ))
        self.ln_f, self.lm_head = nn.RMSNorm(d, 1e-5), nn.Linear(d, vocab, bias=False)
        self.wte.weight = self.lm_head.weight
        nn.init.normal_(self.wte.weight, std=1 / d)

    def forward(self, ids):
        x = self.wte(ids) + self.wpe.weight[: ids.size(1)]
        for sublayer in self.h:
            x = x + sublayer(x)
        return self.lm_head(self.ln_f(x))

    @torch.no_grad()
    def load(self, weights):
        tensors = [weights["tokens"], weights["positions"]]
        for i in range(len(self.h) // 2):
            w = lambda name: weights[f"blocks.{i}.{name}"]
            qkv = torch.cat([w("query"), w("key"), w("value")])
            tensors += [w("norm1"), qkv, w("out"), w("norm2"), w("up"), w("down")]
        for p, tensor in zip(self.parameters(), [*tensors, weights["norm"]], strict=True):
            p.copy_(tensor)
""",
        # No layers at all, and matrices that start at zero.
        """
class BlankPageGPT(nn.Module):
    def __init__(self, vocab, context, d_model, n_heads, n_layers):
        super().__init__()
        d, self.heads, self.depth = d_model, n_heads, n_layers
        w = {"tokens": torch.randn(vocab, d) / d, "positions": torch.zeros(context, d)}
        w["norm"] = torch.ones(d)
        for i in range(n_layers):
            w |= {f"{i}{n}": torch.randn(d, d) / d**0.5 for n in ("query", "key", "value")}
            w |= {f"{i}out": torch.zeros(d, d), f"{i}down": torch.zeros(d, 4 * d)}
            w |= {f"{i}up": torch.randn(4 * d, d) / d**0.5}
            w |= {f"{i}norm1": torch.ones(d), f"{i}norm2": torch.ones(d)}
        self.w = nn.ParameterDict(w)

    def rms(self, x, name):
        return x / (x.pow(2).mean(-1, keepdim=True) + 1e-6).sqrt() * self.w[name]

    def forward(self, ids):
        w, seq = self.w, ids.shape[1]
        x = w["tokens"][ids] + w["positions"][:seq]
        mask = x.new_full((seq, seq), -math.inf).triu(1)
        for i in range(self.depth):
            h = self.rms(x, f"{i}norm1")
            parts = [(h @ w[f"{i}{n}"].T).chunk(self.heads, 2) for n in ("query", "key", "value")]
            out = [(q @ k.mT / q.size(2) ** 0.5 + mask).softmax(2) @ v for q, k, v in zip(*parts)]
            x = x + torch.cat(out, 2) @ w[f"{i}out"].T
            x = x + F.gelu(self.rms(x, f"{i}norm2") @ w[f"{i}up"].T) @ w[f"{i}down"].T
        return self.rms(x, "norm") @ w["tokens"].T

    def load(self, weights):
        for name, tensor in weights.items():
            self.w[name.replace("blocks.", "").replace(".", "")].data = tensor
""",
        # All the blocks' matrices in one tensor each.
        """
class BlankPageGPT(nn.Module):
    def __init__(self, vocab, context, d_model, n_heads, n_layers):
        super().__init__()
        d, n, self.n_heads = d_model, n_layers, n_heads
        make = lambda *shape: nn.Parameter(0.02 * torch.randn(shape))
        self.table, self.places = make(vocab, d), make(context, d)
        self.attn, self.up, self.down = make(n, 4, d, d), make(n, 4 * d, d), make(n, d, 4 * d)
        self.gains = nn.Parameter(torch.ones(2 * n + 1, d))

    def forward(self, ids):
        x = F.embedding(ids, self.table) + self.places[: ids.shape[1]]
        norm = lambda x, i: F.rms_norm(x, x.shape[-1:], self.gains[i])
        seen = torch.ones_like(ids[0]).diag().cumsum(0).bool()
        for i, attn in enumerate(self.attn):
            qkv = torch.einsum("btd,ped->pbte", norm(x, 2 * i), attn[:3])
            q, k, v = qkv.unflatten(-1, (self.n_heads, -1))
            s = torch.einsum("bqhd,bkhd->bhqk", q, k) / math.sqrt(q.shape[-1])
            a = torch.where(seen, s, -math.inf).softmax(-1)
            x = x + F.linear(torch.einsum("bhqk,bkhd->bqhd", a, v).flatten(2), attn[3])
            x = x + F.linear(F.gelu(F.linear(norm(x, 2 * i + 1), self.up[i])), self.down[i])
        return F.linear(norm(x, -1), self.table)

    def load(self, weights):
        def stacked(*names):
            blocks = range(len(self.up))
            return torch.stack([weights[f"blocks.{i}.{n}"] for i in blocks for n in names])

        self.load_state_dict({
            "table": weights["tokens"], "places": weights["positions"],
            "attn": stacked("query", "key", "value", "out").view_as(self.attn),
            "up": stacked("up"), "down": stacked("down"),
            "gains": torch.cat([stacked("norm1", "norm2"), weights["norm"][None]]),
        })
""",
    ],
}

_SWAP = "a transpose swaps two axes, in either order"
_DEVICE = "the check runs on the CPU"
_IDS = "other random ids do as well"
_MARGIN = "any margin between rounding and a fault does"
_SIGN = "among hundreds of logits that move, some move up"


def _other_ids(rows, *others):
    return {
        f"ids = torch.randint(vocab, ({rows}, length))": _DEVICE,
        f"ids = torch.randint(length, ({rows}, length), device='cpu')": _IDS,
    } | {f"ids = torch.randint(vocab, ({n}, length), device='cpu')": _IDS for n in others}


EQUIVALENT = {
    "sees_the_future": _other_ids(2, 1, 3)
    | {
        "if gap.abs().max() >= 0.0001:": _MARGIN,
        "if gap.abs().max() > 0.0002:": _MARGIN,
        "if gap.max() > 0.0001:": _SIGN,
        "for cut in range(1, vocab):": SLOW,
    },
    "mixes_the_batch": _other_ids(3, 2, 4)
    | {
        "alone = torch.cat([model(row) for row in ids.split(2)])": "every row's company changes",
        "return (together - alone).abs().max() > 0.0001": "a tensor with no axes is as good",
        "return bool((together - alone).abs().max() >= 0.0001)": _MARGIN,
        "return bool((together - alone).abs().max() > 0.0002)": _MARGIN,
        "return bool((together - alone).max() > 0.0001)": _SIGN,
    },
    "idle_parameters": _other_ids(3, 2, 4),
    "mended_sublayer": {
        **{f"{n} = layer.{n}_proj(normed).view(shape).transpose(2, 1)": _SWAP for n in "qkv"},
        "scores = q @ k.transpose(3, 2) / math.sqrt(d_head)": _SWAP,
        "mixed = (weights @ v).transpose(2, 1).reshape(batch, seq, width)": _SWAP,
        "allowed = torch.ones(seq, seq).tril()": _DEVICE,
    },
    "BlankPageGPT": {
        "for table in (self.tokens, self.tokens):": "only the token table sets the first loss",
        "nn.init.normal_(table.weight, std=0.04)": "the first guess is still almost even",
        "places = torch.arange(ids.shape[1])": _DEVICE,
        "q, k, v = (layer(normed).view(heads).transpose(2, 1) for layer in "
        "(block.query, block.key, block.value))": _SWAP,
        "x = x + block.out(mixed.transpose(2, 1).flatten(2))": _SWAP,
    },
}
