"""What lesson 14 says of SmolLM2."""

import re

import peft
import pytest
import torch
import transformers as hf

from course_lib import LoRALinear, dpo_loss, tuning
from course_lib.experiments import fine_tuning as lab
from course_lib.plots import fine_tuning as plots
from course_lib.pretrained import SMOLLM2, try_load


@pytest.fixture(autouse=True)
def full_size(monkeypatch):
    monkeypatch.delenv("TRANSFORMER_COURSE_QUICK", raising=False)


@pytest.fixture(scope="module")
def base():
    model, tokenizer = try_load(SMOLLM2)
    return tuning.ChatModel(model, tokenizer) if model else pytest.skip("no SmolLM2")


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


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 1])
def test_it_learns_dates_forgets_a_little_and_takes_a_preference(base, tmp_path, seed):
    examples, unseen = lab.dates(seed)

    def share_right():
        replies = base.replies(unseen, 12)
        return sum(r == chat[-1][1] for r, chat in zip(replies, unseen, strict=True)) / len(unseen)

    adapter = tuning.new_adapter(base, seed=seed)
    tuning.Run(adapter, examples, tuning.Recipe(seed=seed)).train()
    assert share_right() < 0.1
    before = lab.passage_loss(base)
    with adapter.applied():
        assert share_right() > 0.9
        assert before < lab.passage_loss(base) < before + 1
        french = base.reply("Write this date in French: 3 March 2021", 12)
        assert re.fullmatch(r"\d{4}-\d\d-\d\d", french)

    _, history = lab.prefer_day_first(adapter, dpo_loss, seed)
    lead_before, lead = ((history[step][:, 0] - history[step][:, 1]).mean() for step in (0, 8))
    assert lead > max(lead_before, 0) + 2

    tuning.save(adapter, tmp_path)
    assert (tmp_path / "adapter_model.safetensors").stat().st_size < 2e6
    model = hf.LlamaForCausalLM.from_pretrained(SMOLLM2, dtype="float32")
    ids = torch.tensor([base.tokens(unseen[0]).ids])
    theirs = peft.PeftModel.from_pretrained(model, tmp_path)(ids).logits
    assert torch.allclose(tuning.load(tmp_path).logits(ids).cpu(), theirs, atol=2e-3)
