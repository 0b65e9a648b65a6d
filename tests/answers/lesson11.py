from tests.answers.norms import SAME_IN_FLOAT32

RIGHT = {
    "RMSNorm": [
        """
class RMSNorm(nn.Module):
    def __init__(self, d_model, eps=1e-5):
        super().__init__()
        self.weight = nn.Parameter(torch.full((d_model,), 1.0))
        self.epsilon = eps

    def forward(self, x):
        return self.weight * x / torch.sqrt(x.pow(2).mean(-1, True) + self.epsilon)
""",
        """
class RMSNorm(nn.Module):
    def __init__(self, d, eps=1e-5):
        super().__init__()
        self.d, self.eps, self.weight = d, eps, nn.Parameter(torch.ones(d))

    def forward(self, x):
        power = torch.einsum("...d,...d->...", x, x) / self.d
        return x * (power + self.eps).unsqueeze(-1) ** -0.5 * self.weight
""",
        """
class RMSNorm(nn.Module):
    def __init__(self, d_model, eps=1e-5):
        super().__init__()
        self.register_parameter("weight", nn.Parameter(torch.ones(d_model)))
        self.register_buffer("eps", torch.tensor(eps))

    def forward(self, x):
        length = x.double().norm(dim=-1, keepdim=True)
        return (x / (length**2 / x.size(-1) + self.eps).sqrt()).float() * self.weight
""",
    ],
    "SwiGLU": [
        """
class SwiGLU(nn.Module):
    def __init__(self, d_model, d_ff):
        super().__init__()
        self.down = nn.Linear(d_ff, d_model, False)
        self.up = nn.Linear(d_model, d_ff, False)
        self.gate = nn.Linear(d_model, d_ff, False)

    def forward(self, x):
        g = self.gate(x)
        return self.down(self.up(x) * g * g.sigmoid())
""",
        """
class SwiGLU(nn.Module):
    def __init__(self, d, hidden):
        super().__init__()
        self.gate, self.up = (nn.Linear(d, hidden, bias=False) for _ in range(2))
        self.down = nn.Linear(hidden, d, bias=False)
        self.act = nn.SiLU()

    def forward(self, x):
        return self.down(self.act(self.gate(x)).mul(self.up(x)))
""",
        """
class SwiGLU(nn.Module):
    def __init__(self, d_model, d_ff):
        super().__init__()
        self.gate = nn.Linear(d_model, d_ff, bias=False)
        self.up = nn.Linear(d_model, d_ff, bias=False)
        self.down = nn.Linear(d_ff, d_model, bias=False)

    def forward(self, x):
        a, b = x @ self.gate.weight.T, x @ self.up.weight.T
        return F.linear(a / (1 + (-a).exp()) * b, self.down.weight)
""",
    ],
    "rotate": [
        """
def rotate(x, positions, base=10000.0):
    half = x.size(-1) // 2
    speeds = base ** (-torch.arange(half, device=x.device) / half)
    theta = torch.einsum("bs,f->bsf", positions.float(), speeds).unsqueeze(1)
    z = torch.complex(x[..., :half], x[..., half:]) * torch.polar(torch.ones_like(theta), theta)
    return torch.cat((z.real, z.imag), -1)
""",
        """
import math

def rotate(x, positions, base=10000):
    d = x.shape[3]
    out = torch.empty_like(x)
    for i in range(d // 2):
        angle = positions.unsqueeze(1).double() * math.exp(-2 * i / d * math.log(base))
        a, b = x[..., i], x[..., i + d // 2]
        out[..., i] = a * angle.cos() - b * angle.sin()
        out[..., i + d // 2] = b * angle.cos() + a * angle.sin()
    return out
""",
        """
def rotate(x, at, base=1e4):
    d = x.shape[-1]
    index = torch.arange(d, device=x.device)
    angle = at.view(len(at), 1, -1, 1) / torch.pow(base, index % (d // 2) * 2 / d)
    partner = x.roll(d // 2, -1) * torch.where(index < d // 2, -1, 1)
    return x * torch.cos(angle) + partner * torch.sin(angle)
""",
    ],
    "GroupedQueryAttention": [
        """
class GroupedQueryAttention(nn.Module):
    def __init__(self, d_model, n_heads, n_kv_heads, attend):
        super().__init__()
        self.h, self.kv, self.f = n_heads, n_kv_heads, attend
        narrow = d_model * n_kv_heads // n_heads
        self.out_proj = nn.Linear(d_model, d_model, bias=False)
        self.k_proj = nn.Linear(d_model, narrow, bias=False)
        self.v_proj = nn.Linear(d_model, narrow, bias=False)
        self.q_proj = nn.Linear(d_model, d_model, bias=False)

    def forward(self, x, memory=None, mask=None):
        if memory is None:
            memory = x
        owner = [h * self.kv // self.h for h in range(self.h)]
        k = split_heads(self.k_proj(memory), self.kv)[:, owner]
        v = split_heads(self.v_proj(memory), self.kv)[:, owner]
        q = split_heads(self.q_proj(x), self.h)
        return self.out_proj(merge_heads(self.f(q, k, v, mask=mask)))
""",
        """
class GroupedQueryAttention(nn.Module):
    def __init__(self, d_model, n_heads, n_kv_heads, attend):
        super().__init__()
        self.d, self.g, self.attend = d_model // n_heads, n_heads // n_kv_heads, attend
        widths = {"q": d_model, "k": self.d * n_kv_heads, "v": self.d * n_kv_heads, "out": d_model}
        for name, width in widths.items():
            setattr(self, name + "_proj", nn.Linear(d_model, width, bias=False))

    def heads(self, x, copies):
        x = x.unflatten(-1, (-1, 1, self.d)).expand(-1, -1, -1, copies, -1)
        return x.flatten(2, 3).permute(0, 2, 1, 3)

    def forward(self, x, memory=None, mask=None):
        m = memory if memory is not None else x
        k, v = self.heads(self.k_proj(m), self.g), self.heads(self.v_proj(m), self.g)
        y = self.attend(self.heads(self.q_proj(x), 1), k, v, mask)
        return self.out_proj(y.transpose(1, 2).flatten(2))
""",
        """
import torch
from course_lib import MultiHeadAttention

class GroupedQueryAttention(MultiHeadAttention):
    def __init__(self, d_model, n_heads, n_kv_heads, attend):
        super().__init__(d_model, n_heads)
        self.n_kv_heads, self.attend = n_kv_heads, attend
        self.q_proj.bias = self.out_proj.bias = None
        self.k_proj = nn.Linear(d_model, d_model // n_heads * n_kv_heads, bias=False)
        self.v_proj = nn.Linear(d_model, d_model // n_heads * n_kv_heads, bias=False)

    def forward(self, x, memory=None, mask=None):
        source = x if memory is None else memory
        shared = []
        for projection in (self.k_proj, self.v_proj):
            heads = projection(source).chunk(self.n_kv_heads, -1)
            copies = [head for head in heads for _ in range(self.n_heads // self.n_kv_heads)]
            shared.append(torch.stack(copies, 1))
        q = split_heads(self.q_proj(x), self.n_heads)
        return self.out_proj(merge_heads(self.attend(q, *shared, mask)))
""",
    ],
    "tiled_attention": [
        """
def tiled_attention(q, k, v, mask=None, tile=128):
    q = q * q.size(-1) ** -0.5
    m = torch.full(q.shape[:-1], -math.inf, device=q.device)
    t = torch.zeros_like(m)
    w = q.new_zeros(*q.shape[:-1], v.size(-1))
    for i, (keys, values) in enumerate(zip(k.split(tile, -2), v.split(tile, -2))):
        s = torch.einsum("...qd,...kd->...qk", q, keys)
        if mask is not None:
            s = torch.where(mask.split(tile, -1)[i], s, -1e9)
        top = torch.max(m, s.max(-1).values).detach()
        p, c = torch.exp(s - top[..., None]), torch.exp(m - top)
        m, t, w = top, c * t + p.sum(-1), c[..., None] * w + p @ values
    return w / t.unsqueeze(-1)
""",
        """
def tiled_attention(q, k, v, mask=None, tile=128):
    out, log_total = 0, torch.full_like(q[..., :1], -1e30)
    for i in range(math.ceil(k.shape[-2] / tile)):
        a, b = i * tile, (i + 1) * tile
        s = torch.matmul(q, k.mT[..., a:b]) / k.shape[-1] ** 0.5
        if mask is not None:
            s = s + torch.where(mask[..., a:b], 0.0, -1e30)
        new = torch.logaddexp(log_total, s.logsumexp(-1, keepdim=True))
        out = out * (log_total - new).exp() + (s - new).exp() @ v[..., a:b, :]
        log_total = new
    return out
""",
        """
def scored(q, k, mask, tile):
    for start in range(0, k.size(-2), tile):
        part = slice(start, start + tile)
        s = (q.unsqueeze(-2) * k[..., None, part, :]).sum(-1) / math.sqrt(q.size(-1))
        yield part, s if mask is None else s.masked_fill(mask[..., part] == 0, float("-inf"))

def tiled_attention(q, k, v, mask=None, tile=64):
    top = torch.stack([s.amax(-1, True) for _, s in scored(q, k, mask, tile)]).amax(0)
    total = sum((s - top).exp().sum(-1, True) for _, s in scored(q, k, mask, tile))
    return sum((s - top).exp() / total @ v[..., part, :] for part, s in scored(q, k, mask, tile))
""",
    ],
}

_EVENS = "evens = torch.arange(0, d_head, 2, {})"
_LARGEST = "largest = torch.full_like(q[..., :1], torch.finfo({}).min)"

EQUIVALENT = {
    "RMSNorm": SAME_IN_FLOAT32,
    "rotate": {
        "evens = torch.arange(0, d_head, 2)": "the same on a CPU; the check gives advice about it",
        _EVENS.format("device=positions.device"): "the inputs share a device",
        "cos, sin = (angles.cos(), angles.sin().type_as(x))": "the exercise is in float32",
        "cos, sin = (angles.cos().type_as(x), angles.sin())": "the exercise is in float32",
    },
    "tiled_attention": {
        "total = torch.zeros_like(largest)": "the exercise is in float32",
        "return weighted / total": "the exercise is in float32",
        "return (weighted / total).type_as(q)": "the inputs share a dtype",
        "return (weighted / total).type_as(k)": "the inputs share a dtype",
        "weighted = total": "both are zeros, and neither is changed in place",
        "def tiled_attention(q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None=None,"
        " tile: int=256) -> Tensor:": "the size of a tile changes no output",
        _LARGEST.format(""): "the inputs have the default dtype",
        _LARGEST.format("k.dtype"): "the inputs share a dtype",
        _LARGEST.format("v.dtype"): "the inputs share a dtype",
        "new_largest = torch.maximum(tile_largest, largest)": "it commutes",
        "for start in range(0, v.shape[-2], tile):": "there are as many values as keys",
        "products = q @ k[..., keys, :].transpose(-1, -2)": "the same swap",
        "scores = products / math.sqrt(k.shape[-1])": "the widths are equal",
    },
}
