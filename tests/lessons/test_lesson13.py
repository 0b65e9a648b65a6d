"""What lesson 13 says of its experiments."""

import math

import pytest
import torch

from course_lib import adamw_update, gpt, perplexity_and_bits, set_first_weights, text_windows
from course_lib.data.python_texts import library_source
from course_lib.experiments import own_gpt as lab

SIZE, PARTS = gpt.Size(layers=2, d_model=96, n_heads=3, context=64), gpt.Parts()


@pytest.fixture(scope="module")
def text():
    return gpt.prepare(library_source(), merges=512)


def test_the_worked_examples():
    inputs, targets = text_windows(torch.tensor([5, 8, 2, 9, 4, 7, 1, 6]), 3, 0)
    assert (inputs.tolist(), targets.tolist()) == ([[5, 8, 2], [9, 4, 7]], [[8, 2, 9], [4, 7, 1]])
    losses, lengths = torch.tensor([[8.0, 2.0]]).log(), torch.tensor([3, 2])
    assert perplexity_and_bits(losses, torch.tensor([[0, 1]]), lengths) == pytest.approx((4, 0.8))


def test_torchs_first_weights_bet_on_a_repeat_and_the_lessons_guess_evenly(text):
    model, ids = gpt.build(SIZE, 768), text.train[None, :64]
    assert lab.first_loss(model, text, SIZE) > 10 * math.log(768)
    assert torch.equal(model(ids).argmax(dim=-1), ids)
    set_first_weights(dict(model.named_parameters()))
    assert lab.first_loss(model, text, SIZE) == pytest.approx(math.log(768), abs=0.04)
    logits = model(ids)
    assert logits.gather(-1, ids[..., None]).mean().item() == pytest.approx(1, abs=0.15)
    logits.logsumexp(dim=-1).sum().backward()
    ffn = model.stack.layers[0].ffn
    assert ffn.down.weight.grad.any() and not ffn.up.weight.grad.any()


def test_descent_bounces_and_creeps_while_adam_moves_both_weights_alike():
    plain, adam = lab.valley_paths(adamw_update, 40).values()
    assert (plain[1:, 1] * plain[:-1, 1] < 0).all() and plain[-1].norm() > 10 * adam[-1].norm()
    assert (adam[1] - adam[0]).tolist() == pytest.approx([0.2, -0.2], abs=1e-5)


@pytest.fixture(scope="module")
def run(text, seed):
    main = gpt.Run(text, SIZE, gpt.Recipe(steps=1000, batch=16, rate=0.02, seed=seed))
    main.train()
    return main


@pytest.mark.slow
def test_the_main_run_learns_fast_then_slowly_and_beats_gzip(text, run):
    first, second, *_, last = (look.validation_loss for look in run.looks)
    assert first - second > (first - last) / 2
    assert last == min(look.validation_loss for look in run.looks)
    assert min(look.validation_loss - look.train_loss for look in run.looks[1:]) > 0
    assert run.score().bits_per_byte < lab.gzip_bits(text) - 0.1
    assert 1 < 1000 * 16 * 64 / len(text.train) < 2
    assert run.gpt.n_parameters == pytest.approx(250_000, rel=0.05)


@pytest.mark.slow
def test_bytes_have_the_lower_loss_and_the_worse_score(text, seed):
    of_bytes = gpt.prepare(library_source(), merges=0)
    merged, single = (lab.short_run(each, PARTS, seed) for each in (text, of_bytes))
    assert single.loss < merged.loss - 1 and single.bits_per_byte > merged.bits_per_byte + 0.2
    assert 2 < len(of_bytes.train) / len(text.train) < 3


@pytest.mark.slow
def test_a_small_text_is_overfitted(text, run, seed):
    looks = lab.on_a_small_text(text, PARTS, seed).looks
    best = min(looks, key=lambda look: look.validation_loss)
    assert 0 < best.step <= looks[-1].step / 2
    assert looks[-1].validation_loss > best.validation_loss + 0.2
    assert looks[-1].train_loss < min(run.looks[-1].train_loss - 0.1, best.train_loss - 0.5)


@pytest.mark.slow
def test_the_best_size_grows_with_the_budget(text, seed):
    small, middle, large = curves = lab.sizes_and_budgets(text, PARTS, seed)
    for a, b, c in [*curves, *zip(*curves, strict=True)]:
        assert a.loss > b.loss > c.loss
    assert [small[1].flops, middle[0].flops] == pytest.approx([1e9] * 2, rel=0.1)
    assert abs(small[1].loss - middle[0].loss) < 0.2 and abs(middle[2].loss - large[1].loss) < 0.2
    assert [each.flops for each in (small[2], middle[1], large[0])] == pytest.approx([5e9] * 3, 0.1)
    assert middle[1].loss < min(small[2].loss, large[0].loss)
