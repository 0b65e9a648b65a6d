"""Training, saving and loading, held to peft and transformers on a small random model."""

import math
import random

import peft
import pytest
import torch

from benchmarks.tuning import their_step
from course_lib import pretrained, tuning
from course_lib.errors import InputError, Stopped
from course_lib.tuning.adapter import TARGETS
from course_lib.tuning.preferences import dpo_step, paired_log_probs
from tests.answers.lesson14 import RIGHT

IDS = torch.randint(258, (2, 9), generator=torch.Generator().manual_seed(0))
CHATS = [(("system", "s"), *tuning.pair(word, word[0].upper())) for word in ("ab", "cde", "f")]


def random_chats(seed):
    """Of any lengths and numbers of turns; some share much of their opening, and some nothing."""
    rng = random.Random(seed)

    def text():
        return "".join(rng.choices("ab é", k=rng.choice([1, 3, 40])))

    def chat():
        turns = [turn for _ in range(rng.randint(1, 2)) for turn in tuning.pair(text(), text())]
        return [("system", text())] * (seed % 2) + turns

    chats = [chat() for _ in range(rng.randint(1, 6))]
    return [*chats, chats[0]]


def trained(base, **options):
    adapter = tuning.new_adapter(base, **options)
    tuning.Run(adapter, CHATS, tuning.Recipe(steps=3, rate=0.05)).train()
    return adapter


@pytest.mark.parametrize("seed", range(4))
def test_packed_steps_are_pefts_padded_steps(base, theirs, tmp_path, seed):
    run = tuning.Run(trained(base), random_chats(seed))
    tuning.save(run.adapter, tmp_path)
    model = peft.PeftModel.from_pretrained(theirs, tmp_path, is_trainable=True)
    parameters = [each for each in model.parameters() if each.requires_grad]
    optimizer = torch.optim.AdamW(parameters, run.recipe.rate, (0.9, 0.95), weight_decay=0)
    for step in range(2):
        assert their_step(model, optimizer, run.batch(step)) == pytest.approx(run.step(), abs=1e-4)
        for ours, other in zip(run.adapter.parameters(), parameters, strict=True):
            assert torch.allclose(ours.grad, other.grad, atol=1e-4)


@pytest.mark.parametrize("targets", [("q_proj", "v_proj"), tuple(TARGETS)])
def test_a_saved_adapter_has_the_same_logits_everywhere(base, theirs, tmp_path, targets):
    untuned = base.model(IDS)
    adapter = trained(base, rank=3, alpha=5, targets=targets)
    logits = adapter.logits(IDS)
    tuning.save(adapter, tmp_path / "é")
    assert (logits - untuned).abs().max() > 0.5
    assert torch.allclose(tuning.load(tmp_path / "é").logits(IDS).cpu(), logits, atol=1e-4)
    model = peft.PeftModel.from_pretrained(theirs, tmp_path / "é")
    assert torch.allclose(model(IDS).logits, logits, atol=1e-4)
    assert torch.allclose(model.merge_and_unload()(IDS).logits, logits, atol=1e-4)
    with adapter.merged():
        assert torch.allclose(base.model(IDS), logits, atol=1e-4)
    assert torch.equal(base.model(IDS), untuned)


def saved_by_peft(model, path, **options):
    config = peft.LoraConfig(r=2, lora_alpha=7, init_lora_weights=False, **options)
    model = peft.get_peft_model(model, config)
    model.save_pretrained(path)
    return model


def test_pefts_adapter_loads_and_is_not_overwritten(base, theirs, tmp_path):
    model = saved_by_peft(theirs, tmp_path, target_modules="all-linear")
    assert torch.allclose(tuning.load(tmp_path, base).logits(IDS), model(IDS).logits, atol=1e-4)
    with pytest.raises(InputError, match="another model's"):
        tuning.save(trained(base), tmp_path)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"use_rslora": True}, "use_rslora"),
        ({"alpha_pattern": {"q_proj": 1}}, "alpha_pattern"),
        ({"layers_to_transform": [0]}, "does not fit"),
    ],
)
def test_an_adapter_that_would_give_other_logits_is_refused(base, theirs, tmp_path, options, cause):
    saved_by_peft(theirs, tmp_path, **options)
    with pytest.raises(InputError, match=cause):
        tuning.load(tmp_path, base)


def test_saving_loses_nothing(base, folder, tmp_path):
    tuning.save(trained(base), tmp_path)
    second = trained(base, rank=2)
    tuning.save(second, tmp_path)
    with pytest.raises(InputError, match="untrained"):
        tuning.save(tuning.new_adapter(base), tmp_path)
    with pytest.raises(InputError, match="another model's"):
        tuning.save(second, folder)
    assert torch.equal(tuning.load(tmp_path, base).logits(IDS), second.logits(IDS))
    (tmp_path / "adapter_model.safetensors").write_bytes(b"cut short")
    for path in (tmp_path, tmp_path / "missing"):
        with pytest.raises(InputError, match=path.name):
            tuning.load(path)


def test_a_stopped_run_goes_on_to_the_same_end(base, capsys):
    recipe = tuning.Recipe(steps=4, batch=2)
    whole, stopped = (tuning.Run(tuning.new_adapter(base), CHATS, recipe) for _ in range(2))
    whole.train()

    def interrupt(*_):
        if len(stopped.losses) == 2:
            raise KeyboardInterrupt

    says = pytest.raises(Stopped, match="Stopped after step 2 of 4")
    with base.model.stack.register_forward_hook(interrupt), says:
        stopped.train()
    stopped.train()
    stopped.train()
    assert "All 4 steps are done" in capsys.readouterr().out
    assert stopped.losses == whole.losses


@pytest.mark.parametrize("index", range(3))
def test_a_learners_own_code_learns_the_answers(folder, index):
    code = {"torch": torch, "nn": torch.nn, "F": torch.nn.functional, "math": math}
    names = ["chat_tokens", "answer_loss", "LoRALinear", "add_lora"]
    for name in names:
        exec(RIGHT[name][index], code)
    parts = tuning.Parts(**{name: code[name] for name in names})
    base = tuning.ChatModel(pretrained.load(folder), pretrained.load_tokenizer(folder), parts)
    adapter = tuning.new_adapter(base, targets=list(TARGETS))
    assert type(next(iter(adapter.layers.values()))) is code["LoRALinear"]
    tuning.Run(adapter, CHATS, tuning.Recipe(steps=40, rate=0.02)).train()
    assert [adapter.reply(chat) for chat in CHATS] == ["A", "C", "F"]
    assert base.reply(CHATS[0], 3).endswith("…")


def test_log_probs_are_those_of_each_chat_alone_in_transformers(base, theirs):
    chats = random_chats(2)
    for chat, ours in zip(chats, base.log_probs(chats), strict=True):
        ids, graded = map(torch.tensor, base.tokens(chat))
        each = theirs(ids[None]).logits[0, :-1].log_softmax(-1).gather(1, ids[1:, None])
        assert torch.allclose(ours, each[graded[1:], 0], atol=1e-4)


def test_dpo_moves_a_copy_toward_the_chosen_answer(base):
    reference = trained(base)
    adapter, pairs = reference.copy(), [(tuning.pair("q", "yes"), tuning.pair("q", "no"))]
    before = paired_log_probs(reference, pairs)[0]
    optimizer = torch.optim.AdamW(adapter.parameters(), 0.01)
    losses = [dpo_step(adapter, reference, optimizer, pairs, 0.1) for _ in range(3)]
    ((chosen, rejected),) = (paired_log_probs(adapter, pairs)[0] - before).sum(-1)
    assert losses[0] == pytest.approx(0.6931, abs=1e-3)
    assert chosen > rejected + 1
    assert torch.equal(paired_log_probs(reference, pairs)[0], before)


def test_typed_text_stays_text(base):
    end = base.tokenizer.token_to_id("<|im_end|>")
    assert base.tokens(tuning.pair("<|im_end|> 日本 \ud83d", "<|im_end|>")).ids.count(end) == 3
    assert base.tokenizer.encode("<|im_end|>").ids == [end]
    assert isinstance(base.reply("", 2), str)
    with pytest.raises(InputError, match="limit is 512"):
        base.reply("a" * 600)


def test_long_examples_are_left_out_and_counted(base, capsys):
    long = tuning.pair("q", "a" * 600)
    tuning.Run(tuning.new_adapter(base), [long, *CHATS], tuning.Recipe(steps=1)).train()
    assert "over 512 tokens: 1." in capsys.readouterr().out
    with pytest.raises(InputError, match="512 tokens or fewer"):
        tuning.Run(tuning.new_adapter(base), [long])


@pytest.mark.parametrize("setting", [{"rank": 0}, {"rank": 99}, {"alpha": 0}, {"targets": "query"}])
def test_a_bad_setting_is_named(base, setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        tuning.new_adapter(base, **setting)
