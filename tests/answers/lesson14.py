from tests.answers import IN_FLOAT32

RIGHT = {
    "chat_tokens": [
        r"""
def chat_tokens(turns, encode, start_id, end_id):
    ids, graded = [], []
    for role, text in turns:
        ids += [start_id] + encode(role) + encode("\n")
        first = len(ids)
        ids += encode(text) + [end_id]
        last = len(ids)
        ids += encode("\n")
        for i in range(len(graded), len(ids)):
            graded.append(role == "assistant" and first <= i < last)
    return ids, graded
""",
        r"""
def chat_tokens(turns, encode, start_id, end_id):
    pairs = []
    for role, text in turns:
        pairs += [(token, False) for token in [start_id, *encode(f"{role}\n")]]
        pairs += [(token, role == "assistant") for token in [*encode(text), end_id]]
        pairs += [(token, False) for token in encode("\n")]
    return [token for token, _ in pairs], [flag for _, flag in pairs]
""",
        r"""
def chat_tokens(turns, encode, start_id, end_id):
    if not turns:
        return [], []
    role, text = turns[0]
    head, body, tail = encode(role + "\n"), encode(text), encode("\n")
    ids, flags = chat_tokens(turns[1:], encode, start_id, end_id)
    mine = [False] * (1 + len(head)) + [role == "assistant"] * (len(body) + 1) + [False]
    return [start_id] + head + body + [end_id] + tail + ids, mine + flags
""",
    ],
    "answer_loss": [
        """
def answer_loss(hidden, ids, graded, to_logits):
    rows, columns = graded.nonzero(as_tuple=True)
    log_probs = to_logits(hidden[rows, columns - 1]).log_softmax(-1)
    return -log_probs.gather(1, ids[rows, columns][:, None]).mean()
""",
        """
def answer_loss(hidden, ids, graded, to_logits):
    return F.cross_entropy(to_logits(hidden[graded.roll(-1, 1)]), ids[graded])
""",
        """
def answer_loss(hidden, ids, graded, to_logits):
    total = 0
    for b in range(len(ids)):
        for t in range(1, ids.shape[1]):
            if graded[b, t]:
                logits = to_logits(hidden[b, t - 1])
                total = total + logits.logsumexp(0) - logits[ids[b, t]]
    return total / graded.sum()
""",
    ],
    "LoRALinear": [
        """
class LoRALinear(nn.Module):
    def __init__(self, base, rank, alpha):
        super().__init__()
        self.base = base.requires_grad_(False)
        self.scale = alpha / rank
        self.a = nn.Parameter(torch.empty(rank, base.in_features))
        self.b = nn.Parameter(torch.zeros(base.out_features, rank))
        nn.init.normal_(self.a, std=base.in_features**-0.5)

    def forward(self, x):
        return self.base(x) + self.scale * F.linear(F.linear(x, self.a), self.b)
""",
        """
class LoRALinear(nn.Module):
    def __init__(self, base, rank, alpha):
        super().__init__()
        n, m = base.weight.shape
        self.b = nn.Parameter(torch.zeros(n, rank))
        self.a = nn.Parameter((2 * torch.rand(rank, m) - 1) * math.sqrt(3 / m))
        self.base, self.scale = base, alpha / rank

    def forward(self, x):
        return F.linear(x, self.base.weight + self.scale * self.b @ self.a, self.base.bias)
""",
        """
class LoRALinear(nn.Module):
    def __init__(self, base, rank, alpha):
        super().__init__()
        self.base = base
        self.register_buffer("scale", torch.tensor(alpha / rank))
        self.a = nn.Parameter(torch.randn(rank, base.in_features) / base.in_features**0.5)
        self.b = nn.Parameter(torch.zeros(base.out_features, rank))

    def forward(self, x):
        change = torch.einsum("...i,ri,or->...o", x, self.a, self.b)
        return change * self.scale + self.base(x)
""",
    ],
    "add_lora": [
        """
def add_lora(model, paths, wrap):
    for parameter in model.parameters():
        parameter.requires_grad = False
    for path in paths:
        *parents, name = path.split(".")
        owner = model
        for parent in parents:
            owner = getattr(owner, parent)
        setattr(owner, name, wrap(getattr(owner, name)))
""",
        """
def add_lora(model, paths, wrap):
    old = list(model.parameters())
    for path, module in list(model.named_modules()):
        if path in paths:
            model.set_submodule(path, wrap(module))
    for parameter in old:
        parameter.requires_grad_(False)
    return model
""",
        """
def add_lora(model, paths, wrap):
    model.requires_grad_(False)
    for path in reversed(paths):
        parent, _, name = path.rpartition(".")
        model.get_submodule(parent).add_module(name, wrap(model.get_submodule(path)))
""",
    ],
    "merge_lora": [
        """
def merge_lora(layer):
    base = layer.base
    new = nn.Linear(base.in_features, base.out_features, bias=base.bias is not None)
    new.weight = nn.Parameter(base.weight + layer.scale * (layer.b @ layer.a))
    new.bias = base.bias
    return new
""",
        """
def merge_lora(layer):
    new = copy.deepcopy(layer.base)
    new.weight.data.addmm_(layer.b.data, layer.a.data, alpha=layer.scale)
    return new
""",
        """
@torch.no_grad()
def merge_lora(layer):
    d_out, d_in = layer.base.weight.shape
    new = nn.Linear(d_in, d_out)
    new.bias.copy_(layer(torch.zeros(d_in)))
    new.weight.copy_((layer(torch.eye(d_in)) - new.bias).T)
    return new
""",
    ],
    "dpo_loss": [
        """
def dpo_loss(tuned, reference, graded, beta):
    ratios = torch.where(graded, tuned - reference, 0).sum(2)
    chosen, rejected = ratios.unbind(1)
    return F.softplus(beta * (rejected - chosen)).mean()
""",
        """
def dpo_loss(tuned, reference, graded, beta):
    ours = tuned.masked_fill(~graded, 0).sum(-1)
    theirs = reference.masked_fill(~graded, 0).sum(-1)
    first = torch.zeros(len(ours), dtype=torch.long, device=ours.device)
    return F.cross_entropy(beta * (ours - theirs), first)
""",
        """
def dpo_loss(tuned, reference, graded, beta):
    losses = []
    for t, r, g in zip(tuned, reference, graded):
        good, bad = (beta * (t[i][g[i]].sum() - r[i][g[i]].sum()) for i in (0, 1))
        losses.append(torch.logaddexp(good, bad) - good)
    return sum(losses) / len(losses)
""",
    ],
}

EQUIVALENT = {
    "chat_tokens": {"graded += [False]": "a new line is one token"},
    "answer_loss": {"return F.cross_entropy(to_logits(before), ids[:, 1:][wanted])": IN_FLOAT32},
    "LoRALinear": {
        f"noise = torch.randn(rank, d_in){move}": "the same on a CPU; the check gives advice"
        for move in ("", ".to()")
    },
}
