RIGHT = {
    "softmax": [
        """
def softmax(x):
    e = torch.exp(x - x.max(dim=-1, keepdim=True).values)
    return e / e.sum(-1, keepdim=True)
""",
        """
def softmax(scores):
    print("debug", scores.shape)
    return (scores - torch.logsumexp(scores, -1)[..., None]).exp()
""",
        """
def softmax(scores):
    rows = []
    for row in scores.double().reshape(-1, scores.size(-1)):
        top = (row - max(row.tolist())).exp()
        rows.append(top / top.sum())
    return torch.stack(rows).view(scores.shape).float()
""",
    ],
    "attention_loops": [
        """
def attention_loops(q, k, v):
    out = torch.zeros(len(q), v.shape[1])
    for i in range(len(q)):
        s = torch.zeros(len(k))
        for j in range(len(k)):
            s[j] = torch.dot(q[i], k[j]) / k.shape[1] ** 0.5
        w = softmax(s)
        for j in range(len(k)):
            out[i] += w[j] * v[j]
    return out
""",
        """
def attention_loops(Q, K, V):
    result = []
    for query in Q.tolist():
        dots = [sum(a * b for a, b in zip(query, key)) for key in K.tolist()]
        e = [math.exp(dot / math.sqrt(len(query))) for dot in dots]
        result.append([sum(w * x for w, x in zip(e, column)) / sum(e) for column in V.T.tolist()])
    return torch.tensor(result)
""",
        """
def attention_loops(q, k, v):
    return torch.stack([torch.softmax(k @ row * row.numel() ** -0.5, 0) @ v for row in q])
""",
    ],
    "attention": [
        """
def attention(q, k, v, mask=None):
    s = torch.einsum("...qd,...kd->...qk", q * q.size(-1) ** -0.5, k)
    if mask is not None:
        s = s.masked_fill(mask == 0, -1e9)
    w = F.softmax(s, dim=-1)
    return torch.einsum("...qk,...kd->...qd", w, v), w
""",
        """
def attention(query, key, value, mask=None):
    import warnings
    warnings.warn("still debugging")
    s = torch.matmul(query, key.mT) * torch.rsqrt(torch.tensor(float(key.shape[-1])))
    w = softmax(s if mask is None else torch.where(mask, s, torch.finfo(s.dtype).min))
    return [torch.matmul(w, value), w]
""",
        """
def flat(x):
    return x.reshape(-1, *x.shape[-2:])

def attention(q, k, v, mask=None):
    s = torch.bmm(flat(q), flat(k).transpose(1, 2)).view(*q.shape[:-1], -1)
    s /= math.sqrt(k.shape[-1])
    if mask is not None:
        s.masked_fill_(mask.logical_not(), -1e4)
    w = s.softmax(-1)
    return torch.bmm(flat(w), flat(v)).view(*q.shape[:-1], -1), w
""",
    ],
    "masked_softmax": [
        """
def masked_softmax(scores, mask):
    return softmax(scores.masked_fill(~mask, -1e9)) * mask
""",
        """
def masked_softmax(scores, mask):
    weights = torch.softmax(scores.masked_fill(~mask, float("-inf")), dim=-1)
    return torch.nan_to_num(weights)
""",
        """
def masked_softmax(s, allowed):
    low = torch.where(allowed, s, torch.full_like(s, -1e30))
    e = (low - low.amax(-1, keepdim=True)).exp() * allowed
    return e / e.sum(-1, keepdim=True).clamp(min=1e-9)
""",
    ],
}

_PAIRS = "pairs = zip({})"

EQUIVALENT = {
    "softmax": {"largest = scores.amax(dim=-1, keepdim=True)": "the shift's gradient cancels"},
    "attention_loops": {
        _PAIRS.format("v, weights, strict=True"): "multiplication commutes",
        _PAIRS.format("weights, v"): "the lengths are equal",
        _PAIRS.format("weights, v, strict=False"): "the lengths are equal",
    },
    "attention": {
        "scores = q @ k.transpose(-1, -2) / math.sqrt(q.shape[-1])": "the same swap",
        "scores = q @ k.transpose(-2, -1) / math.sqrt(k.shape[-1])": "the widths are equal",
    },
}
