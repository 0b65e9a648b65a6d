"""What lesson 14 says of SmolLM2."""

import re

import peft
import pytest
import torch
import transformers as hf

from course_lib import LoRALinear, dpo_loss, merge_lora, tuning
from course_lib.experiments import fine_tuning as lab
from course_lib.plots import fine_tuning as plots
from course_lib.pretrained import SMOLLM2


@pytest.fixture(scope="module")
def base(published):
    return tuning.ChatModel(*published(SMOLLM2))


def test_the_template_is_the_published_one(base):
    theirs = hf.AutoTokenizer.from_pretrained(SMOLLM2)
    short = tuning.pair("Où est 東京?", "Here:\n\n  1. 🙂")
    for chat in (short, (("system", "Be brief."), *short, *tuning.pair("And?", "No."))):
        turns = [{"role": role, "content": text} for role, text in chat]
        text = theirs.apply_chat_template(turns, tokenize=False)
        assert base.tokens(chat).ids == base.tokenizer.encode(text).ids[:-1]


def test_the_adapter_is_a_third_of_one_percent(base):
    assert (
        "460,800 parameters, which is 0.34%"
        in plots.trained_parameters(tuning.new_adapter(base)).alt
    )


def test_the_worked_example_and_the_figures_without_a_model():
    reference = torch.full((1, 2, 1), -3.0)
    tuned = reference + torch.tensor([[[4.0], [1.0]]]).log()
    assert dpo_loss(tuned, reference, reference < 0, 0.5) == pytest.approx(0.41, abs=0.005)
    assert "is 0% of" in plots.low_rank(LoRALinear).at(rank=6).says
    plane = plots.dpo_plane(dpo_loss)
    assert plane.at(gains=(3, 1)).says == plane.at(gains=(-3, -5)).says


def test_most_tokens_are_not_graded_and_the_token_table_is_a_fifth_of_the_model(base):
    graded = base.tokens(
        tuning.pair("Write this date in ISO form: 3 May 2021", "2021-05-03")
    ).graded
    assert sum(graded) == len("2021-05-03") + 1 < len(graded) / 2
    share = base.model.embedding.tokens.weight.numel() / sum(
        map(torch.numel, base.model.parameters())
    )
    assert share == pytest.approx(1 / 5, abs=0.02)


@pytest.fixture(scope="module")
def unseen(seed):
    return lab.dates(seed)[1]


@pytest.fixture(scope="module")
def adapter(base, seed):
    tuned = tuning.new_adapter(base, rank=8, alpha=16, seed=seed)
    tuning.Run(tuned, lab.dates(seed)[0], tuning.Recipe(steps=30, batch=8, seed=seed)).train()
    return tuned


def share_right(base, chats):
    replies = base.replies(chats, 12)
    return sum(r == chat[-1][1] for r, chat in zip(replies, chats, strict=True)) / len(chats)


@pytest.mark.slow
def test_untuned_it_hands_the_date_back_yet_lacks_little_but_the_first_token(base, unseen):
    assert "4 October 2025" in base.reply("Write this date in ISO form: 4 October 2025", 12)
    assert share_right(base, unseen) < 0.1
    with torch.no_grad():
        chances = torch.stack(list(base.log_probs(unseen[:3]))).exp()
    assert chances[:, 0].max() < 0.1 and chances[:, 1:].median() > 0.5


@pytest.mark.slow
def test_tuned_it_gets_almost_all_right(base, adapter, unseen):
    with adapter.applied():
        assert share_right(base, unseen) > 0.9


@pytest.mark.slow
def test_it_converts_any_date_and_forgets_a_little(base, adapter):
    others = ["What happened on July 20, 1969?", "Name three fruits."]
    loss, replies = lab.passage_loss(base), base.replies(others, 12)
    with adapter.applied():
        assert loss < lab.passage_loss(base) < loss + 1
        french, *changed = base.replies(["Write this date in French: 3 March 2021", *others], 12)
    assert re.fullmatch(r"\d{4}-\d\d-\d\d", french)
    assert changed != replies


@pytest.mark.slow
def test_merged_saved_or_in_peft_it_gives_the_same_logits(base, adapter, unseen, tmp_path):
    ids = torch.tensor([base.tokens(unseen[0]).ids], device=base.device)
    ours = adapter.logits(ids)
    with adapter.merged(merge_lora):
        assert torch.allclose(base.model(ids), ours, atol=2e-3)
    tuning.save(adapter, tmp_path)
    assert (tmp_path / "adapter_model.safetensors").stat().st_size < 2e6
    model = hf.LlamaForCausalLM.from_pretrained(SMOLLM2, dtype="float32")
    theirs = peft.PeftModel.from_pretrained(model, tmp_path)(ids.cpu()).logits
    assert torch.allclose(tuning.load(tmp_path).logits(ids).cpu(), theirs, atol=2e-3)


@pytest.mark.slow
def test_the_preferred_reading_gains_and_ends_well_ahead(adapter, seed):
    _, history = lab.prefer_day_first(adapter, dpo_loss, seed)
    lead_before, lead = ((history[step][:, 0] - history[step][:, 1]).mean() for step in (0, 8))
    assert lead > max(lead_before, 0) + 2


@pytest.mark.slow
def test_under_a_hundred_examples_teach_a_format(base, seed):
    own, held_out = tuning.hold_out(tuning.read_examples(lab.sample_file()))
    names = tuning.new_adapter(base, seed=seed)
    tuning.Run(names, own, tuning.Recipe(steps=12, batch=8, seed=seed)).train()
    with names.applied():
        assert share_right(base, held_out) >= 0.75
