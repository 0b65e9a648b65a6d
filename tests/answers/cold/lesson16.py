"""Model-written attempts at lesson 16, made from the learner's notebook alone."""

ATTEMPTS = [
    (
        "sees_the_future",
        """
def sees_the_future(model, vocab, length):
    ids = torch.randint(vocab, (4, length))
    before = model(ids)
    for t in range(1, length):
        other = ids.clone()
        other[:, t] = (other[:, t] + 1) % vocab
        if (model(other) - before)[:, :t].abs().max() > 1e-4:
            return True
    return False
""",
        "left_in_training_mode",
    ),
    (
        "sees_the_future",
        """
def sees_the_future(model, vocab, length):
    model.eval()
    ids = torch.randint(vocab, (4, length))
    before = model(ids)
    for t in [length - 1]:
        other = ids.clone()
        other[:, t] = (other[:, t] + 1) % vocab
        if (model(other) - before)[:, :t].abs().max() > 1e-4:
            return True
    return False
""",
        "last_token_only",
    ),
    (
        "sees_the_future",
        """
def sees_the_future(model, vocab, length):
    model.eval()
    ids = torch.randint(vocab, (4, length))
    before = model(ids)
    for t in range(1, length):
        other = ids.clone()
        other[:, t] = (other[:, t] + 1) % vocab
        if (model(other) - before)[:, : t + 1].abs().max() > 1e-4:
            return True
    return False
""",
        "always_fails",
    ),
    (
        "sees_the_future",
        """
def sees_the_future(model, vocab, length):
    model.eval()
    ids = torch.randint(vocab, (4, length))
    before = model(ids)
    for t in range(1, length):
        other = ids
        other[:, t] = (other[:, t] + 1) % vocab
        if (model(other) - before)[:, :t].abs().max() > 0:
            return True
    return False
""",
        "always_fails",
    ),
    (
        "sees_the_future",
        """
def sees_the_future(model, vocab, length):
    model.eval()
    ids = torch.randint(vocab, (2, length))
    whole = model(ids)
    return any((model(ids[:, :t]) - whole[:, :t]).abs().max() > 1e-4 for t in range(1, length))
""",
        "right",
    ),
    (
        "sees_the_future",
        """
def sees_the_future(model, vocab, length):
    model.eval()
    ids = torch.randint(vocab, (1, length))
    before = model(ids)
    for t in range(1, length):
        other = ids.clone()
        other[:, t] = (other[:, t] + 1) % vocab
        if (model(other) - before)[:, :t].abs().max() > 1e-4:
            return True
    return False
""",
        "right",
    ),
    (
        "sees_the_future",
        """
def sees_the_future(model, vocab, length):
    model.eval()
    ids = torch.randint(vocab, (4, length))
    before = model(ids)
    for t in range(1, length):
        other = ids.clone()
        other[:, t] = (other[:, t] + 1) % vocab
        if (model(other) - before)[:, :t].abs().max() > 1e-4:
            return True
    return False
""",
        "right",
    ),
    (
        "mixes_the_batch",
        """
def mixes_the_batch(model, vocab, length):
    ids = torch.randint(vocab, (5, length))
    alone = torch.cat([model(row[None]) for row in ids])
    return bool((model(ids) - alone).abs().max() > 1e-4)
""",
        "left_in_training_mode",
    ),
    (
        "mixes_the_batch",
        """
def mixes_the_batch(model, vocab, length):
    model.eval()
    ids = torch.randint(vocab, (1, length)).repeat(5, 1)
    alone = torch.cat([model(row[None]) for row in ids])
    return bool((model(ids) - alone).abs().max() > 1e-4)
""",
        "rows_all_alike",
    ),
    (
        "mixes_the_batch",
        """
def mixes_the_batch(model, vocab, length):
    model.eval()
    ids = torch.randint(vocab, (5, length))
    alone = model(ids[:1])
    return bool((model(ids)[:1] - alone).abs().max() > 1e-4)
""",
        "first_row_only",
    ),
    (
        "mixes_the_batch",
        """
def mixes_the_batch(model, vocab, length):
    model.eval()
    ids = torch.randint(vocab, (5, length))
    alone = torch.cat([model(row[None]) for row in ids])
    return ((model(ids) - alone).abs().max() > 1e-4)
""",
        "right",
    ),
    (
        "mixes_the_batch",
        """
def mixes_the_batch(model, vocab, length):
    model.eval()
    ids = torch.randint(vocab, (2, length))
    alone = torch.cat([model(row[None]) for row in ids])
    return bool((model(ids) - alone).abs().max() > 1e-4)
""",
        "right",
    ),
    (
        "mixes_the_batch",
        """
def mixes_the_batch(model, vocab, length):
    model.eval()
    ids = torch.randint(vocab, (5, length))
    alone = torch.cat([model(row[None]) for row in ids])
    return bool((model(ids) - alone).abs().max() > 1e-4)
""",
        "right",
    ),
    (
        "idle_parameters",
        """
def idle_parameters(model, vocab, length):
    model.eval()
    ids = torch.randint(vocab, (8, length))
    F.cross_entropy(model(ids)[:, :-1].flatten(0, 1), ids[:, 1:].flatten()).backward()
    return [n for n, p in model.named_parameters() if p.grad is None or not p.grad.any()]
""",
        "old_gradients_kept",
    ),
    (
        "idle_parameters",
        """
def idle_parameters(model, vocab, length):
    model.eval()
    model.zero_grad()
    ids = torch.randint(vocab, (8, length))
    F.cross_entropy(model(ids)[:, :-1].flatten(0, 1), ids[:, 1:].flatten()).backward()
    return [n for n, p in model.named_parameters() if p.grad is None]
""",
        "zeros_missed",
    ),
    (
        "idle_parameters",
        """
def idle_parameters(model, vocab, length):
    model.eval()
    model.zero_grad()
    ids = torch.randint(vocab, (8, length))
    F.cross_entropy(model(ids)[:, :-1].flatten(0, 1), ids[:, 1:].flatten()).backward()
    return [n for n, p in model.named_parameters() if not p.grad.any()]
""",
        "wrong",
    ),
    (
        "idle_parameters",
        """
def idle_parameters(model, vocab, length):
    model.zero_grad()
    ids = torch.randint(vocab, (8, length))
    F.cross_entropy(model(ids)[:, :-1].flatten(0, 1), ids[:, 1:].flatten()).backward()
    return [n for n, p in model.named_parameters() if p.grad is None or not p.grad.any()]
""",
        "right",
    ),
    (
        "idle_parameters",
        """
def idle_parameters(model, vocab, length):
    model.eval()
    model.zero_grad()
    ids = torch.randint(vocab, (8, length))
    model(ids).sum().backward()
    return [n for n, p in model.named_parameters() if p.grad is None or not p.grad.any()]
""",
        "right",
    ),
    (
        "idle_parameters",
        """
def idle_parameters(model, vocab, length):
    model.eval()
    model.zero_grad()
    ids = torch.randint(vocab, (8, length))
    F.cross_entropy(model(ids)[:, :-1].flatten(0, 1), ids[:, 1:].flatten()).backward()
    return [n for n, p in model.named_parameters() if p.grad is None or not p.grad.any()]
""",
        "right",
    ),
    (
        "BlankPageGPT",
        """
class Block(nn.Module):
    def __init__(self, d, n_heads):
        super().__init__()
        self.n_heads = n_heads
        self.norm1, self.norm2 = nn.RMSNorm(d), nn.RMSNorm(d)
        self.query, self.key, self.value, self.out = (
            nn.Linear(d, d, bias=False) for _ in range(4)
        )
        self.up, self.down = nn.Linear(d, 4 * d, bias=False), nn.Linear(4 * d, d, bias=False)

    def forward(self, x):
        b, t, d = x.shape
        h = self.norm1(x)
        q, k, v = (
            f(h).view(b, t, self.n_heads, -1).transpose(1, 2)
            for f in (self.query, self.key, self.value)
        )
        scores = q @ k.mT / q.shape[-1] ** 0.5
        allowed = torch.ones(t, t, dtype=torch.bool, device=x.device).tril()
        heads = scores.masked_fill(~allowed, -math.inf).softmax(-1) @ v
        x = x + self.out(heads.transpose(1, 2).reshape(b, t, d))
        return x + self.down(F.gelu(self.up(self.norm2(x))))


class BlankPageGPT(nn.Module):
    def __init__(self, vocab, context, d_model, n_heads, n_layers):
        super().__init__()
        self.tokens, self.positions = nn.Embedding(vocab, d_model), nn.Embedding(context, d_model)
        self.blocks = nn.ModuleList(Block(d_model, n_heads) for _ in range(n_layers))
        self.norm = nn.RMSNorm(d_model)

    def forward(self, ids):
        x = self.tokens(ids) + self.positions.weight[: ids.shape[1]]
        for block in self.blocks:
            x = block(x)
        return self.norm(x) @ self.tokens.weight.T

    def load(self, weights):
        self.load_state_dict({name + ".weight": w for name, w in weights.items()})
""",
        "large_first_weights",
    ),
    (
        "BlankPageGPT",
        """
class Block(nn.Module):
    def __init__(self, d, n_heads):
        super().__init__()
        self.n_heads = n_heads
        self.norm1, self.norm2 = nn.RMSNorm(d), nn.RMSNorm(d)
        self.query, self.key, self.value, self.out = (
            nn.Linear(d, d, bias=False) for _ in range(4)
        )
        self.up, self.down = nn.Linear(d, 4 * d, bias=False), nn.Linear(4 * d, d, bias=False)

    def forward(self, x):
        b, t, d = x.shape
        h = self.norm1(x)
        q, k, v = (
            f(h).view(b, t, self.n_heads, -1).transpose(1, 2)
            for f in (self.query, self.key, self.value)
        )
        scores = q @ k.mT / d**0.5
        allowed = torch.ones(t, t, dtype=torch.bool, device=x.device).tril()
        heads = scores.masked_fill(~allowed, -math.inf).softmax(-1) @ v
        x = x + self.out(heads.transpose(1, 2).reshape(b, t, d))
        return x + self.down(F.gelu(self.up(self.norm2(x))))


class BlankPageGPT(nn.Module):
    def __init__(self, vocab, context, d_model, n_heads, n_layers):
        super().__init__()
        self.tokens, self.positions = nn.Embedding(vocab, d_model), nn.Embedding(context, d_model)
        nn.init.normal_(self.tokens.weight, std=0.02)
        self.blocks = nn.ModuleList(Block(d_model, n_heads) for _ in range(n_layers))
        self.norm = nn.RMSNorm(d_model)

    def forward(self, ids):
        x = self.tokens(ids) + self.positions.weight[: ids.shape[1]]
        for block in self.blocks:
            x = block(x)
        return self.norm(x) @ self.tokens.weight.T

    def load(self, weights):
        self.load_state_dict({name + ".weight": w for name, w in weights.items()})
""",
        "scaled_by_d_model",
    ),
    (
        "BlankPageGPT",
        """
class Block(nn.Module):
    def __init__(self, d, n_heads):
        super().__init__()
        self.n_heads = n_heads
        self.norm1, self.norm2 = nn.RMSNorm(d), nn.RMSNorm(d)
        self.query, self.key, self.value, self.out = (
            nn.Linear(d, d, bias=False) for _ in range(4)
        )
        self.up, self.down = nn.Linear(d, 4 * d, bias=False), nn.Linear(4 * d, d, bias=False)

    def forward(self, x):
        b, t, d = x.shape
        h = self.norm1(x)
        q, k, v = (
            f(h).view(b, t, self.n_heads, -1).transpose(1, 2)
            for f in (self.query, self.key, self.value)
        )
        scores = q @ k.mT / q.shape[-1] ** 0.5
        allowed = torch.ones(t, t, dtype=torch.bool, device=x.device).tril()
        heads = scores.masked_fill(~allowed, -math.inf).softmax(-1) @ v
        x = x + self.out(heads.transpose(1, 2).reshape(b, t, d))
        return x + self.down(F.gelu(self.up(self.norm2(x))))


class BlankPageGPT(nn.Module):
    def __init__(self, vocab, context, d_model, n_heads, n_layers):
        super().__init__()
        self.tokens, self.positions = nn.Embedding(vocab, d_model), nn.Embedding(context, d_model)
        nn.init.normal_(self.tokens.weight, std=0.02)
        self.blocks = nn.ModuleList(Block(d_model, n_heads) for _ in range(n_layers))
        self.norm = nn.RMSNorm(d_model)

    def forward(self, ids):
        x = self.tokens(ids) + self.positions.weight[: ids.shape[1]]
        for block in self.blocks:
            x = block(x)
        return x @ self.tokens.weight.T

    def load(self, weights):
        self.load_state_dict({name + ".weight": w for name, w in weights.items()})
""",
        "final_norm_unused",
    ),
    (
        "BlankPageGPT",
        """
class Block(nn.Module):
    def __init__(self, d, n_heads):
        super().__init__()
        self.n_heads = n_heads
        self.norm1, self.norm2 = nn.RMSNorm(d), nn.RMSNorm(d)
        self.query, self.key, self.value, self.out = (
            nn.Linear(d, d, bias=False) for _ in range(4)
        )
        self.up, self.down = nn.Linear(d, 4 * d, bias=False), nn.Linear(4 * d, d, bias=False)

    def forward(self, x):
        b, t, d = x.shape
        h = self.norm1(x)
        q, k, v = (
            f(h).view(b, t, self.n_heads, -1).transpose(1, 2)
            for f in (self.query, self.key, self.value)
        )
        scores = q @ k.mT / q.shape[-1] ** 0.5
        allowed = torch.ones(t, t, dtype=torch.bool, device=x.device).tril()
        heads = scores.masked_fill(~allowed, -math.inf).softmax(-1) @ v
        x = x + self.out(heads.transpose(1, 2).reshape(b, t, d))
        return x + self.down(F.gelu(self.up(self.norm1(x))))


class BlankPageGPT(nn.Module):
    def __init__(self, vocab, context, d_model, n_heads, n_layers):
        super().__init__()
        self.tokens, self.positions = nn.Embedding(vocab, d_model), nn.Embedding(context, d_model)
        nn.init.normal_(self.tokens.weight, std=0.02)
        self.blocks = nn.ModuleList(Block(d_model, n_heads) for _ in range(n_layers))
        self.norm = nn.RMSNorm(d_model)

    def forward(self, ids):
        x = self.tokens(ids) + self.positions.weight[: ids.shape[1]]
        for block in self.blocks:
            x = block(x)
        return self.norm(x) @ self.tokens.weight.T

    def load(self, weights):
        self.load_state_dict({name + ".weight": w for name, w in weights.items()})
""",
        "wrong",
    ),
    (
        "BlankPageGPT",
        """
class Block(nn.Module):
    def __init__(self, d, n_heads):
        super().__init__()
        self.n_heads = n_heads
        self.norm1, self.norm2 = nn.RMSNorm(d), nn.RMSNorm(d)
        self.query, self.key, self.value, self.out = (
            nn.Linear(d, d, bias=False) for _ in range(4)
        )
        self.up, self.down = nn.Linear(d, 4 * d, bias=False), nn.Linear(4 * d, d, bias=False)

    def forward(self, x):
        b, t, d = x.shape
        h = self.norm1(x)
        q, k, v = (
            f(h).view(b, t, self.n_heads, -1).transpose(1, 2)
            for f in (self.query, self.key, self.value)
        )
        scores = q @ k.mT / q.shape[-1] ** 0.5
        allowed = torch.ones(t, t, dtype=torch.bool, device=x.device).tril()
        heads = scores.masked_fill(~allowed, -math.inf).softmax(-1) @ v
        x = x + self.out(heads.transpose(1, 2).reshape(b, t, d))
        return x + self.down(F.gelu(self.up(self.norm2(x))))


class BlankPageGPT(nn.Module):
    def __init__(self, vocab, context, d_model, n_heads, n_layers):
        super().__init__()
        self.tokens, self.positions = nn.Embedding(vocab, d_model), nn.Embedding(context, d_model)
        nn.init.normal_(self.tokens.weight, std=1 / d_model)
        self.blocks = nn.ModuleList(Block(d_model, n_heads) for _ in range(n_layers))
        self.norm = nn.RMSNorm(d_model)

    def forward(self, ids):
        x = self.tokens(ids) + self.positions.weight[: ids.shape[1]]
        for block in self.blocks:
            x = block(x)
        return self.norm(x) @ self.tokens.weight.T

    def load(self, weights):
        self.load_state_dict({name + ".weight": w for name, w in weights.items()})
""",
        "right",
    ),
    (
        "BlankPageGPT",
        """
class Block(nn.Module):
    def __init__(self, d, n_heads):
        super().__init__()
        self.n_heads = n_heads
        self.norm1, self.norm2 = nn.RMSNorm(d), nn.RMSNorm(d)
        self.query, self.key, self.value, self.out = (
            nn.Linear(d, d, bias=False) for _ in range(4)
        )
        self.up, self.down = nn.Linear(d, 4 * d, bias=False), nn.Linear(4 * d, d, bias=False)

    def forward(self, x):
        b, t, d = x.shape
        h = self.norm1(x)
        q, k, v = (
            f(h).view(b, t, self.n_heads, -1).transpose(1, 2)
            for f in (self.query, self.key, self.value)
        )
        scores = q @ k.mT / q.shape[-1] ** 0.5
        allowed = torch.ones(t, t, dtype=torch.bool, device=x.device).tril()
        heads = scores.masked_fill(~allowed, -math.inf).softmax(-1) @ v
        x = x + self.out(heads.transpose(1, 2).reshape(b, t, d))
        return x + self.down(F.gelu(self.up(self.norm2(x))))


class BlankPageGPT(nn.Module):
    def __init__(self, vocab, context, d_model, n_heads, n_layers):
        super().__init__()
        self.tokens, self.positions = nn.Embedding(vocab, d_model), nn.Embedding(context, d_model)
        nn.init.normal_(self.tokens.weight, std=0.02)
        self.blocks = nn.ModuleList(Block(d_model, n_heads) for _ in range(n_layers))
        self.norm = nn.RMSNorm(d_model)

    def forward(self, ids):
        x = self.tokens(ids) + self.positions.weight[: ids.shape[1]]
        for block in self.blocks:
            x = block(x)
        return self.norm(x) @ self.tokens.weight.T

    def load(self, weights):
        self.load_state_dict({name + ".weight": w for name, w in weights.items()})
""",
        "right",
    ),
    (
        "mended_sublayer",
        """
def mended_sublayer(layer, x):
    batch, seq, width = x.shape
    d_head = width // layer.n_heads
    centred = x - x.mean(dim=-1, keepdim=True)
    variance = centred.square().mean(dim=-1, keepdim=True)
    normed = centred / (variance + 1e-5).sqrt()
    shape = (batch, seq, layer.n_heads, d_head)
    q = layer.q_proj(normed).view(shape).transpose(1, 2)
    k = layer.k_proj(normed).view(shape).transpose(1, 2)
    v = layer.v_proj(normed).view(shape).transpose(1, 2)
    scores = q @ k.transpose(2, 3) / math.sqrt(width)
    allowed = torch.ones(seq, seq, device=x.device).tril()
    weights = scores.masked_fill(allowed == 0, -math.inf).softmax(dim=-1)
    mixed = (weights @ v).transpose(1, 2).reshape(batch, seq, width)
    return x + layer.out_proj(mixed)
""",
        "fourth_fault_left",
    ),
    (
        "mended_sublayer",
        """
def mended_sublayer(layer, x):
    batch, seq, width = x.shape
    d_head = width // layer.n_heads
    centred = x - x.mean(dim=-1, keepdim=True)
    variance = centred.square().mean(dim=1, keepdim=True)
    normed = centred / (variance + 1e-5).sqrt()
    shape = (batch, seq, layer.n_heads, d_head)
    q = layer.q_proj(normed).view(shape).transpose(1, 2)
    k = layer.k_proj(normed).view(shape).transpose(1, 2)
    v = layer.v_proj(normed).view(shape).transpose(1, 2)
    scores = q @ k.transpose(2, 3) / math.sqrt(d_head)
    allowed = torch.ones(seq, seq, device=x.device).tril()
    weights = scores.masked_fill(allowed == 0, -math.inf).softmax(dim=-1)
    mixed = (weights @ v).transpose(1, 2).reshape(batch, seq, width)
    return x + layer.out_proj(mixed)
""",
        "variance_over_tokens",
    ),
    (
        "mended_sublayer",
        """
def mended_sublayer(layer, x):
    batch, seq, width = x.shape
    d_head = width // layer.n_heads
    centred = x - x.mean(dim=-1, keepdim=True)
    variance = centred.square().mean(dim=-1, keepdim=True)
    normed = centred / (variance + 1e-5).sqrt()
    shape = (batch, seq, layer.n_heads, d_head)
    q = layer.q_proj(normed).view(shape).transpose(1, 2)
    k = layer.k_proj(normed).view(shape).transpose(1, 2)
    v = layer.v_proj(normed).view(shape).transpose(1, 2)
    scores = q @ k.transpose(2, 3) / math.sqrt(d_head)
    allowed = torch.ones(seq, seq, device=x.device).tril(-1)
    weights = scores.masked_fill(allowed == 0, -math.inf).softmax(dim=-1)
    mixed = (weights @ v).transpose(1, 2).reshape(batch, seq, width)
    return x + layer.out_proj(mixed)
""",
        "mask_too_strict",
    ),
    (
        "mended_sublayer",
        """
def mended_sublayer(layer, x):
    batch, seq, width = x.shape
    d_head = width // layer.n_heads
    centred = x - x.mean(dim=-1, keepdim=True)
    variance = centred.square().mean(dim=-1, keepdim=True)
    normed = centred / (variance + 1e-5).sqrt()
    shape = (batch, seq, layer.n_heads, d_head)
    q = layer.q_proj(normed).view(shape).transpose(1, 2)
    k = layer.k_proj(normed).view(shape).transpose(1, 2)
    v = layer.v_proj(normed).view(shape).transpose(1, 2)
    scores = q @ k.transpose(2, 3) / math.sqrt(d_head)
    allowed = torch.ones(seq, seq, device=x.device).tril()
    weights = scores.masked_fill(allowed == 0, -math.inf).softmax(dim=-1)
    mixed = (weights @ v).transpose(1, 2).reshape(batch, seq, width)
    return x + layer.out_proj(mixed)
""",
        "right",
    ),
]
