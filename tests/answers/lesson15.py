RIGHT = {
    "record_outputs": [
        """
def record_outputs(model, ids, modules):
    results, handles = [None] * len(modules), []
    for i, module in enumerate(modules):
        def hook(module, inputs, output, i=i):
            results[i] = output
        handles.append(module.register_forward_hook(hook))
    try:
        with torch.no_grad():
            model(ids)
        return results
    finally:
        for handle in handles:
            handle.remove()
""",
        """
def record_outputs(model, ids, modules):
    from contextlib import ExitStack
    seen = {}
    with ExitStack() as stack:
        for module in modules:
            stack.enter_context(
                module.register_forward_hook(lambda m, _, out: seen.update({id(m): out}))
            )
        model(ids)
    return [seen[id(module)].detach().clone() for module in modules]
""",
        """
@torch.no_grad()
def record_outputs(model, ids, modules):
    boxes = [[] for _ in modules]
    def into(box):
        return lambda *args: box.append(args[2])
    handles = [m.register_forward_hook(into(box)) for m, box in zip(modules, boxes)]
    try:
        model(ids)
    except BaseException:
        [handle.remove() for handle in handles]
        raise
    [handle.remove() for handle in handles]
    return tuple(box[0] for box in boxes)
""",
    ],
    "logit_lens": [
        """
def logit_lens(model, streams):
    return torch.stack([F.softmax(model.logits(model.stack.final_norm(x)), -1) for x in streams])
""",
        """
def logit_lens(model, streams):
    x = model.stack.final_norm(torch.stack(streams))
    return torch.softmax(x @ model.embedding.tokens.weight.T, dim=3)
""",
        """
@torch.no_grad()
def logit_lens(model, streams):
    logits = model.logits(model.stack.final_norm(torch.cat(streams)))
    return logits.log_softmax(-1).exp().unflatten(0, (len(streams), -1))
""",
    ],
    "induction_scores": [
        """
def induction_scores(weights, period):
    return weights.diagonal(1 - period, -2, -1)[..., 1:].mean(-1).mean(0)
""",
        """
def induction_scores(weights, period):
    total = 0
    for i in range(period):
        total = total + weights[:, :, period + i, i + 1]
    return total.mean(0) / period
""",
        """
def induction_scores(weights, period):
    corner = weights[..., period:, 1 : period + 1]
    return torch.einsum("bhii->h", corner) / (len(weights) * period)
""",
    ],
    "knock_out": [
        """
def knock_out(layer, heads, d_head):
    def hook(module, args):
        x = args[0].unflatten(-1, (-1, d_head)).clone()
        x[:, :, heads] = 0
        return (x.flatten(-2),)
    return layer.out_proj.register_forward_pre_hook(hook)
""",
        """
def knock_out(layer, heads, d_head):
    width = layer.out_proj.in_features
    keep = [i // d_head not in heads for i in range(width)]
    return layer.out_proj.register_forward_pre_hook(lambda m, a: a[0] * a[0].new_tensor(keep))
""",
        """
def knock_out(layer, heads, d_head):
    def subtract(module, inputs, output):
        for h in heads:
            own = slice(h * d_head, h * d_head + d_head)
            output = output - inputs[0][..., own] @ module.weight[:, own].T
        return output
    return layer.out_proj.register_forward_hook(subtract)
""",
    ],
    "patched_logits": [
        """
def patched_logits(model, ids, module, donor, where):
    def hook(m, args, out):
        out = out.clone()
        out[where] = donor.expand_as(out)[where]
        return out
    handle = module.register_forward_hook(hook)
    try:
        logits = model(ids)
    finally:
        handle.remove()
    return logits[:, -1, :]
""",
        """
def patched_logits(model, ids, module, donor, where):
    share = where.unsqueeze(2).float()
    with module.register_forward_hook(lambda m, a, out: share * donor + (1 - share) * out):
        return model(ids)[:, ids.shape[1] - 1]
""",
        """
def patched_logits(model, ids, module, donor, where):
    rows = []
    for row, places in zip(ids, where):
        def hook(m, args, out):
            out[0, places] = donor[0, places]
        with module.register_forward_hook(hook):
            rows.append(model(row[None])[0, -1])
    return torch.stack(rows)
""",
    ],
}

EQUIVALENT = {
    "induction_scores": {
        "queries = torch.arange(period, 2 * period)": "indices may be on the CPU for any device"
    },
    "knock_out": {
        "merged = inputs[0]": "nothing else reads the merged heads",
        "merged = inputs[-1].clone()": "a linear layer has one input",
    },
}
