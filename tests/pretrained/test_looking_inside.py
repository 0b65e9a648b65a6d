"""Lesson 15's tools on our blocks, held to the same experiments on transformers' own models."""

import pytest
import torch
import transformers as hf

from course_lib import induction_scores, knock_out, logit_lens, patched_logits, record_outputs
from course_lib.errors import InputError
from course_lib.experiments import looking_inside as lab
from course_lib.plots import looking_inside as plots
from course_lib.pretrained import DISTILGPT2, load, load_tokenizer

CLEAN, CORRUPTED = torch.tensor([[5, 9, 2, 7] * 2]), torch.tensor([[5, 3, 2, 7] * 2])


@pytest.fixture(params=["gpt2", "llama", DISTILGPT2])
def both(request, tiny, published):
    """Our model, theirs, and their blocks and final norm."""
    name = tiny[request.param][1] if request.param in tiny else published(request.param)
    theirs = hf.AutoModelForCausalLM.from_pretrained(name, attn_implementation="eager")
    body = theirs.base_model
    inside = (body.layers, body.norm) if request.param == "llama" else (body.h, body.ln_f)
    return load(name).cpu(), theirs, *inside


def test_the_lens_and_the_scores(both):
    ours, theirs, blocks, norm = both
    seen = theirs(CLEAN, output_hidden_states=True, output_attentions=True)
    # Their last hidden state has been through the final norm already.
    logits = [theirs.lm_head(norm(each)) for each in seen.hidden_states[:-1]] + [seen.logits]
    streams = record_outputs(ours, CLEAN, list(lab.stream_modules(ours).values()))
    assert torch.allclose(logit_lens(ours, streams), torch.stack(logits).softmax(-1), atol=1e-4)
    hooked = record_outputs(theirs, CLEAN, list(blocks))
    assert torch.allclose(torch.stack(hooked), torch.stack(streams[1:]), rtol=1e-3, atol=1e-3)
    scores = sum(torch.cat(seen.attentions)[..., 4 + i, i + 1] for i in range(4)) / 4
    assert torch.allclose(lab.head_scores(ours, CLEAN, induction_scores), scores, atol=1e-4)


def test_patching(both):
    ours, theirs, blocks, _ = both
    their_donor = theirs(CLEAN, output_hidden_states=True).hidden_states[1]
    (donor,) = record_outputs(ours, CLEAN, [ours.stack.layers[0]])
    where = torch.eye(8, dtype=torch.bool)[[0, 1, 7]]
    patched = patched_logits(ours, CORRUPTED.repeat(3, 1), ours.stack.layers[0], donor, where)
    for position, logits in zip([0, 1, 7], patched, strict=True):

        def overwrite(module, inputs, position=position):
            inputs[0][:, position] = their_donor[:, position]

        with blocks[1].register_forward_pre_hook(overwrite):
            assert torch.allclose(logits, theirs(CORRUPTED).logits[0, -1], atol=1e-3)
    assert not torch.allclose(patched[0], patched[1], atol=1e-3)


def test_a_knock_out_is_the_same_as_zeroing_the_heads_weights(both):
    ours, theirs, blocks, _ = both
    d_head = theirs.config.hidden_size // theirs.config.num_attention_heads
    if hasattr(blocks[1], "attn"):
        blocks[1].attn.c_proj.weight[2 * d_head : 3 * d_head] = 0
    else:
        blocks[1].self_attn.o_proj.weight[:, 2 * d_head : 3 * d_head] = 0
    with knock_out(ours.stack.layers[1].self_attn, [2], d_head):
        assert torch.allclose(ours(CLEAN), theirs(CLEAN).logits, atol=1e-3)
    assert not torch.allclose(ours(CLEAN), theirs(CLEAN).logits, atol=1e-3)


def test_typed_input_gives_a_figure_or_one_sentence(published):
    model, tokenizer = load(published(DISTILGPT2)), load_tokenizer(DISTILGPT2)
    for text in ("a", "José 日本語 🙂 $x$"):
        assert plots.lens(lab.lens(model, tokenizer, text, record_outputs, logit_lens)).at().says
    for text in ("", "word " * 2000):
        with pytest.raises(InputError, match="1 to 24 tokens"):
            lab.lens(model, tokenizer, text, record_outputs, logit_lens)
    for other, cause in [(("a b c", "x"), "line up"), (("a b", "y"), "nothing to recover")]:
        with pytest.raises(InputError, match=cause):
            lab.patching(model, tokenizer, ("a b", "x"), other, record_outputs, patched_logits)
    with pytest.raises(InputError, match=r"to \(5, 11\)"):
        lab.effect(model, CLEAN, [(6, 0)], knock_out, induction_scores)
