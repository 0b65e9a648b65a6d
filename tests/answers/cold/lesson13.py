"""Model-written attempts at lesson 13, made from the learner's notebook alone."""

ATTEMPTS = [
    (
        "text_windows",
        """
def text_windows(ids, length, offset):
    ids = ids[offset:]
    n = len(ids) // length
    return ids[: n * length].view(n, length), ids[1 : n * length + 1].view(n, length)
""",
        "no_room_for_the_last_target",
    ),
    (
        "text_windows",
        """
def text_windows(ids, length, offset):
    ids = ids[offset:]
    n = len(ids) // length - 1
    return ids[: n * length].view(n, length), ids[1 : n * length + 1].view(n, length)
""",
        "wrong",
    ),
    (
        "text_windows",
        """
def text_windows(ids, length, offset):
    n = (len(ids) - 1) // length
    return ids[: n * length].view(n, length), ids[1 : n * length + 1].view(n, length)
""",
        "offset_ignored",
    ),
    (
        "text_windows",
        """
def text_windows(ids, length, offset):
    rows = ids[offset:].unfold(0, length + 1, length + 1)
    return rows[:, :-1], rows[:, 1:]
""",
        "token_skipped_between",
    ),
    (
        "text_windows",
        """
def text_windows(ids, length, offset):
    starts = range(offset, len(ids) - length, length)
    inputs = torch.stack([ids[s : s + length] for s in starts])
    return inputs, torch.stack([ids[s + 1 : s + length + 1] for s in starts])
""",
        "right",
    ),
    (
        "text_windows",
        """
def text_windows(ids, length, offset):
    ids = ids[offset:]
    n = (len(ids) - 1) // length
    return ids[: n * length].view(n, length), ids[1 : n * length + 1].view(n, length)
""",
        "right",
    ),
    (
        "first_loss_by_hand",
        """
first_loss_by_hand = {
    "even": 6.91, "row": 5, "normed": 1,
    "own_logit": 5, "loss": 7.04, "spread": 0.1,
}
""",
        "unit_length",
    ),
    (
        "first_loss_by_hand",
        """
first_loss_by_hand = {
    "even": 6.91, "row": 5, "normed": 10,
    "own_logit": 50, "loss": 50, "spread": 0.1,
}
""",
        "rows_of_length_one",
    ),
    (
        "first_loss_by_hand",
        """
first_loss_by_hand = {
    "even": 6.91, "row": 5, "normed": 10,
    "own_logit": 50, "loss": 56.9, "spread": 0.01,
}
""",
        "even_loss_added",
    ),
    (
        "first_loss_by_hand",
        """
first_loss_by_hand = {
    "even": 3, "row": 5, "normed": 10,
    "own_logit": 50, "loss": 50, "spread": 0.01,
}
""",
        "base_ten",
    ),
    (
        "first_loss_by_hand",
        """
first_loss_by_hand = {
    "even": 6.9, "row": 5, "normed": 10,
    "own_logit": 50, "loss": 50, "spread": 0.01,
}
""",
        "right",
    ),
    (
        "first_loss_by_hand",
        """
first_loss_by_hand = {
    "even": 6.91, "row": 5, "normed": 10,
    "own_logit": 50, "loss": 50, "spread": 0.01,
}
""",
        "right",
    ),
    (
        "set_first_weights",
        """
def set_first_weights(parameters):
    for name, w in parameters.items():
        if w.ndim == 1:
            nn.init.ones_(w)
        elif "embedding" in name:
            nn.init.normal_(w, std=0.01)
        elif "out_proj" in name or "down" in name:
            nn.init.zeros_(w)
        else:
            nn.init.normal_(w, std=w.shape[1] ** -0.5)
""",
        "wrong",
    ),
    (
        "set_first_weights",
        """
def set_first_weights(parameters):
    for name, w in parameters.items():
        if w.ndim == 1:
            nn.init.ones_(w)
        elif "embedding" in name:
            nn.init.normal_(w, std=w.shape[1] ** -0.5)
        elif "out_proj" in name or "down" in name:
            nn.init.zeros_(w)
        else:
            nn.init.normal_(w, std=w.shape[1] ** -0.5)
""",
        "table_like_a_matrix",
    ),
    (
        "set_first_weights",
        """
def set_first_weights(parameters):
    for name, w in parameters.items():
        if w.ndim == 1:
            nn.init.ones_(w)
        elif "embedding" in name:
            nn.init.normal_(w, std=1 / w.shape[1])
        elif "out_proj" in name or "down" in name:
            nn.init.zeros_(w)
        else:
            nn.init.normal_(w, std=w.shape[0] ** -0.5)
""",
        "outputs_for_inputs",
    ),
    (
        "set_first_weights",
        """
def set_first_weights(parameters):
    for name, w in parameters.items():
        if w.ndim == 1:
            nn.init.ones_(w)
        elif "embedding" in name:
            nn.init.normal_(w, std=1 / w.shape[1])
        elif "out_proj" in name:
            nn.init.zeros_(w)
        else:
            nn.init.normal_(w, std=w.shape[1] ** -0.5)
""",
        "feed_forward_not_silent",
    ),
    (
        "set_first_weights",
        """
def set_first_weights(parameters):
    for name, w in parameters.items():
        if w.ndim == 1:
            nn.init.ones_(w)
        elif "embedding" in name:
            nn.init.normal_(w, std=1 / w.shape[1])
        elif "out_proj" in name or "down" in name:
            nn.init.zeros_(w)
        else:
            nn.init.normal_(w, w.shape[1] ** -0.5)
""",
        "wrong",
    ),
    (
        "set_first_weights",
        """
def set_first_weights(parameters):
    for name, w in parameters.items():
        if w.ndim == 1:
            nn.init.ones_(w)
        elif "embedding" in name:
            nn.init.normal_(w, std=1 / w.shape[1])
        elif "out_proj" in name or "down" in name:
            parameters[name] = torch.zeros_like(w)
        else:
            nn.init.normal_(w, std=w.shape[1] ** -0.5)
""",
        "wrong",
    ),
    (
        "set_first_weights",
        """
def set_first_weights(parameters):
    for name, w in parameters.items():
        if w.ndim == 1:
            nn.init.ones_(w)
        elif "embedding" in name:
            nn.init.normal_(w, std=1 / w.shape[1])
        elif "out_proj" in name or "down" in name:
            nn.init.zeros_(w)
        else:
            nn.init.normal_(w, std=w.shape[1] ** -0.5)
""",
        "right",
    ),
    (
        "adamw_update",
        """
def adamw_update(weight, gradient, averages, step, rate, betas, decay):
    (m, v), (b1, b2) = averages, betas
    m = b1 * m + (1 - b1) * gradient
    v = b2 * v + (1 - b2) * gradient**2
    fair_m, fair_v = m / (1 - b1**step), v / (1 - b2**step)
    weight = weight * (1 - rate * decay)
    return weight - rate * fair_m / (fair_v.sqrt() + 1e-8), (fair_m, fair_v)
""",
        "corrected_averages_returned",
    ),
    (
        "adamw_update",
        """
def adamw_update(weight, gradient, averages, step, rate, betas, decay):
    (m, v), (b1, b2) = averages, betas
    m = b1 * m + (1 - b1) * gradient
    v = b2 * v + (1 - b2) * gradient**2
    fair_m, fair_v = m / (1 - b1**step), v / (1 - b2**step)
    weight = weight * (1 - rate * decay)
    return weight - rate * fair_m / (fair_v + 1e-8).sqrt(), (m, v)
""",
        "epsilon_inside_the_root",
    ),
    (
        "adamw_update",
        """
def adamw_update(weight, gradient, averages, step, rate, betas, decay):
    (m, v), (b1, b2) = averages, betas
    m = b1 * m + (1 - b1) * gradient
    v = b2 * v + (1 - b2) * gradient**2
    fair_m, fair_v = m / (1 - b1**step), v / (1 - b2**step)
    weight *= (1 - rate * decay)
    return weight - rate * fair_m / (fair_v.sqrt() + 1e-8), (m, v)
""",
        "changes_input",
    ),
    (
        "adamw_update",
        """
def adamw_update(weight, gradient, averages, step, rate, betas, decay):
    (m, v), (b1, b2) = averages, betas
    m = b1 * m + (1 - b1) * gradient
    v = b2 * v + (1 - b2) * gradient**2
    fair_m, fair_v = m + b1**step, v + b2**step
    weight = weight * (1 - rate * decay)
    return weight - rate * fair_m / (fair_v.sqrt() + 1e-8), (m, v)
""",
        "shortfall_added",
    ),
    (
        "adamw_update",
        """
def adamw_update(weight, gradient, averages, step, rate, betas, decay):
    (m, v), (b1, b2) = averages, betas
    m = b1 * m + (1 - b1) * gradient
    v = b2 * v + (1 - b2) * gradient**2
    fair_m, fair_v = m / (1 - b1**step), v / (1 - b2**step)
    weight = weight - rate * decay
    return weight - rate * fair_m / (fair_v.sqrt() + 1e-8), (m, v)
""",
        "decay_not_a_share",
    ),
    (
        "adamw_update",
        """
def adamw_update(weight, gradient, averages, step, rate, betas, decay):
    (m, v), (b1, b2) = averages, betas
    m = b1 * m + (1 - b1) * gradient
    v = b2 * v + (1 - b2) * gradient**2
    fair_m, fair_v = m / (1 - b1**step), v / (1 - b2**step)
    weight = weight * (1 - rate * decay)
    return weight - rate * fair_m / (fair_v**0.5 + 1e-8), (m, v)
""",
        "right",
    ),
    (
        "adamw_update",
        """
def adamw_update(weight, gradient, averages, step, rate, betas, decay):
    (m, v), (b1, b2) = averages, betas
    m = b1 * m + (1 - b1) * gradient
    v = b2 * v + (1 - b2) * gradient**2
    fair_m, fair_v = m / (1 - b1**step), v / (1 - b2**step)
    weight = weight * (1 - rate * decay)
    return weight - rate * fair_m / (fair_v.sqrt() + 1e-8), (m, v)
""",
        "right",
    ),
    (
        "training_loop",
        """
def training_loop(model, optimizer, batches, rates, max_norm, report):
    model.train()
    for rate, (inputs, targets) in zip(rates, batches):
        optimizer.zero_grad()
        loss = F.cross_entropy(model(inputs).transpose(1, 2), targets)
        loss.backward()
        clip_gradients(model.parameters(), max_norm)
        for group in optimizer.param_groups:
            group["lr"] = rate
        optimizer.step()
        report(loss.item())
""",
        "training_mode_set_once",
    ),
    (
        "training_loop",
        """
def training_loop(model, optimizer, batches, rates, max_norm, report):
    for rate, (inputs, targets) in zip(rates, batches):
        model.train()
        optimizer.zero_grad()
        loss = F.cross_entropy(model(inputs).transpose(1, 2), targets)
        loss.backward()
        clip_gradients(model.parameters(), max_norm)
        for group in optimizer.param_groups:
            group["lr"] = rate
        optimizer.step()
        report(loss)
""",
        "tensor_reported",
    ),
    (
        "training_loop",
        """
def training_loop(model, optimizer, batches, rates, max_norm, report):
    for rate, (inputs, targets) in zip(rates, batches):
        model.train()
        optimizer.zero_grad()
        loss = F.cross_entropy(model(inputs).transpose(1, 2), targets)
        loss.backward()
        clip_gradients(model.parameters(), max_norm)
        optimizer.param_groups[0]["lr"] = rate
        optimizer.step()
        report(loss.item())
""",
        "first_group_only",
    ),
    (
        "training_loop",
        """
def training_loop(model, optimizer, batches, rates, max_norm, report):
    for rate, (inputs, targets) in zip(rates, batches):
        model.train()
        optimizer.zero_grad()
        loss = F.cross_entropy(model(inputs).transpose(1, 2), targets)
        loss.backward()
        clip_gradients(model, max_norm)
        for group in optimizer.param_groups:
            group["lr"] = rate
        optimizer.step()
        report(loss.item())
""",
        "wrong",
    ),
    (
        "training_loop",
        """
def training_loop(model, optimizer, batches, rates, max_norm, report):
    for rate, (inputs, targets) in zip(rates, batches):
        model.train()
        optimizer.zero_grad()
        loss = F.cross_entropy(model(inputs), targets)
        loss.backward()
        clip_gradients(model.parameters(), max_norm)
        for group in optimizer.param_groups:
            group["lr"] = rate
        optimizer.step()
        report(loss.item())
""",
        "wrong",
    ),
    (
        "training_loop",
        """
def training_loop(model, optimizer, batches, rates, max_norm, report):
    for rate, (inputs, targets) in zip(rates, batches):
        model.train()
        optimizer.zero_grad()
        loss = F.cross_entropy(model(inputs).transpose(1, 2), targets)
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), max_norm)
        for group in optimizer.param_groups:
            group["lr"] = rate
        optimizer.step()
        report(loss.item())
""",
        "right",
    ),
    (
        "training_loop",
        """
def training_loop(model, optimizer, batches, rates, max_norm, report):
    for rate, (inputs, targets) in zip(rates, batches):
        model.train()
        loss = F.cross_entropy(model(inputs).transpose(1, 2), targets)
        loss.backward()
        clip_gradients(model.parameters(), max_norm)
        for group in optimizer.param_groups:
            group["lr"] = rate
        optimizer.step()
        optimizer.zero_grad()
        report(loss.item())
""",
        "right",
    ),
    (
        "training_loop",
        """
def training_loop(model, optimizer, batches, rates, max_norm, report):
    for rate, (inputs, targets) in zip(rates, batches):
        model.train()
        optimizer.zero_grad()
        loss = F.cross_entropy(model(inputs).transpose(1, 2), targets)
        loss.backward()
        clip_gradients(model.parameters(), max_norm)
        for group in optimizer.param_groups:
            group["lr"] = rate
        optimizer.step()
        report(loss.item())
""",
        "right",
    ),
    (
        "perplexity_and_bits",
        """
def perplexity_and_bits(losses, targets, token_bytes):
    bits = losses.sum() * math.log(2)
    return losses.mean().exp().item(), (bits / token_bytes[targets].sum()).item()
""",
        "converted_backwards",
    ),
    (
        "perplexity_and_bits",
        """
def perplexity_and_bits(losses, targets, token_bytes):
    bits = losses.sum() / math.log(2)
    return losses.exp().mean().item(), (bits / token_bytes[targets].sum()).item()
""",
        "mean_of_perplexities",
    ),
    (
        "perplexity_and_bits",
        """
def perplexity_and_bits(losses, targets, token_bytes):
    bits = losses / math.log(2)
    return losses.mean().exp().item(), (bits / token_bytes[targets]).mean().item()
""",
        "mean_of_ratios",
    ),
    (
        "perplexity_and_bits",
        """
def perplexity_and_bits(losses, targets, token_bytes):
    bits = losses.sum() / math.log(2)
    return losses.mean().exp().item(), (bits / token_bytes.sum()).item()
""",
        "bytes_of_the_vocabulary",
    ),
    (
        "perplexity_and_bits",
        """
def perplexity_and_bits(losses, targets, token_bytes):
    bits = losses.sum() / math.log(2)
    return losses.mean().exp(), (bits / token_bytes[targets].sum())
""",
        "right",
    ),
    (
        "perplexity_and_bits",
        """
def perplexity_and_bits(losses, targets, token_bytes):
    bits = losses.sum() / math.log(2)
    return losses.mean().exp().item(), (bits / token_bytes[targets].sum()).item()
""",
        "right",
    ),
    (
        "cost_of_a_run",
        """
cost_of_a_run = {
    "per_token": 4e8, "hours": 11.1, "state_gb": 1.6, "logits_gb": 3.2, "wider": 16,
}
""",
        "one_backward_product",
    ),
    (
        "cost_of_a_run",
        """
cost_of_a_run = {
    "per_token": 6e8, "hours": 16.7, "state_gb": 1.2, "logits_gb": 3.2, "wider": 16,
}
""",
        "one_average",
    ),
    (
        "cost_of_a_run",
        """
cost_of_a_run = {
    "per_token": 6e8, "hours": 16.7, "state_gb": 1.6, "logits_gb": 3.2, "wider": 4,
}
""",
        "parameters_double",
    ),
    (
        "cost_of_a_run",
        """
cost_of_a_run = {
    "per_token": 6e8, "hours": 60000, "state_gb": 1.6, "logits_gb": 3.2, "wider": 16,
}
""",
        "seconds_for_hours",
    ),
    (
        "cost_of_a_run",
        """
cost_of_a_run = {
    "per_token": 6e8, "hours": 17, "state_gb": 1.6, "logits_gb": 3.2, "wider": 16,
}
""",
        "right",
    ),
    (
        "cost_of_a_run",
        """
cost_of_a_run = {
    "per_token": 6e8, "hours": 6e8 * 2e9 / 2e13 / 3600,
    "state_gb": 1.6, "logits_gb": 3.2, "wider": 16,
}
""",
        "right",
    ),
    (
        "cost_of_a_run",
        """
cost_of_a_run = {
    "per_token": 6e8, "hours": 16.7, "state_gb": 1.6, "logits_gb": 3.2, "wider": 16,
}
""",
        "right",
    ),
]
