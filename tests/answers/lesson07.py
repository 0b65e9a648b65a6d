from tests.answers import WIDENED_LOGITS

RIGHT = {
    "TokenEmbedding": [
        """
class TokenEmbedding(nn.Module):
    def __init__(self, vocab_size, d_model, max_length=512):
        super().__init__()
        table = sinusoidal_positions(max_length, d_model).unsqueeze(0)
        self.register_buffer("positions", table, persistent=False)
        self.tokens, self.d_model = nn.Embedding(vocab_size, d_model), d_model

    def forward(self, ids):
        x = self.tokens(ids) * self.d_model**0.5
        x += self.positions[:, : x.size(1)]
        return x
""",
        """
class TokenEmbedding(nn.Module):
    def __init__(self, vocab_size, d_model, max_length=512):
        super().__init__()
        self.tokens = nn.Embedding(num_embeddings=vocab_size, embedding_dim=d_model)
        nn.init.normal_(self.tokens.weight, std=d_model**-0.5)
        self.positions = nn.Buffer(sinusoidal_positions(max_length, d_model))

    def forward(self, ids):
        where = torch.arange(ids.size(-1), device=ids.device)
        return self.positions[where] + math.sqrt(self.tokens.embedding_dim) * self.tokens(ids)
""",
        """
class TokenEmbedding(nn.Module):
    def __init__(self, vocab_size, d_model, max_length=512):
        super().__init__()
        self.tokens = nn.Embedding(vocab_size, d_model)
        self.register_buffer("scale", torch.tensor(float(d_model)).sqrt())
        self.register_buffer("positions", sinusoidal_positions(max_length, d_model))

    def forward(self, ids):
        table = self.tokens.weight * self.scale
        return torch.stack([table[row] + self.positions[: len(row)] for row in ids])
""",
    ],
    "Transformer": [
        """
class Transformer(nn.Module):
    def __init__(self, source_vocab, target_vocab, n_layers, d_model, n_heads, d_ff,
                 dropout=0.0, norm_first=True, pad_id=0):
        super().__init__()
        self.output = nn.Linear(d_model, target_vocab)
        options = dict(n_layers=n_layers, d_model=d_model, n_heads=n_heads, d_ff=d_ff,
                       dropout=dropout, norm_first=norm_first)
        self.decoder, self.encoder = Decoder(**options), Encoder(**options)
        self.target_embedding = TokenEmbedding(target_vocab, d_model)
        self.source_embedding = TokenEmbedding(source_vocab, d_model)
        self.pad = pad_id

    def encode(self, source):
        return self.encoder(self.source_embedding(source), mask=padding_mask(source, self.pad))

    def decode(self, target, memory, source):
        return self.output(self.decoder(
            self.target_embedding(target), memory=memory,
            memory_mask=padding_mask(source, self.pad), self_mask=decoder_mask(target, self.pad),
        ))

    def forward(self, source, target):
        memory = self.encode(source)
        return self.decode(target, memory, source)
""",
        # Padding comes last, so the causal mask alone keeps it from every real query.
        """
class Transformer(nn.Module):
    def __init__(self, source_vocab, target_vocab, n_layers, d_model, n_heads, d_ff,
                 dropout=0.0, norm_first=True, pad_id=0):
        super().__init__()
        self.source_embedding = TokenEmbedding(source_vocab, d_model)
        self.target_embedding = TokenEmbedding(target_vocab, d_model)
        self.encoder = Encoder(n_layers, d_model, n_heads, d_ff, dropout, norm_first)
        self.decoder = Decoder(n_layers, d_model, n_heads, d_ff, dropout, norm_first)
        self.output = nn.Linear(d_model, target_vocab)
        self.real = lambda ids: (ids != pad_id)[:, None, None]

    def encode(self, source):
        return self.encoder(self.source_embedding(source), self.real(source))

    def decode(self, target, memory, source):
        n = target.shape[1]
        past = torch.ones(n, n, device=target.device).tril() > 0
        x = self.decoder(self.target_embedding(target), memory, past, self.real(source))
        return F.linear(x, self.output.weight, self.output.bias)

    def forward(self, source, target):
        return self.decode(target, self.encode(source), source)
""",
        # The 2017 paper also drops from the embeddings.
        """
class Transformer(nn.Module):
    def __init__(self, source_vocab, target_vocab, n_layers, d_model, n_heads, d_ff,
                 dropout=0.0, norm_first=True, pad_id=0):
        super().__init__()
        self.source_embedding = TokenEmbedding(source_vocab, d_model, max_length=64)
        self.target_embedding = TokenEmbedding(target_vocab, d_model, max_length=64)
        self.encoder = Encoder(n_layers, d_model, n_heads, d_ff, dropout, norm_first)
        self.decoder = Decoder(n_layers, d_model, n_heads, d_ff, dropout, norm_first)
        self.output = nn.Linear(d_model, target_vocab)
        self.drop, self.pad_id = nn.Dropout(dropout), pad_id

    def encode(self, src):
        return self.encoder(self.drop(self.source_embedding(src)), padding_mask(src, self.pad_id))

    def decode(self, tgt, memory, src):
        masks = decoder_mask(tgt, self.pad_id), padding_mask(src, self.pad_id)
        return self.output(self.decoder(self.drop(self.target_embedding(tgt)), memory, *masks))

    def forward(self, src, tgt):
        return self.decode(tgt, self.encode(src), src)
""",
    ],
    "shift_right": [
        """
def shift_right(target, start_id):
    return F.pad(target, (1, 0), value=start_id)[:, :-1]
""",
        """
def shift_right(target, start_id):
    shifted = target.roll(1, dims=1)
    shifted[:, 0] = start_id
    return shifted
""",
        """
def shift_right(ids, start):
    return torch.tensor([[start] + row[:-1] for row in ids.tolist()], device=ids.device)
""",
    ],
    "sequence_loss": [
        """
def sequence_loss(logits, target, pad_id):
    keep = target != pad_id
    log_p = F.log_softmax(logits[keep], dim=1)
    return -log_p[torch.arange(len(log_p)), target[keep]].mean()
""",
        """
def sequence_loss(logits, target, pad_id):
    right = (logits * F.one_hot(target, logits.size(-1))).sum(-1)
    losses = (torch.logsumexp(logits, dim=2) - right).masked_fill(target == pad_id, 0.0)
    return losses.sum() / (target != pad_id).sum().clamp(min=1).item()
""",
        """
def sequence_loss(z, y, pad):
    terms = []
    for row, token in zip(z.flatten(0, 1).double(), y.flatten().tolist()):
        if token != pad:
            row = row - row.max()
            terms.append(row.exp().sum().log() - row[token])
    return sum(terms) / len(terms)
""",
    ],
    "train_step": [
        """
def train_step(model, optimizer, source, target, start_id, pad_id, loss_fn):
    model.train()
    loss = loss_fn(model(source, shift_right(target, start_id)), target, pad_id)
    loss.backward()
    optimizer.step()
    optimizer.zero_grad(set_to_none=True)
    return float(loss.detach())
""",
        """
def train_step(model, optimizer, source, target, start_id, pad_id, loss_fn):
    decoder_input = F.pad(target[:, :-1], (1, 0), value=start_id)
    logits = model(source=source, target=decoder_input)
    loss = loss_fn(logits=logits, target=target, pad_id=pad_id)
    model.zero_grad()
    loss.backward()
    optimizer.step()
    return loss.detach().cpu().item()
""",
        """
def train_step(net, opt, x, y, start, pad, criterion):
    for parameter in net.parameters():
        parameter.grad = None
    loss = criterion(net.decode(shift_right(y, start), net.encode(x), x), y, pad)
    value = loss.item()
    print("loss", value)
    torch.autograd.backward(loss)
    opt.step()
    return value
""",
    ],
    "greedy_decode": [
        """
@torch.no_grad()
def greedy_decode(model, source, start_id, end_id, pad_id, max_length):
    model.eval()
    device = next(model.parameters()).device
    ys = torch.full((source.size(0), 1), start_id, dtype=torch.long, device=device)
    done = torch.zeros(source.size(0), dtype=torch.bool, device=device)
    while ys.size(1) <= max_length and not done.all():
        new = model(source, ys)[:, -1, :].softmax(-1).max(dim=-1).indices
        new[done] = pad_id
        done |= new == end_id
        ys = torch.cat((ys, new[:, None]), 1)
    return ys[:, 1:]
""",
        """
def greedy_decode(model, source, start_id, end_id, pad_id, max_length):
    rows = []
    for one in source.split(1):
        memory, row = model.encode(one), [start_id]
        while len(row) <= max_length and row[-1] != end_id:
            row.append(int(model.decode(torch.tensor([row]), memory, one)[0, -1].argmax()))
        rows.append(torch.tensor(row[1:]))
    return nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=pad_id)
""",
        """
def greedy_decode(model, source, start_id, end_id, pad_id, max_length):
    with torch.inference_mode():
        memory = model.encode(source=source)
        out = source.new_full((len(source), max_length + 1), pad_id)
        out[:, 0] = start_id
        for i in range(1, max_length + 1):
            live = ~(out == end_id).any(1)
            logits = model.decode(target=out[live, :i], memory=memory[live], source=source[live])
            out[live, i] = logits.argmax(2)[:, i - 1]
            if (out == end_id).any(1).all():
                break
    return out[:, 1 : i + 1]
""",
    ],
}

_SYMMETRIC = "`!=` is symmetric"
EQUIVALENT = {
    "Transformer": {
        "mask = padding_mask(self.pad_id, source)": _SYMMETRIC,
        "memory_mask = padding_mask(self.pad_id, source)": _SYMMETRIC,
    },
    "sequence_loss": WIDENED_LOGITS,
    "train_step": {"model.zero_grad()": "it clears the same gradients"},
    "greedy_decode": {
        "ended = torch.zeros_like(source[:, -1], dtype=torch.bool)": "only the shape is used",
        "token = logits.argmax(dim=1).masked_fill(ended, pad_id)": "axis 1 is the last of two",
    },
}
