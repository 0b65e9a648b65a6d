RIGHT = {
    "causal_mask": [
        """
def causal_mask(length, device=None):
    positions = torch.arange(length, device=device)
    return positions[None, :] <= positions[:, None]
""",
        """
def causal_mask(length, device=None):
    return (torch.triu(torch.ones(length, length), diagonal=1) == 0).to(device)
""",
        """
def causal_mask(n, device=None):
    rows = [[key <= query for key in range(n)] for query in range(n)]
    return torch.tensor(rows, device=torch.device(device or "cpu"))
""",
        """
def causal_mask(length, device=None):
    with torch.device(device or "cpu"):
        return torch.tril(torch.ones((length, length))).bool()
""",
    ],
    "decoder_mask": [
        """
def decoder_mask(tokens, pad_id):
    past = causal_mask(tokens.size(-1), device=tokens.device)
    return torch.logical_and(padding_mask(tokens, pad_id), past[None, None])
""",
        """
def decoder_mask(tokens, pad_id):
    batch, seq = tokens.shape
    return (tokens != pad_id).view(batch, 1, 1, seq).expand(batch, 1, seq, seq).tril()
""",
        """
def decoder_mask(ids, pad):
    return torch.stack([causal_mask(len(row), ids.device) * (row != pad) for row in ids])[:, None]
""",
    ],
    "DecoderBlock": [
        """
class DecoderBlock(nn.Module):
    def __init__(self, d_model, n_heads, d_ff, dropout=0.0, norm_first=True):
        super().__init__()
        self.norm1, self.norm2, self.norm3 = (nn.LayerNorm(d_model) for _ in range(3))
        self.cross_attn = MultiHeadAttention(d_model, n_heads)
        self.self_attn = MultiHeadAttention(d_model, n_heads)
        self.ffn = FeedForward(d_model, d_ff)
        self.drop, self.pre = nn.Dropout(dropout), norm_first

    def forward(self, x, memory, self_mask=None, memory_mask=None):
        if not self.pre:
            x = self.norm1(x + self.drop(self.self_attn(x, x, self_mask)))
            x = self.norm2(x + self.drop(self.cross_attn(x, memory, memory_mask)))
            return self.norm3(x + self.drop(self.ffn(x)))
        x = x + self.drop(self.self_attn(self.norm1(x), None, self_mask))
        x = x + self.drop(self.cross_attn(self.norm2(x), memory=memory, mask=memory_mask))
        return x + self.drop(self.ffn(self.norm3(x)))
""",
        """
class DecoderBlock(nn.Module):
    def __init__(self, d_model, n_heads, d_ff, dropout=0.0, norm_first=True):
        super().__init__()
        self.self_attn = MultiHeadAttention(d_model, n_heads)
        self.cross_attn = MultiHeadAttention(d_model, n_heads)
        self.ffn = FeedForward(d_model, d_ff)
        for i in "123":
            setattr(self, "norm" + i, LayerNorm(d_model))
        self.rate, self.wrap = dropout, pre_ln if norm_first else post_ln

    def step(self, x, norm, f, **extra):
        return self.wrap(x, lambda h: F.dropout(f(h, **extra), self.rate, self.training), norm)

    def forward(self, x, memory, self_mask=None, memory_mask=None):
        x = self.step(x, self.norm1, self.self_attn, mask=self_mask)
        x = self.step(x, self.norm2, self.cross_attn, memory=memory, mask=memory_mask)
        return self.step(x, self.norm3, self.ffn)
""",
        """
from course_lib import EncoderBlock

class DecoderBlock(EncoderBlock):
    def __init__(self, d_model, n_heads, d_ff, dropout=0.0, norm_first=True):
        super().__init__(d_model, n_heads, d_ff, dropout, norm_first)
        self.cross_attn = MultiHeadAttention(d_model, n_heads)
        self.norm3 = LayerNorm(d_model)

    def forward(self, x, memory, self_mask=None, memory_mask=None):
        sublayers = [
            (self.norm1, lambda h: self.self_attn(h, mask=self_mask)),
            (self.norm2, lambda h: self.cross_attn(h, memory, memory_mask)),
            (self.norm3, self.ffn),
        ]
        x = x.clone()
        for norm, f in sublayers:
            if self.norm_first:
                x += self.dropout(f(norm(x)))
            else:
                x = norm(x + self.dropout(f(x)))
        return x
""",
    ],
    "Decoder": [
        """
class Decoder(nn.Module):
    def __init__(self, n_layers, d_model, n_heads, d_ff, dropout=0.0, norm_first=True):
        super().__init__()
        self.final_norm = nn.LayerNorm(d_model) if norm_first else None
        options = dict(dropout=dropout, norm_first=norm_first)
        self.layers = nn.ModuleList(
            [DecoderBlock(d_model, n_heads, d_ff, **options) for _ in range(n_layers)]
        )

    def forward(self, x, memory, self_mask=None, memory_mask=None):
        for block in self.layers:
            x = block(x, memory, memory_mask=memory_mask, self_mask=self_mask)
        return self.final_norm(x) if self.final_norm else x
""",
        """
class Decoder(nn.Module):
    def __init__(self, n_layers, d_model, n_heads, d_ff, dropout=0.0, norm_first=True):
        super().__init__()
        self.layers = nn.ModuleList()
        while len(self.layers) < n_layers:
            self.layers += [DecoderBlock(d_model, n_heads, d_ff, dropout, norm_first)]
        self.final_norm, self.norm_first = LayerNorm(d_model), norm_first

    def forward(self, x, memory, self_mask=None, memory_mask=None):
        out = x
        for block in self.layers:
            out = block(out, memory, self_mask, memory_mask)
        return self.final_norm(out) if self.norm_first else out
""",
        """
class Decoder(nn.Module):
    def __init__(self, n_layers, d_model, n_heads, d_ff, dropout=0.0, norm_first=True):
        super().__init__()
        sizes = d_model, n_heads, d_ff, dropout, norm_first
        self.layers = nn.Sequential(*(DecoderBlock(*sizes) for _ in range(n_layers)))
        self.final_norm = LayerNorm(d_model) if norm_first else lambda x: x

    def forward(self, x, memory, *masks, **named):
        from functools import reduce
        hidden = reduce(lambda h, block: block(h, memory, *masks, **named), self.layers, x)
        return self.final_norm(hidden)
""",
    ],
}

EQUIVALENT = {
    "decoder_mask": {
        "past = causal_mask(tokens.shape[1])": "the same on a CPU, "
        "and the check advises on the device",
        "real = padding_mask(pad_id, tokens)": "`!=` is symmetric",
    },
}
