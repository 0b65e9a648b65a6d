from tests.answers import IN_FLOAT32

RIGHT = {
    "text_windows": [
        """
def text_windows(ids, length, offset):
    windows = ids[offset:].unfold(0, length + 1, length)
    return windows[:, :-1], windows[:, 1:]
""",
        """
def text_windows(ids, length, offset):
    starts = range(offset, len(ids) - length, length)
    x = torch.stack([ids[s:s + length] for s in starts])
    y = torch.stack([ids[s + 1:s + length + 1] for s in starts])
    return x, y
""",
        """
def text_windows(ids, length, offset):
    places = torch.arange(offset, ids.numel() - 1, device=ids.device)
    places = places[:len(places) - len(places) % length].view(-1, length)
    return [ids[places], ids[places + 1]]
""",
    ],
    "set_first_weights": [
        """
def set_first_weights(parameters):
    with torch.no_grad():
        for name, p in parameters.items():
            if "norm" in name:
                p.fill_(1)
            elif "out_proj" in name or "down" in name:
                p.zero_()
            else:
                p.normal_(0, p.size(1) ** (-1 if "embedding" in name else -0.5))
""",
        """
def set_first_weights(parameters):
    d = parameters["embedding.tokens.weight"].shape[-1]
    spreads = {"tokens": 1 / d, "out_proj": 0, "down": 0}
    for name in sorted(parameters):
        p = parameters[name]
        spread = spreads.get(name.split(".")[-2], 1 / math.sqrt(d))
        p.data = torch.randn_like(p) * spread if p.dim() == 2 else torch.ones_like(p)
""",
        """
def set_first_weights(parameters):
    for p in parameters.values():
        if p.ndim > 1:
            nn.init.kaiming_normal_(p, nonlinearity="linear")
        else:
            nn.init.constant_(p, 1.0)
    for name, p in parameters.items():
        if ".down." in name or ".out_proj." in name:
            p.detach().mul_(0)
        if name.startswith("embedding"):
            p.detach().div_(p.shape[1] ** 0.5)
""",
    ],
    "adamw_update": [
        """
def adamw_update(weight, gradient, averages, step, rate, betas, decay):
    m = averages[0].lerp(gradient, 1 - betas[0])
    v = averages[1].lerp(gradient**2, 1 - betas[1])
    m_hat, v_hat = m / (1 - betas[0] ** step), v / (1 - betas[1] ** step)
    return weight - rate * (m_hat / (v_hat**0.5 + 1e-8) + decay * weight), (m, v)
""",
        """
def adamw_update(weight, gradient, averages, step, rate, betas, decay):
    new, fair = [], []
    for power, (old, beta) in enumerate(zip(averages, betas), start=1):
        new.append(old + (1 - beta) * (gradient**power - old))
        ones = 0.0
        for _ in range(step):
            ones = beta * ones + 1 - beta
        fair.append(new[-1] / ones)
    return weight - rate * decay * weight - rate * fair[0] / (torch.sqrt(fair[1]) + 1e-8), new
""",
        """
@torch.no_grad()
def adamw_update(w, g, averages, t, lr, betas, wd):
    (b1, b2), w = betas, w.clone()
    m, v = (a.clone() for a in averages)
    m.mul_(b1).add_(g, alpha=1 - b1)
    v.mul_(b2).addcmul_(g, g, value=1 - b2)
    below = v.sqrt() / math.sqrt(1 - b2**t) + 1e-8
    return w.mul_(1 - lr * wd).addcdiv_(m, below, value=-lr / (1 - b1**t)), (m, v)
""",
    ],
    "training_loop": [
        """
def training_loop(model, optimizer, batches, rates, max_norm, report):
    for step, (x, y) in enumerate(batches):
        optimizer.zero_grad(set_to_none=True)
        loss = F.cross_entropy(model.train()(x).transpose(1, 2), y)
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), max_norm)
        for group in optimizer.param_groups:
            group["lr"] = rates[step]
        optimizer.step()
        report(float(loss.detach()))
""",
        """
def training_loop(model, optimizer, batches, rates, max_norm, report):
    model.train()
    model.zero_grad()
    stream = iter(batches)
    for rate in rates:
        inputs, targets = next(stream)
        for group in optimizer.param_groups:
            group.update(lr=rate)
        loss = -model(inputs).log_softmax(-1).gather(2, targets[..., None]).mean()
        loss.backward()
        clip_gradients([p for p in model.parameters()], max_norm)
        optimizer.step()
        model.zero_grad()
        report(loss.item())
        model.train()
""",
        """
def training_loop(model, optimizer, batches, rates, max_norm, report):
    criterion, weights = nn.CrossEntropyLoss(), list(model.parameters())
    def one_step(batch, rate):
        model.train(True)
        logits = model(batch[0])
        loss = criterion(logits.view(-1, logits.size(-1)), batch[1].reshape(-1))
        for weight, gradient in zip(weights, torch.autograd.grad(loss, weights)):
            weight.grad = gradient
        clip_gradients(weights, max_norm)
        for i in range(len(optimizer.param_groups)):
            optimizer.param_groups[i]["lr"] = rate
        optimizer.step()
        return loss.item()
    for loss in map(one_step, batches, rates):
        report(loss)
""",
    ],
    "perplexity_and_bits": [
        """
def perplexity_and_bits(losses, targets, token_bytes):
    return losses.mean().exp(), losses.sum() / token_bytes[targets].sum() * math.log2(math.e)
""",
        """
def perplexity_and_bits(losses, targets, token_bytes):
    bits = [-math.log2(math.exp(-loss)) for loss in losses.flatten().tolist()]
    size = sum(int(token_bytes[t]) for t in targets.flatten())
    return 2 ** (sum(bits) / len(bits)), sum(bits) / size
""",
        """
def perplexity_and_bits(losses, targets, token_bytes):
    uses = torch.bincount(targets.view(-1), minlength=len(token_bytes))
    mean = float(losses.mean())
    return [math.e**mean, mean / 0.6931 / float((uses * token_bytes).sum() / uses.sum())]
""",
    ],
}

_SAME_LENGTH = "there are as many batches as rates"
_NO_AXES = "a tensor with no axes is as good as a number"
EQUIVALENT = {
    "training_loop": {
        "for rate, (inputs, targets) in zip(rates, batches):": _SAME_LENGTH,
        "for rate, (inputs, targets) in zip(rates, batches, strict=False):": _SAME_LENGTH,
        "clip_gradients(model.parameters(), max_norm)": "it goes through them only once",
        "model.zero_grad()": "the model has the same parameters",
    },
    "perplexity_and_bits": {
        "nats = losses.float().sum()": _NO_AXES,
        "nats = losses.sum().item()": IN_FLOAT32,
        "n_bytes = token_bytes[targets].sum()": _NO_AXES,
        "return (math.exp(nats / targets.numel()), nats / math.log(2) / n_bytes)": "same shape",
    },
}
