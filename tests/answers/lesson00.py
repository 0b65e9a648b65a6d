RIGHT = {
    "counts_to_chances": [
        """
def counts_to_chances(counts, extra):
    return torch.stack([(row + extra) / (row + extra).sum() for row in counts])
""",
        """
def counts_to_chances(counts, extra):
    totals = counts.sum(-1) + extra * counts.shape[1]
    return (counts + extra) / totals[:, None]
""",
        """
def counts_to_chances(counts, extra):
    return F.normalize(counts.double() + extra, p=1, dim=1)
""",
    ],
    "chances_along_words": [
        """
def chances_along_words(table, words):
    return torch.tensor([[table[a, b] for a, b in zip(word, word[1:])] for word in words])
""",
        """
def chances_along_words(table, words):
    return table[words[:, :-1]].gather(2, words[:, 1:, None])[..., 0]
""",
        """
def chances_along_words(table, words):
    return table.flatten()[words * len(table) + words.roll(-1, 1)][:, :-1]
""",
    ],
    "likeness_of_rows": [
        """
def likeness_of_rows(a, b):
    return a @ b.T / (a.norm(dim=1)[:, None] * b.norm(dim=1))
""",
        """
def likeness_of_rows(a, b):
    return torch.einsum("mf,nf->mn", F.normalize(a), F.normalize(b))
""",
        """
def likeness_of_rows(a, b):
    result = torch.zeros(len(a), len(b))
    for i, u in enumerate(a):
        for j, v in enumerate(b):
            result[i, j] = (u * v).sum() / ((u @ u) * (v @ v)) ** 0.5
    return result
""",
    ],
    "LetterPairModel": [
        """
class LetterPairModel(nn.Module):
    def __init__(self, n_letters, width):
        super().__init__()
        self.scores = nn.Linear(in_features=width, out_features=n_letters)
        self.vectors = nn.Embedding(n_letters, width)

    def forward(self, ids):
        return self.vectors.weight[ids] @ self.scores.weight.T + self.scores.bias
""",
        """
class LetterPairModel(nn.Module):
    def __init__(self, n_letters, width):
        nn.Module.__init__(self)
        self.vectors, self.scores = nn.Embedding(n_letters, width), nn.Linear(width, n_letters)

    def forward(self, ids):
        return self.scores(self.vectors.weight)[ids]
""",
        """
class LetterPairModel(nn.Module):
    def __init__(self, n_letters, width):
        super().__init__()
        self.n = n_letters
        self.vectors = nn.Embedding(n_letters, width)
        self.scores = nn.Linear(width, n_letters)

    def forward(self, ids):
        return self.scores(F.one_hot(ids, self.n).float() @ self.vectors.weight)
""",
    ],
    "fit_letter_pairs": [
        """
def fit_letter_pairs(model, first, second, steps, rate):
    losses = []
    while len(losses) < steps:
        loss = F.cross_entropy(model(first), second)
        losses += [float(loss.detach())]
        loss.backward()
        for p in model.parameters():
            p.data -= rate * p.grad
            p.grad.zero_()
    return losses
""",
        """
def fit_letter_pairs(model, first, second, steps, rate):
    losses, parameters = [], list(model.parameters())
    for step in range(steps):
        loss = -model(first).softmax(1)[torch.arange(len(first)), second].log().mean()
        gradients = torch.autograd.grad(loss, parameters)
        with torch.no_grad():
            for p, g in zip(parameters, gradients):
                p -= rate * g
        losses.append(loss.item())
    return losses
""",
        """
def fit_letter_pairs(model, first, second, steps, rate):
    def step():
        model.zero_grad(set_to_none=False)
        loss = nn.CrossEntropyLoss()(model(first), second)
        loss.backward()
        with torch.no_grad():
            for p in model.parameters():
                p.copy_(p - p.grad * rate)
        return loss.item()

    return [step() for _ in range(steps)]
""",
    ],
}

EQUIVALENT = {}
