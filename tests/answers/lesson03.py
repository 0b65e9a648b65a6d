from tests.answers.norms import SAME_IN_FLOAT32

_INIT = """
class LayerNorm(nn.Module):
    def __init__(self, features, eps=1e-5):
        super().__init__()
        self.bias = nn.Parameter(torch.zeros(features))
        self.weight = nn.Parameter(torch.empty(features))
        nn.init.ones_(self.weight)
        self.epsilon = eps
"""

RIGHT = {
    "LayerNorm": [
        _INIT
        + """
    def forward(self, x):
        mean, var = x.mean(-1, keepdim=True), x.var(-1, keepdim=True, unbiased=False)
        return self.weight * (x - mean) / torch.sqrt(var + self.epsilon) + self.bias
""",
        _INIT
        + """
    def forward(self, x):
        std, mean = torch.std_mean(x, dim=-1, correction=0)
        z = (x - mean[..., None]) * (std[..., None] ** 2 + self.epsilon) ** -0.5
        return torch.addcmul(self.bias, z, self.weight)
""",
        _INIT
        + """
    def forward(self, x):
        rows = x.reshape(-1, x.shape[-1])
        mean = rows.sum(1, keepdim=True) / rows.shape[1]
        var = rows.pow(2).mean(1, keepdim=True) - mean**2
        return ((rows - mean) / (var + self.epsilon).sqrt() * self.weight + self.bias).view_as(x)
""",
    ],
    "pre_ln": [
        """
def pre_ln(x, sublayer, norm):
    residual = x
    x = norm(x)
    x = sublayer(x)
    return x + residual
""",
        """
def pre_ln(x, f, ln):
    print(f(ln(x)).shape)
    return torch.add(f(ln(x)), x)
""",
        """
def pre_ln(x, sublayer, norm):
    out = x.clone()
    out += sublayer(norm(x))
    return out
""",
        """
def pre_ln(x, sublayer, norm):
    out = sublayer(norm(x))
    out += x
    return out
""",
    ],
    "post_ln": [
        """
def post_ln(x, sublayer, norm):
    update = sublayer(x)
    x = update + x
    return norm(x)
""",
        """
def post_ln(x, f, ln):
    return ln(torch.stack([x, f(x)]).sum(0))
""",
        """
def post_ln(x, sublayer, norm):
    out = sublayer(x)
    out += x
    return norm(out)
""",
    ],
}

EQUIVALENT = {
    "LayerNorm": SAME_IN_FLOAT32 | {"return y.type_as(self.bias)": "they share a dtype"},
}
