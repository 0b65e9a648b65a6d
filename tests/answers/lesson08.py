from tests.answers import IN_FLOAT32, WIDENED_LOGITS

RIGHT = {
    "edit_distance": [
        """
def edit_distance(a, b):
    d = [[i + j for j in range(len(b) + 1)] for i in range(len(a) + 1)]
    for i in range(len(a)):
        for j in range(len(b)):
            if a[i] == b[j]:
                d[i + 1][j + 1] = d[i][j]
            else:
                d[i + 1][j + 1] = 1 + min(d[i][j], d[i][j + 1], d[i + 1][j])
    return d[-1][-1]
""",
        """
def edit_distance(written, right):
    import functools

    @functools.cache
    def between(a, b):
        if not a or not b:
            return len(a) + len(b)
        swap = between(a[1:], b[1:]) + (a[0] != b[0])
        return min(swap, between(a[1:], b) + 1, between(a, b[1:]) + 1)

    return between(tuple(written), tuple(right))
""",
        """
def edit_distance(written, right):
    import numpy as np
    table = np.add.outer(np.arange(len(written) + 1.0), np.arange(len(right) + 1.0))
    for j, r in enumerate(right):
        for i, w in enumerate(written):
            options = table[i, j] + int(w != r), table[i + 1, j] + 1, table[i, j + 1] + 1
            table[i + 1, j + 1] = min(options)
    return table[-1, -1]
""",
    ],
    "error_rates": [
        """
def error_rates(outputs, references):
    best = [min(rs, key=lambda r: edit_distance(o, r)) for o, rs in zip(outputs, references)]
    edits = [edit_distance(o, r) for o, r in zip(outputs, best)]
    return sum(map(bool, edits)) / len(edits), sum(edits) / sum(map(len, best))
""",
        """
def error_rates(outputs, references):
    right, edits, total = 0, 0, 0
    for i in range(len(outputs)):
        right += outputs[i] in references[i]
        least = None
        for reference in references[i]:
            d = edit_distance(reference, outputs[i])
            if least is None or d < least:
                least, length = d, len(reference)
        edits, total = edits + least, total + length
    return [1 - right / len(outputs), edits / total]
""",
        """
def error_rates(outputs, references):
    import torch
    rows = torch.tensor([
        min((edit_distance(o, r), n, len(r)) for n, r in enumerate(rs))
        for o, rs in zip(outputs, references)
    ])
    return (rows[:, 0] > 0).float().mean(), rows[:, 0].sum() / rows[:, 2].sum()
""",
    ],
    "batches_by_length": [
        """
def batches_by_length(lengths, max_tokens):
    done, batch = [], []
    for length, i in sorted((length, i) for i, length in enumerate(lengths)):
        if batch and length * (len(batch) + 1) > max_tokens:
            done.append(batch)
            batch = []
        batch.append(i)
    return done + [batch] if batch else done
""",
        """
def batches_by_length(lengths, max_tokens):
    import torch
    order = torch.tensor(lengths).argsort(stable=True).tolist()
    result, start = [], 0
    while start < len(order):
        end = start + 1
        while end < len(order) and (end + 1 - start) * lengths[order[end]] <= max_tokens:
            end += 1
        result.append(order[start:end])
        start = end
    return result
""",
        """
def batches_by_length(lengths, max_tokens):
    import numpy as np
    result = [[]]
    for i in np.argsort(lengths, kind="stable"):
        if len(result[-1]) >= max_tokens // lengths[i]:
            result.append([])
        result[-1].append(i)
    return [batch for batch in result if batch]
""",
    ],
    "learning_rate": [
        """
def learning_rate(step, total_steps, warmup_steps, peak):
    if step < warmup_steps:
        return peak / warmup_steps * (step + 1)
    return peak * (1 - (step + 1 - warmup_steps) / (total_steps + 1 - warmup_steps))
""",
        """
def learning_rate(step, total_steps, warmup_steps, peak):
    import numpy as np
    return np.interp(step, [-1, warmup_steps - 1, total_steps], [0, peak, 0])
""",
        """
def learning_rate(s, total, warmup, peak):
    top = warmup - 1
    zero = -1 if s <= top else total
    return peak * (s - zero) / (top - zero)
""",
    ],
    "clip_gradients": [
        """
def clip_gradients(parameters, max_norm):
    used = [p for p in parameters if p.grad is not None]
    norm = torch.cat([p.grad.flatten() for p in used]).norm()
    for p in used:
        p.grad = p.grad * (max_norm / (norm + 1e-6)).clamp(max=1)
    return norm
""",
        """
def clip_gradients(parameters, max_norm):
    total = 0.0
    for p in parameters:
        if p.grad is not None:
            total += (p.grad ** 2).sum().item()
    total **= 0.5
    for p in parameters:
        if p.grad is not None and total > max_norm:
            p.grad.data *= max_norm / total
    return total
""",
        """
def clip_gradients(parameters, max_norm):
    with torch.no_grad():
        grads = [p.grad for p in parameters if p.grad is not None]
        norm = float(torch.linalg.vector_norm(torch.stack([g.norm() for g in grads])))
        for g in grads:
            g /= max(1.0, norm / max_norm)
    return norm
""",
    ],
    "label_smoothed_loss": [
        """
def label_smoothed_loss(logits, target, pad_id, smoothing):
    import torch.nn.functional as F
    vocab = logits.size(-1)
    wanted = F.one_hot(target, vocab) * (1 - smoothing) + smoothing / vocab
    return -(wanted * F.log_softmax(logits, -1)).sum(-1)[target != pad_id].mean()
""",
        """
def label_smoothed_loss(logits, target, pad_id, smoothing):
    real = target != pad_id
    z, y = logits[real].double(), target[real]
    picked = z[range(len(y)), y]
    return (z.logsumexp(1) - picked.lerp(z.mean(1), smoothing)).mean().float()
""",
        """
def label_smoothed_loss(logits, target, pad_id, smoothing):
    from course_lib import sequence_loss
    even = -logits.log_softmax(2)[target.ne(pad_id)].mean()
    return smoothing * even + (1 - smoothing) * sequence_loss(logits, target, pad_id)
""",
    ],
    "orthogonalize": [
        """
def orthogonalize(g, steps):
    x = g / (g.pow(2).sum((-1, -2), keepdim=True).sqrt() + 1e-7)
    for _ in range(steps):
        a = x @ x.mT
        x = 3.4445 * x - 4.775 * a @ x + 2.0315 * a @ a @ x
    return x
""",
        """
def orthogonalize(matrices, steps):
    x = matrices.double()
    x = x / x.flatten(-2).norm(dim=-1).clamp(min=1e-7)[..., None, None]
    for _ in range(steps):
        b = torch.einsum("...ki,...kj->...ij", x, x)
        eye = torch.eye(b.shape[-1], dtype=b.dtype, device=b.device)
        x = x @ (3.4445 * eye - 4.775 * b + 2.0315 * torch.matrix_power(b, 2))
    return x.to(matrices.dtype)
""",
        """
def orthogonalize(matrices, steps):
    if matrices.ndim > 2:
        return torch.stack([orthogonalize(m, steps) for m in matrices])
    x = matrices / (1e-7 + matrices.norm())
    for _ in range(steps):
        once = x @ x.T @ x
        x = 3.4445 * x - 4.775 * once + 2.0315 * (x @ x.T @ once)
    return x
""",
    ],
}

_PAIRS = "for output, listed in zip(outputs, references{}):"
_NORM = "norm = torch.stack(squares).sum().sqrt()"

EQUIVALENT = {
    "edit_distance": {
        "above = range(len(right) + 1)": "the first row is only read",
        "row.append(min(delete, substitute, insert))": "min ignores order",
        "row.append(min(insert, delete, substitute))": "min ignores order",
    },
    "error_rates": {
        _PAIRS.format(""): "the lengths are equal",
        _PAIRS.format(", strict=False"): "the lengths are equal",
        "return (wrong_words / len(references), edits / phonemes)": "the lengths are equal",
        "distances = [edit_distance(right, output) for right in listed]": "it is symmetric",
    },
    "learning_rate": {"return peak * min(falling, rising)": "min ignores order"},
    "label_smoothed_loss": WIDENED_LOGITS,
    "clip_gradients": {
        "squares = [gradient.square().sum() for gradient in gradients]": IN_FLOAT32,
        "if norm >= max_norm:": "at the limit the factor is one",
        _NORM: "a tensor of one number serves as well as a float",
    },
    "orthogonalize": {
        "x = matrices / (size + 2e-07)": "any tiny number keeps the division safe",
        "x = matrices / (size - 1e-07)": "it differs only for norms near 1e-7",
        "gram = x @ x.transpose(-1, -2)": "the same swap",
    },
}
