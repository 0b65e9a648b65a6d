"""Model-written attempts at lesson 15, made from the learner's notebook alone."""

ATTEMPTS = [
    (
        "record_outputs",
        """
def record_outputs(model, ids, modules):
    seen = {}

    def keep(module, inputs, output):
        seen[module] = output.detach()

    handles = [m.register_forward_hook(keep) for m in modules]
    try:
        model(ids)
    finally:
        for handle in handles:
            handle.remove()
    return list(seen.values())
""",
        "order_of_running",
    ),
    (
        "record_outputs",
        """
def record_outputs(model, ids, modules):
    seen = {}

    def keep(module, inputs, output):
        seen[module] = output.detach()

    handles = [m.register_forward_hook(keep) for m in modules]
    model(ids)
    for handle in handles:
        handle.remove()
    return [seen[m] for m in modules]
""",
        "hook_left_by_error",
    ),
    (
        "record_outputs",
        """
def record_outputs(model, ids, modules):
    seen = {}

    def keep(module, inputs, output):
        seen[module] = output

    handles = [m.register_forward_hook(keep) for m in modules]
    try:
        model(ids)
    finally:
        for handle in handles:
            handle.remove()
    return [seen[m] for m in modules]
""",
        "graph_kept",
    ),
    (
        "record_outputs",
        """
def record_outputs(model, ids, modules):
    outputs = []
    for module in modules:
        with module.register_forward_hook(lambda m, i, o: outputs.append(o)), torch.no_grad():
            model(ids)
    return outputs
""",
        "one_pass_each",
    ),
    (
        "record_outputs",
        """
def record_outputs(model, ids, modules):
    seen = {}

    def keep(module, inputs, output):
        seen[module] = output.detach()

    handles = [m.register_forward_hook(keep) for m in modules]
    try:
        model(ids)
    finally:
        for handle in handles:
            handle.remove
    return [seen[m] for m in modules]
""",
        "hook_left",
    ),
    (
        "record_outputs",
        """
def record_outputs(model, ids, modules):
    seen = {}

    def keep(module, inputs, output):
        seen[module] = output.detach()

    handles = [m.register_forward_hook(keep) for m in modules]
    try:
        model(ids)
    finally:
        for handle in handles:
            handle.remove()
    return [seen[m] for m in modules]
""",
        "right",
    ),
    (
        "logit_lens",
        """
def logit_lens(model, streams):
    return torch.stack([model.logits(s).softmax(-1) for s in streams])
""",
        "no_final_norm",
    ),
    (
        "logit_lens",
        """
def logit_lens(model, streams):
    return torch.stack([model.logits(model.stack.final_norm(s)) for s in streams])
""",
        "logits_returned",
    ),
    (
        "logit_lens",
        """
def logit_lens(model, streams):
    return torch.stack([model.logits(model.stack.norm(s)).softmax(-1) for s in streams])
""",
        "wrong",
    ),
    (
        "logit_lens",
        """
def logit_lens(model, streams):
    return torch.cat([model.logits(model.stack.final_norm(s)).softmax(-1) for s in streams])
""",
        "joined_along_batch",
    ),
    (
        "logit_lens",
        """
def logit_lens(model, streams):
    return torch.stack([
        (model.stack.final_norm(s) @ model.embedding.tokens.weight.T).softmax(-1) for s in streams
    ])
""",
        "right",
    ),
    (
        "logit_lens",
        """
def logit_lens(model, streams):
    return torch.stack([model.logits(model.stack.final_norm(s)).softmax(-1) for s in streams])
""",
        "right",
    ),
    (
        "induction_scores",
        """
def induction_scores(weights, period):
    queries = torch.arange(period, 2 * period)
    return weights[:, :, queries, queries - period].mean(dim=(0, 2))
""",
        "same_token",
    ),
    (
        "induction_scores",
        """
def induction_scores(weights, period):
    queries = torch.arange(period, 2 * period)
    return weights[:, :, queries - period + 1, queries].mean(dim=(0, 2))
""",
        "keys_and_queries_swapped",
    ),
    (
        "induction_scores",
        """
def induction_scores(weights, period):
    return weights.diagonal(1 - period, -2, -1).mean(dim=(0, 2))
""",
        "starts_too_early",
    ),
    (
        "induction_scores",
        """
def induction_scores(weights, period):
    queries = torch.arange(period, 2 * period - 1)
    return weights[:, :, queries, queries - period + 1].mean(dim=(0, 2))
""",
        "last_query_left_out",
    ),
    (
        "induction_scores",
        """
def induction_scores(weights, period):
    queries = torch.arange(period, 2 * period)
    return weights[:, :, period:, 1 : period + 1].mean(dim=(0, 2, 3))
""",
        "wrong",
    ),
    (
        "induction_scores",
        """
def induction_scores(weights, period):
    queries = torch.arange(period, 2 * period)
    return weights[:, :, queries, queries - period + 1].mean(dim=(0, 2))
""",
        "right",
    ),
    (
        "knock_out",
        """
def knock_out(layer, heads, d_head):
    def silence(module, inputs, output):
        x = output.clone()
        for h in heads:
            x[..., h * d_head : (h + 1) * d_head] = 0
        return x

    return layer.out_proj.register_forward_hook(silence)
""",
        "after_the_mixing",
    ),
    (
        "knock_out",
        """
def knock_out(layer, heads, d_head):
    def silence(module, inputs, output):
        x = output.clone()
        for h in heads:
            x[..., h * d_head : (h + 1) * d_head] = 0
        return x

    return layer.v_proj.register_forward_hook(silence)
""",
        "values_zeroed",
    ),
    (
        "knock_out",
        """
def knock_out(layer, heads, d_head):
    def silence(module, inputs):
        x = inputs[0].clone()
        for h in heads:
            x[..., h * d_head : (h + 1) * d_head] = 0

    return layer.out_proj.register_forward_pre_hook(silence)
""",
        "nothing_changes",
    ),
    (
        "knock_out",
        """
def knock_out(layer, heads, d_head):
    def silence(module, inputs):
        x = inputs[0].clone()
        for h in heads:
            x[:, h * d_head : (h + 1) * d_head] = 0
        return x

    return layer.out_proj.register_forward_pre_hook(silence)
""",
        "wrong",
    ),
    (
        "knock_out",
        """
def knock_out(layer, heads, d_head):
    def silence(module, inputs):
        x = inputs[0]
        for h in heads:
            x[..., h * d_head : (h + 1) * d_head] = 0
        return x

    return layer.out_proj.register_forward_pre_hook(silence)
""",
        "right",
    ),
    (
        "knock_out",
        """
def knock_out(layer, heads, d_head):
    def silence(module, inputs):
        x = inputs[0].clone()
        for h in heads:
            x[..., h * d_head : (h + 1) * d_head] = 0
        return x

    return layer.out_proj.register_forward_pre_hook(silence)
""",
        "right",
    ),
    (
        "recovery_by_hand",
        """
recovery_by_hand = {"differences": [3, -7, -1], "odds": 0.9, "recovery": 0.6}
""",
        "ratio_of_logits",
    ),
    (
        "recovery_by_hand",
        """
recovery_by_hand = {"differences": [3, -7, -1], "odds": 0.37, "recovery": 0.4}
""",
        "measured_from_clean",
    ),
    (
        "recovery_by_hand",
        """
recovery_by_hand = {"differences": [3, -7, -1], "odds": 0.27, "recovery": 0.6}
""",
        "probability_not_odds",
    ),
    (
        "recovery_by_hand",
        """
recovery_by_hand = {"differences": [3, -7, -1], "odds": 0.37, "recovery": 60}
""",
        "in_percent",
    ),
    (
        "recovery_by_hand",
        """
recovery_by_hand = {"differences": [3, -7, -1], "odds": math.exp(-1), "recovery": 0.6}
""",
        "right",
    ),
    (
        "recovery_by_hand",
        """
recovery_by_hand = {"differences": [3, -7, -1], "odds": 0.37, "recovery": 0.6}
""",
        "right",
    ),
    (
        "patched_logits",
        """
def patched_logits(model, ids, module, donor, where):
    def patch(module, inputs, output):
        return torch.where(where[..., None], output, donor)

    with module.register_forward_hook(patch):
        return model(ids)[:, -1]
""",
        "where_inverted",
    ),
    (
        "patched_logits",
        """
def patched_logits(model, ids, module, donor, where):
    def patch(module, inputs, output):
        return torch.where(where[..., None], donor, output)

    with module.register_forward_hook(patch):
        return model(ids)
""",
        "all_positions_returned",
    ),
    (
        "patched_logits",
        """
def patched_logits(model, ids, module, donor, where):
    def patch(module, inputs, output):
        return torch.where(where, donor, output)

    with module.register_forward_hook(patch):
        return model(ids)[:, -1]
""",
        "wrong",
    ),
    (
        "patched_logits",
        """
def patched_logits(model, ids, module, donor, where):
    def patch(module, inputs, output):
        return torch.where(where[..., None], donor, output)

    module.register_forward_hook(patch)
    return model(ids)[:, -1]
""",
        "hook_left",
    ),
    (
        "patched_logits",
        """
def patched_logits(model, ids, module, donor, where):
    def patch(module, inputs, output):
        output[where] = donor[where]
        return output

    with module.register_forward_hook(patch):
        return model(ids)[:, -1]
""",
        "wrong",
    ),
    (
        "patched_logits",
        """
def patched_logits(model, ids, module, donor, where):
    def patch(module, inputs, output):
        output[where] = donor.expand_as(output)[where]
        return output

    with module.register_forward_hook(patch):
        return model(ids)[:, -1]
""",
        "right",
    ),
    (
        "patched_logits",
        """
def patched_logits(model, ids, module, donor, where):
    def patch(module, inputs, output):
        return torch.where(where[..., None], donor, output)

    with module.register_forward_hook(patch):
        return model(ids)[:, -1]
""",
        "right",
    ),
]
