"""Model-written attempts at lesson 00, made from the learner's notebook alone."""

ATTEMPTS = [
    (
        "shapes_on_paper",
        """
shapes_on_paper = {
    "summed": [4, 3], "kept": [4, 6, 1], "sliced": [4, 5],
    "stretched": [4, 6, 3], "surprise": [6, 1],
}
""",
        "column_stays_a_column",
    ),
    (
        "shapes_on_paper",
        """
shapes_on_paper = {
    "summed": [4, 3], "kept": [4, 6, 1], "sliced": [4, 5, 1],
    "stretched": [4, 6, 3], "surprise": [6, 6],
}
""",
        "wrong",
    ),
    (
        "shapes_on_paper",
        """
shapes_on_paper = {
    "summed": [4, 3], "kept": [4, 6, 1], "sliced": [4, 5],
    "stretched": [4, 1, 3], "surprise": [6, 6],
}
""",
        "one_not_stretched",
    ),
    (
        "shapes_on_paper",
        """
shapes_on_paper = {
    "summed": [4, 3], "kept": [4, 6, 1], "sliced": [4, 5],
    "stretched": [4, 6, 3], "surprise": [6],
}
""",
        "wrong",
    ),
    (
        "shapes_on_paper",
        """
shapes_on_paper = {
    "summed": (4, 3), "kept": [4, 6, 1], "sliced": [4, 5],
    "stretched": [4, 6, 3], "surprise": [6, 6],
}
""",
        "right",
    ),
    (
        "shapes_on_paper",
        """
shapes_on_paper = {
    "summed": [4, 3], "kept": [4, 6, 1], "sliced": [4, 5],
    "stretched": [4, 6, 3], "surprise": [6, 6],
}
""",
        "right",
    ),
    (
        "counts_to_chances",
        """
def counts_to_chances(counts, extra):
    counts = counts + extra
    return counts / counts.sum(dim=1)
""",
        "totals_as_a_row",
    ),
    (
        "counts_to_chances",
        """
def counts_to_chances(counts, extra):
    counts += extra
    return counts / counts.sum(dim=1, keepdim=True)
""",
        "changes_input",
    ),
    (
        "counts_to_chances",
        """
def counts_to_chances(counts, extra):
    counts = counts + extra
    return counts / counts.sum(dim=0, keepdim=True)
""",
        "columns_sum_to_one",
    ),
    (
        "counts_to_chances",
        """
def counts_to_chances(counts, extra):
    return (counts + extra) / counts.sum(dim=1, keepdim=True)
""",
        "old_totals",
    ),
    (
        "counts_to_chances",
        """
def counts_to_chances(counts, extra):
    counts = counts + extra
    return counts / counts.sum(dim=1, keepdim=True)
""",
        "right",
    ),
    (
        "chances_along_words",
        """
def chances_along_words(table, words):
    return table[words[:-1], words[1:]]
""",
        "words_sliced",
    ),
    (
        "chances_along_words",
        """
def chances_along_words(table, words):
    return table[words[:, 1:], words[:, :-1]]
""",
        "pair_reversed",
    ),
    (
        "chances_along_words",
        """
def chances_along_words(table, words):
    return table[words[:, :-1]][words[:, 1:]]
""",
        "wrong",
    ),
    (
        "chances_along_words",
        """
def chances_along_words(table, words):
    return table[words[:, :-1], words[:, 1:]]
""",
        "right",
    ),
    (
        "likeness_of_rows",
        """
def likeness_of_rows(a, b):
    a_length = a.square().sum(dim=1).sqrt()
    b_length = b.square().sum(dim=1).sqrt()
    return a @ b.T / (a_length * b_length)
""",
        "wrong",
    ),
    (
        "likeness_of_rows",
        """
def likeness_of_rows(a, b):
    a_length = a.square().sum(dim=1, keepdim=True)
    b_length = b.square().sum(dim=1)
    return a @ b.T / (a_length * b_length)
""",
        "root_missing",
    ),
    (
        "likeness_of_rows",
        """
def likeness_of_rows(a, b):
    a_length = a.square().sum(dim=1, keepdim=True).sqrt()
    b_length = b.square().sum(dim=1).sqrt()
    return a @ b.T / a_length * b_length
""",
        "wrong",
    ),
    (
        "likeness_of_rows",
        """
def likeness_of_rows(a, b):
    a_length = a.square().sum().sqrt()
    b_length = b.square().sum().sqrt()
    return a @ b.T / (a_length * b_length)
""",
        "wrong",
    ),
    (
        "likeness_of_rows",
        """
def likeness_of_rows(a, b):
    a_length = a.square().sum(dim=1, keepdim=True).sqrt()
    b_length = b.square().sum(dim=1).sqrt()
    return a @ b.T / (a_length * b_length)
""",
        "right",
    ),
    (
        "one_step_on_paper",
        """
one_step_on_paper = {"error": 3, "b_gradient": 6, "w_gradient": 18, "new_w": 2.36}
""",
        "uphill",
    ),
    (
        "one_step_on_paper",
        """
one_step_on_paper = {"error": 3, "b_gradient": 6, "w_gradient": 12, "new_w": 1.76}
""",
        "times_w",
    ),
    (
        "one_step_on_paper",
        """
one_step_on_paper = {"error": 3, "b_gradient": 3, "w_gradient": 9, "new_w": 1.82}
""",
        "two_forgotten",
    ),
    (
        "one_step_on_paper",
        """
one_step_on_paper = {"error": 3, "b_gradient": 6, "w_gradient": 18, "new_w": 1.64}
""",
        "right",
    ),
    (
        "LetterPairModel",
        """
class LetterPairModel(nn.Module):
    def __init__(self, n_letters, width):
        super().__init__()
        self.vectors = nn.Embedding(n_letters, width)
        self.scores = nn.Linear(width, n_letters)

    def forward(self, ids):
        return self.scores(self.vectors(ids)).softmax(-1)
""",
        "chances_returned",
    ),
    (
        "LetterPairModel",
        """
class LetterPairModel(nn.Module):
    def __init__(self, n_letters, width):
        self.vectors = nn.Embedding(n_letters, width)
        self.scores = nn.Linear(width, n_letters)

    def forward(self, ids):
        return self.scores(self.vectors(ids))
""",
        "missing_super_init",
    ),
    (
        "LetterPairModel",
        """
class LetterPairModel(nn.Module):
    def __init__(self, n_letters, width):
        super().__init__()
        self.vectors = nn.Embedding(n_letters, width)
        self.scores = nn.Linear(width, n_letters)

    def forward(self, ids):
        return self.scores(self.vectors[ids])
""",
        "wrong",
    ),
    (
        "LetterPairModel",
        """
class LetterPairModel(nn.Module):
    def __init__(self, n_letters, width):
        super().__init__()
        self.vectors = nn.Embedding(n_letters, width)
        self.scores = nn.Linear(n_letters, width)

    def forward(self, ids):
        return self.scores(self.vectors(ids))
""",
        "wrong_parameter_shape",
    ),
    (
        "LetterPairModel",
        """
class LetterPairModel(nn.Module):
    def __init__(self, n_letters, width):
        super().__init__()
        self.vectors = nn.Embedding(n_letters, width)
        self.scores = nn.Linear(width, n_letters)

    def forward(self, ids):
        return self.scores(self.vectors(ids))
""",
        "right",
    ),
    (
        "fit_letter_pairs",
        """
def fit_letter_pairs(model, first, second, steps, rate):
    losses = []
    for _ in range(steps):
        loss = F.cross_entropy(model(first), second)
        losses.append(loss.item())
        loss.backward()
        with torch.no_grad():
            for p in model.parameters():
                p -= rate * p.grad
    return losses
""",
        "gradients_pile_up",
    ),
    (
        "fit_letter_pairs",
        """
def fit_letter_pairs(model, first, second, steps, rate):
    losses = []
    for _ in range(steps):
        loss = F.cross_entropy(model(first), second)
        losses.append(loss.item())
        model.zero_grad()
        loss.backward()
        with torch.no_grad():
            for p in model.parameters():
                p = p - rate * p.grad
    return losses
""",
        "nothing_moves",
    ),
    (
        "fit_letter_pairs",
        """
def fit_letter_pairs(model, first, second, steps, rate):
    losses = []
    for _ in range(steps):
        loss = F.cross_entropy(model(first), second)
        losses.append(loss)
        model.zero_grad()
        loss.backward()
        with torch.no_grad():
            for p in model.parameters():
                p -= rate * p.grad
    return losses
""",
        "tensors_kept",
    ),
    (
        "fit_letter_pairs",
        """
def fit_letter_pairs(model, first, second, steps, rate):
    losses = []
    for _ in range(steps):
        loss = F.cross_entropy(model(first), second)
        losses.append(loss.item())
        model.zero_grad
        loss.backward()
        with torch.no_grad():
            for p in model.parameters():
                p -= rate * p.grad
    return losses
""",
        "gradients_pile_up",
    ),
    (
        "fit_letter_pairs",
        """
def fit_letter_pairs(model, first, second, steps, rate):
    losses = []
    for _ in range(steps):
        loss = F.cross_entropy(model(first), second)
        losses.append(loss.item())
        model.zero_grad()
        loss.backward()
        with torch.no_grad():
            for p in model.parameters():
                p -= rate * p.grad
    return losses
""",
        "right",
    ),
]
