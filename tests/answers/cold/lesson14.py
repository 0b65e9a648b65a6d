"""Model-written attempts at lesson 14, made from the learner's notebook alone."""

ATTEMPTS = [
    (
        "chat_tokens",
        r"""
def chat_tokens(turns, encode, start_id, end_id):
    ids, graded = [], []
    for role, text in turns:
        head = [start_id] + encode(role + "\n")
        body = encode(text) + [end_id]
        tail = encode("\n")
        ids += head + body + tail
        own = role == "assistant"
        graded += [False] * len(head) + [own] * len(body) + [own] * len(tail)
    return ids, graded
""",
        "gap_graded",
    ),
    (
        "chat_tokens",
        r"""
def chat_tokens(turns, encode, start_id, end_id):
    ids, graded = [], []
    for role, text in turns:
        head = [start_id] + encode(role + "\n")
        body = encode(text) + [end_id]
        tail = encode("\n")
        ids += head + body + tail
        own = role == "assistant"
        graded += [False] * len(head) + [own] * (len(body) - 1) + [False] + [False] * len(tail)
    return ids, graded
""",
        "end_not_graded",
    ),
    (
        "chat_tokens",
        r"""
def chat_tokens(turns, encode, start_id, end_id):
    ids, graded = [], []
    for role, text in turns:
        head = [start_id] + encode(role + "\n")
        body = encode(text) + [end_id]
        tail = []
        ids += head + body + tail
        own = role == "assistant"
        graded += [False] * len(head) + [own] * len(body) + [False] * len(tail)
    return ids, graded
""",
        "no_newline_after_turn",
    ),
    (
        "chat_tokens",
        r"""
def chat_tokens(turns, encode, start_id, end_id):
    ids, graded = [], []
    for role, text in turns:
        head = [start_id] + encode(role)
        body = encode(text) + [end_id]
        tail = encode("\n")
        ids += head + body + tail
        own = role == "assistant"
        graded += [False] * len(head) + [own] * len(body) + [False] * len(tail)
    return ids, graded
""",
        "no_newline_after_role",
    ),
    (
        "chat_tokens",
        r"""
def chat_tokens(turns, encode, start_id, end_id):
    ids, graded = [], []
    for role, text in turns:
        head = [start_id] + encode(role)
        body = encode("\n" + text) + [end_id]
        tail = encode("\n")
        ids += head + body + tail
        own = role == "assistant"
        graded += [False] * len(head) + [own] * len(body) + [False] * len(tail)
    return ids, graded
""",
        "role_newline_graded",
    ),
    (
        "chat_tokens",
        r"""
def chat_tokens(turns, encode, start_id, end_id):
    ids, graded = [], []
    for role, text in turns:
        head = [start_id] + encode(role) + encode("\n")
        body = encode(text) + [end_id]
        tail = encode("\n")
        ids += head + body + tail
        own = role == "assistant"
        graded += [False] * len(head) + [own] * len(body) + [False] * len(tail)
    return ids, graded
""",
        "right",
    ),
    (
        "chat_tokens",
        r"""
def chat_tokens(turns, encode, start_id, end_id):
    ids, graded = [], []
    for role, text in turns:
        head = [start_id] + encode(role + "\n")
        body = encode(text) + [end_id]
        tail = encode("\n")
        ids += head + body + tail
        own = role == "assistant"
        graded += [False] * len(head) + [own] * len(body) + [False] * len(tail)
    return ids, graded
""",
        "right",
    ),
    (
        "answer_loss",
        """
def answer_loss(hidden, ids, graded, to_logits):
    keep = graded[:, :-1]
    return F.cross_entropy(to_logits(hidden[:, :-1][keep]), ids[:, 1:][keep])
""",
        "flags_not_shifted",
    ),
    (
        "answer_loss",
        """
def answer_loss(hidden, ids, graded, to_logits):
    return F.cross_entropy(to_logits(hidden[graded]), ids[graded])
""",
        "not_shifted",
    ),
    (
        "answer_loss",
        """
def answer_loss(hidden, ids, graded, to_logits):
    keep = graded[:, 1:]
    return F.cross_entropy(to_logits(hidden)[:, :-1][keep], ids[:, 1:][keep])
""",
        "logits_for_everything",
    ),
    (
        "answer_loss",
        """
def answer_loss(hidden, ids, graded, to_logits):
    rows, places = graded.nonzero(as_tuple=True)
    return F.cross_entropy(to_logits(hidden[rows, places - 1]), ids[rows, places])
""",
        "right",
    ),
    (
        "answer_loss",
        """
def answer_loss(hidden, ids, graded, to_logits):
    keep = graded[:, 1:]
    return F.cross_entropy(to_logits(hidden[:, :-1][keep]), ids[:, 1:][keep])
""",
        "right",
    ),
    (
        "LoRALinear",
        """
class LoRALinear(nn.Module):
    def __init__(self, base, rank, alpha):
        super().__init__()
        self.base, self.scale = base, alpha / rank
        d_out, d_in = base.weight.shape
        device = base.weight.device
        self.a = nn.Parameter(torch.randn(rank, d_in, device=device)) / d_in**0.5
        self.b = nn.Parameter(torch.zeros(d_out, rank, device=device))

    def forward(self, x):
        return self.base(x) + self.scale * (x @ self.a.T @ self.b.T)
""",
        "not_a_parameter",
    ),
    (
        "LoRALinear",
        """
class LoRALinear(nn.Module):
    def __init__(self, base, rank, alpha):
        super().__init__()
        self.base, self.scale = base, alpha / rank
        d_out, d_in = base.weight.shape
        device = base.weight.device
        self.a = nn.Parameter(torch.randn(rank, d_in, device=device) / rank**0.5)
        self.b = nn.Parameter(torch.zeros(d_out, rank, device=device))

    def forward(self, x):
        return self.base(x) + self.scale * (x @ self.a.T @ self.b.T)
""",
        "wrong",
    ),
    (
        "LoRALinear",
        """
class LoRALinear(nn.Module):
    def __init__(self, base, rank, alpha):
        super().__init__()
        self.base, self.scale = base, alpha / rank
        d_out, d_in = base.weight.shape
        device = base.weight.device
        self.a = nn.Parameter(torch.randn(rank, d_in, device=device) / d_in**0.5)
        self.b = nn.Parameter(torch.randn(d_out, rank, device=device))

    def forward(self, x):
        return self.base(x) + self.scale * (x @ self.a.T @ self.b.T)
""",
        "both_random",
    ),
    (
        "LoRALinear",
        """
class LoRALinear(nn.Module):
    def __init__(self, base, rank, alpha):
        super().__init__()
        self.base, self.scale = base, alpha / rank
        d_out, d_in = base.weight.shape
        device = base.weight.device
        self.a = nn.Parameter(torch.randn(rank, d_in, device=device) / d_in**0.5)
        self.b = nn.Parameter(torch.zeros(d_out, rank, device=device))

    def forward(self, x):
        return self.scale * (self.base(x) + x @ self.a.T @ self.b.T)
""",
        "base_scaled",
    ),
    (
        "LoRALinear",
        """
class LoRALinear(nn.Module):
    def __init__(self, base, rank, alpha):
        super().__init__()
        self.base, self.scale = base, alpha / rank
        d_in, d_out = base.weight.shape
        device = base.weight.device
        self.a = nn.Parameter(torch.randn(rank, d_in, device=device) / d_in**0.5)
        self.b = nn.Parameter(torch.zeros(d_out, rank, device=device))

    def forward(self, x):
        return self.base(x) + self.scale * (x @ self.a.T @ self.b.T)
""",
        "wrong_parameter_shape",
    ),
    (
        "LoRALinear",
        """
class LoRALinear(nn.Module):
    def __init__(self, base, rank, alpha):
        super().__init__()
        self.base, self.scale = base, alpha / rank
        d_out, d_in = base.weight.shape
        device = base.weight.device
        self.a = nn.Linear(d_in, rank, bias=False)
        self.b = nn.Linear(rank, d_out, bias=False)
        nn.init.zeros_(self.b.weight)

    def forward(self, x):
        return self.base(x) + self.scale * self.b(self.a(x))
""",
        "not_a_parameter",
    ),
    (
        "LoRALinear",
        """
class LoRALinear(nn.Module):
    def __init__(self, base, rank, alpha):
        super().__init__()
        self.base, self.scale = base, alpha / rank
        d_out, d_in = base.weight.shape
        device = base.weight.device
        self.a = nn.Parameter(torch.randn(rank, d_in, device=device) / d_in**0.5)
        self.b = nn.Parameter(torch.zeros(d_out, rank, device=device))

    def forward(self, x):
        return self.base(x) + self.scale * F.linear(x, self.b @ self.a)
""",
        "right",
    ),
    (
        "LoRALinear",
        """
class LoRALinear(nn.Module):
    def __init__(self, base, rank, alpha):
        super().__init__()
        self.base, self.scale = base, alpha / rank
        d_out, d_in = base.weight.shape
        device = base.weight.device
        self.a = nn.Parameter(torch.randn(rank, d_in, device=device) / d_in**0.5)
        self.b = nn.Parameter(torch.zeros(d_out, rank, device=device))

    def forward(self, x):
        return self.base(x) + self.scale * (x @ self.a.T @ self.b.T)
""",
        "right",
    ),
    (
        "add_lora",
        """
def add_lora(model, paths, wrap):
    for path in paths:
        model.set_submodule(path, wrap(model.get_submodule(path)))
    model.requires_grad_(False)
""",
        "adapters_frozen",
    ),
    (
        "add_lora",
        """
def add_lora(model, paths, wrap):
    model.requires_grad = False
    for path in paths:
        model.set_submodule(path, wrap(model.get_submodule(path)))
""",
        "nothing_frozen",
    ),
    (
        "add_lora",
        """
def add_lora(model, paths, wrap):
    model.requires_grad_(False)
    for path in paths:
        setattr(model, path, wrap(model.get_submodule(path)))
""",
        "dotted_attribute",
    ),
    (
        "add_lora",
        """
def add_lora(model, paths, wrap):
    for path in paths:
        model.set_submodule(path, wrap(model.get_submodule(path).requires_grad_(False)))
""",
        "only_targets_frozen",
    ),
    (
        "add_lora",
        """
def add_lora(model, paths, wrap):
    model.requires_grad_(False)
    for path in paths:
        model.set_submodule(path, wrap(model.get_submodule(path)))
    return model
""",
        "right",
    ),
    (
        "add_lora",
        """
def add_lora(model, paths, wrap):
    model.requires_grad_(False)
    for path in paths:
        model.set_submodule(path, wrap(model.get_submodule(path)))
""",
        "right",
    ),
    (
        "merge_lora",
        """
def merge_lora(layer):
    merged = layer.base
    with torch.no_grad():
        merged.weight += layer.scale * layer.b @ layer.a
    return merged
""",
        "base_changed",
    ),
    (
        "merge_lora",
        """
def merge_lora(layer):
    merged = copy.deepcopy(layer.base)
    with torch.no_grad():
        merged.weight += layer.b @ layer.a
    return merged
""",
        "not_scaled",
    ),
    (
        "merge_lora",
        """
def merge_lora(layer):
    merged = copy.deepcopy(layer.base)
    with torch.no_grad():
        merged.weight += layer.scale * layer.a @ layer.b
    return merged
""",
        "wrong",
    ),
    (
        "merge_lora",
        """
def merge_lora(layer):
    merged = nn.Linear(layer.base.in_features, layer.base.out_features)
    merged.weight.data = layer.base.weight + layer.scale * layer.b @ layer.a
    return merged
""",
        "random_bias",
    ),
    (
        "merge_lora",
        """
def merge_lora(layer):
    merged = nn.Linear(layer.base.in_features, layer.base.out_features)
    merged.weight = nn.Parameter(layer.base.weight + layer.scale * layer.b @ layer.a)
    merged.bias = layer.base.bias
    return merged
""",
        "right",
    ),
    (
        "merge_lora",
        """
def merge_lora(layer):
    merged = copy.deepcopy(layer.base)
    with torch.no_grad():
        merged.weight += layer.scale * layer.b @ layer.a
    return merged
""",
        "right",
    ),
    (
        "dpo_loss",
        """
def dpo_loss(tuned, reference, graded, beta):
    rewards = beta * ((tuned - reference) * graded).sum(-1)
    return -torch.sigmoid(rewards[:, 0] - rewards[:, 1]).log().mean()
""",
        "sigmoid_underflows",
    ),
    (
        "dpo_loss",
        """
def dpo_loss(tuned, reference, graded, beta):
    rewards = beta * ((tuned - reference) * graded).sum(-1) / graded.sum(-1)
    return -F.logsigmoid(rewards[:, 0] - rewards[:, 1]).mean()
""",
        "tokens_averaged",
    ),
    (
        "dpo_loss",
        """
def dpo_loss(tuned, reference, graded, beta):
    rewards = beta * ((tuned / reference) * graded).sum(-1)
    return -F.logsigmoid(rewards[:, 0] - rewards[:, 1]).mean()
""",
        "ratio_of_token_logs",
    ),
    (
        "dpo_loss",
        """
def dpo_loss(tuned, reference, graded, beta):
    rewards = beta * ((tuned - reference) * graded).sum(-1)
    return -F.logsigmoid(rewards[0] - rewards[1]).mean()
""",
        "wrong",
    ),
    (
        "dpo_loss",
        """
def dpo_loss(tuned, reference, graded, beta):
    rewards = beta * ((tuned - reference) * graded).sum(-1)
    return -F.log_softmax(rewards, dim=1)[:, 0].mean()
""",
        "right",
    ),
    (
        "dpo_loss",
        """
def dpo_loss(tuned, reference, graded, beta):
    rewards = beta * ((tuned - reference) * graded).sum(-1)
    return -F.logsigmoid(rewards[:, 0] - rewards[:, 1]).mean()
""",
        "right",
    ),
]
