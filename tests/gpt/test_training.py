"""The model answers against torch, and a run's seeds, stops and resumptions."""

import math
from dataclasses import fields, replace
from itertools import count

import pytest
import torch
import torch.nn.functional as F

from autograder.exercises import CURRICULUM
from course_lib import adamw_update, gpt, text_windows
from course_lib.gpt.noise import dropping_out, shuffled_batches
from course_lib.gpt.optimizer import BETAS, AdamW
from course_lib.gpt.parts import REFERENCE_PARTS
from tests.answers import right_answers

SIZE, RECIPE = gpt.Size(1, 8, 2, 8), gpt.Recipe(steps=56, batch=2, dropout=0.1)


def new_run(text, recipe=RECIPE, parts=REFERENCE_PARTS, **options):
    return gpt.Run(text, SIZE, recipe, parts, device="cpu", **options)


def weights(run):
    return torch.cat([parameter.detach().flatten() for parameter in run.gpt.model.parameters()])


@pytest.fixture(scope="module")
def unbroken(text):
    run = new_run(text)
    run.train(looks=0)
    return run


def stopping_at(call, error=KeyboardInterrupt):
    """Parts that fail once, halfway through an update: Muon has stepped, and AdamW has not."""
    calls = count()

    def update(*arguments):
        if next(calls) == call:
            raise error
        return adamw_update(*arguments)

    return gpt.Parts(adamw_update=update)


def test_adamw_follows_torchs():
    torch.manual_seed(0)
    ours = torch.randn(5, 3, dtype=torch.float64, requires_grad=True)
    theirs = ours.detach().clone().requires_grad_()
    optimizers = (
        AdamW([ours], 0.1, 0.3, adamw_update),
        torch.optim.AdamW([theirs], 0.1, BETAS, 1e-8, 0.3),
    )
    for step in range(30):
        ours.grad = theirs.grad = torch.randn_like(ours) * torch.tensor([1e-8, 1, 100])
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = 0.1 / (step + 1)
            optimizer.step()
        torch.testing.assert_close(ours, theirs)


def test_a_new_model_guesses_evenly_and_training_lowers_the_loss(text, unbroken):
    even = math.log(len(text.tokenizer))
    assert new_run(text).score().loss == pytest.approx(even, abs=0.1)
    assert unbroken.score().loss < even - 1


def test_the_score_is_torchs_cross_entropy_shared_among_the_bytes(text, unbroken):
    ids = text.validation[:9]
    loss = F.cross_entropy(unbroken.gpt.model(ids[None, :-1])[0], ids[1:]).item()
    score = gpt.score(unbroken.gpt, ids)
    assert score.loss == pytest.approx(loss, rel=1e-5)
    size = len(text.tokenizer.decode(ids[1:]).encode())
    assert score.bits_per_byte == pytest.approx(8 * loss / math.log(2) / size, rel=1e-5)


def test_a_pass_has_each_window_once_and_a_small_text_still_fills_its_batches():
    ids = torch.arange(100)
    inputs, targets = next(shuffled_batches(ids, 4, 60, 0, text_windows))
    assert inputs.shape == (60, 4) and torch.equal(targets, inputs + 1)
    starts = inputs[:24, 0].tolist()
    assert starts != sorted(starts) == list(range(min(starts), min(starts) + 96, 4))


def test_dropout_acts_only_in_training_and_keeps_the_mean(text):
    model, ids = new_run(text).gpt.model, text.train[None, :2000]
    plain = model.embedding(ids, ids)
    with dropping_out(model, 0.25, torch.Generator().manual_seed(0)):
        kept = model.train().embedding(ids, ids) / plain
        assert torch.equal(model.eval().embedding(ids, ids), plain)
    assert (kept == 0).float().mean().item() == pytest.approx(0.25, abs=0.02)
    assert kept.mean().item() == pytest.approx(1, abs=0.03)
    assert torch.equal(model.train().embedding(ids, ids), plain)


def test_seeds_differ_in_weights_and_batches_and_leave_torchs_own_alone(text):
    before, seeds = torch.get_rng_state(), [0, 1, 2**32]
    runs = [new_run(text, replace(RECIPE, steps=1, seed=seed)) for seed in seeds]
    assert len({weights(run).sum().item() for run in runs}) == 3
    firsts = [next(shuffled_batches(text.train, 8, 2, seed, text_windows))[0] for seed in seeds]
    assert len({str(first) for first in firsts}) == 3
    runs[0].train(looks=1)
    assert torch.equal(torch.get_rng_state(), before)


def test_a_stopped_run_says_where_and_goes_on_to_the_same_weights(text, unbroken):
    run = new_run(text, parts=stopping_at(4 * 53 + 1))
    with pytest.raises(gpt.Stopped, match=r"step 53 of 56\. Run this again to go on from step 50"):
        run.train(looks=2)
    run.train(looks=2)
    assert torch.equal(weights(run), weights(unbroken)) and run.losses == unbroken.losses
    assert [look.step for look in run.looks] == [0, 28, 56]
    run.train(looks=2)
    assert torch.equal(weights(run), weights(unbroken))


def test_a_crashed_run_resumes_from_its_folder_to_the_same_weights(text, unbroken, tmp_path):
    with pytest.raises(MemoryError):
        new_run(text, parts=stopping_at(4 * 53, MemoryError), folder=tmp_path).train(looks=0)
    run = new_run(text, folder=tmp_path)
    assert len(run.losses) == 50
    run.train(looks=0)
    assert torch.equal(weights(run), weights(unbroken))
    ids = text.validation[None, :8]
    assert torch.equal(gpt.load(tmp_path, device="cpu").model(ids), unbroken.gpt.model(ids))


@pytest.mark.parametrize("which", range(3))
def test_a_run_is_made_of_the_learners_own_answers_and_loads_without_them(source, which, tmp_path):
    used, own = set(), {}

    def noting(name, answer):
        return lambda *arguments: used.add(name) or answer(*arguments)

    for field in fields(gpt.Parts):
        exercise = CURRICULUM.find(field.name)
        own[field.name] = noting(field.name, exercise.define(right_answers(exercise)[which]))
    parts = gpt.Parts(**own)
    text = gpt.prepare(source, 8, parts)
    run = new_run(text, replace(RECIPE, steps=10), parts)
    run.train(looks=1)
    assert used == own.keys() and run.looks[1].train_loss < run.looks[0].train_loss - 0.1
    gpt.save(run.gpt, tmp_path)
    ids = text.validation[None, :8]
    torch.testing.assert_close(gpt.load(tmp_path, device="cpu").model(ids), run.gpt.model(ids))


def test_a_step_that_cannot_fit_in_memory_is_refused(text):
    with pytest.raises(gpt.GPTError, match=r"would need over [\d,]+ GB"):
        gpt.Run(text, gpt.Size(24, 1024, 64, 2048), gpt.Recipe(batch=1024))


def test_a_run_that_blows_up_says_so(text):
    parts = gpt.Parts(orthogonalize=lambda matrices, steps: matrices * math.nan)
    with pytest.raises(gpt.GPTError, match="blew up"):
        new_run(text, parts=parts).train(looks=0)


def test_no_tensor_is_made_on_the_default_device(text):
    """One that was would be on the wrong device in a run on a GPU."""
    run = new_run(text, replace(RECIPE, steps=2))
    with torch.device("meta"):
        run.train(looks=0)
        assert run.score().loss > 0


@pytest.mark.parametrize("prompt", ["", " ", "José 🙂 日本語", "\ud83d", "word " * 500])
def test_any_prompt_is_continued_past_the_context(unbroken, prompt):
    written = unbroken.gpt.write(prompt, tokens=12)
    shown = prompt.replace("\ud83d", "�")  # a notebook cannot be sent a lone surrogate
    assert written.startswith(shown) and len(written) > len(prompt)


def test_writing_follows_its_seed_unless_it_is_greedy(unbroken):
    write = unbroken.gpt.write
    assert write("a", 12) == write("a", 12) != write("a", 12, seed=1)
    assert write("a", 12, 0) == write("a", 12, 0, seed=1)


@pytest.mark.parametrize(
    "make, says",
    [
        (lambda _: gpt.Size(d_model=50, n_heads=4), "multiple of 8"),
        (lambda _: gpt.Size(layers=0), "layers must be a whole number from 1"),
        (lambda _: gpt.Recipe(steps=1.5), "steps must be a whole number"),
        (lambda _: gpt.Recipe(rate=math.nan), "rate must be a number"),
        (lambda model: model.write(temperature=-1), "temperature must be a number from 0"),
        (lambda model: model.write(7), "must be text"),
    ],
)
def test_a_bad_setting_is_one_sentence(unbroken, make, says):
    with pytest.raises(gpt.GPTError, match=says) as caught:
        make(unbroken.gpt)
    assert caught.value._render_traceback_() == [str(caught.value)]
