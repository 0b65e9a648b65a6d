_INIT = """
class MultiHeadAttention(nn.Module):
    def __init__(self, d_model, n_heads):
        super().__init__()
        assert d_model % n_heads == 0
        self.h, self.d = n_heads, d_model // n_heads
        for name in ("out_proj", "v_proj", "k_proj", "q_proj"):
            setattr(self, name, nn.Linear(d_model, d_model))
"""

RIGHT = {
    "split_heads": [
        """
def split_heads(x, n_heads):
    return x.view(x.size(0), x.size(1), n_heads, -1).permute(0, 2, 1, 3).contiguous()
""",
        """
def split_heads(x, h):
    return x.unflatten(-1, (h, -1)).movedim(-2, -3)
""",
        """
def split_heads(x, n_heads):
    return torch.stack(x.chunk(n_heads, dim=-1), dim=1)
""",
        """
def split_heads(x, n_heads):
    b, n, d = x.shape
    width = int(d / n_heads)
    out = torch.zeros(b, n_heads, n, width, device=x.device)
    for h in range(n_heads):
        out[:, h] = x[:, :, h * width : (h + 1) * width]
    return out
""",
    ],
    "merge_heads": [
        """
def merge_heads(x):
    return x.permute(0, 2, 1, 3).contiguous().view(x.size(0), x.size(2), -1)
""",
        """
def merge_heads(heads):
    return torch.cat(heads.unbind(1), dim=-1)
""",
        """
def merge_heads(x):
    print(x.shape)
    return torch.einsum("bhtd->bthd", x).flatten(-2)
""",
    ],
    "MultiHeadAttention": [
        _INIT
        + """
    def forward(self, x, memory=None, mask=None):
        if memory is None:
            memory = x
        q, k, v = self.q_proj(x), self.k_proj(memory), self.v_proj(memory)
        results = []
        for head in range(self.h):
            own = slice(head * self.d, (head + 1) * self.d)
            allowed = None
            if mask is not None:
                allowed = mask.expand(len(x), self.h, q.shape[1], k.shape[1])[:, head]
            results.append(attention(q[..., own], k[..., own], v[..., own], allowed)[0])
        return self.out_proj(torch.cat(results, dim=-1))
""",
        _INIT
        + """
    def _heads(self, t):
        return t.view(len(t), -1, self.h, self.d).transpose(1, 2)

    def forward(self, x, memory=None, mask=None):
        kv = memory if memory is not None else x
        q, k, v = map(self._heads, (self.q_proj(x), self.k_proj(kv), self.v_proj(kv)))
        y = F.scaled_dot_product_attention(q, k, v, attn_mask=mask)
        return self.out_proj(y.transpose(1, 2).contiguous().view_as(x))
""",
        _INIT
        + """
    def forward(self, x, memory=None, mask=None):
        m = x if memory is None else memory
        q = self.q_proj(x).unflatten(-1, (self.h, self.d)) * self.d**-0.5
        k = self.k_proj(m).unflatten(-1, (self.h, self.d))
        v = F.linear(m, self.v_proj.weight, self.v_proj.bias).unflatten(-1, (self.h, self.d))
        scores = torch.einsum("bqhd,bkhd->bhqk", q, k)
        if mask is not None:
            scores.masked_fill_(mask == 0, -1e4)
        self.weights = scores.softmax(-1)
        return self.out_proj(torch.einsum("bhqk,bkhd->bqhd", self.weights, v).flatten(2))
""",
    ],
}

_EITHER_ORDER = "Swapping axes 2 and 1 is swapping axes 1 and 2."
EQUIVALENT = {
    "split_heads": {"return x.reshape(batch, seq, n_heads, d_head).transpose(2, 1)": _EITHER_ORDER},
    "merge_heads": {
        "return x.transpose(2, 1).reshape(batch, seq, n_heads * d_head)": _EITHER_ORDER
    },
}
