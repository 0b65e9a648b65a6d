"""What lesson 08 says of its experiments."""

from itertools import islice

import pytest
import torch

from course_lib import training
from course_lib.data import PAD_ID, load_pairs, load_pronunciations
from course_lib.experiments import ablations, own_data
from course_lib.plots import training_live
from course_lib.training.loop import shuffled_batches, trim

SIZE = training.Size(2, 1, d_model=64, n_heads=4, d_ff=128)


@pytest.fixture(scope="module")
def study(seed):
    recipe = training.Recipe(400, seed=seed)
    return ablations.Study(load_pronunciations(), SIZE, recipe, training.Parts(), 1000)


@pytest.fixture(scope="module")
def runs(study, seed):
    return {
        "control": study.control,
        "plain": study.plain,
        "decay": study.with_adamw(decay=True),
        "another seed": study.with_recipe(seed=seed + 1),
        "no positions": study.run(ablations.remove_positions),
        "post-ln": study.with_size(norm_first=False),
    }


@pytest.fixture(scope="module")
def errors(runs):
    return {name: run.evaluation.word_error_rate for name, run in runs.items()}


@pytest.mark.slow
def test_the_control_gets_half_right_and_the_plain_recipe_a_third(errors):
    assert errors["control"] == pytest.approx(1 / 2, abs=0.05)
    assert errors["plain"] == pytest.approx(2 / 3, abs=0.06)


@pytest.mark.slow
def test_decay_and_muon_are_each_worth_more_than_a_new_seed(errors):
    assert errors["another seed"] == pytest.approx(errors["control"], abs=0.03)
    assert errors["control"] + 0.03 < errors["decay"] < errors["plain"] - 0.03


@pytest.mark.slow
def test_without_positions_nine_in_ten_are_wrong_and_pat_is_tap(study, runs, errors):
    assert errors["no positions"] > 0.88
    pat, tap = training.predict(runs["no positions"].model, study.corpus, ["pat", "tap"])
    assert pat == tap


@pytest.mark.slow
def test_post_ln_ends_within_a_few_points(errors):
    assert errors["post-ln"] == pytest.approx(errors["control"], abs=0.05)


@pytest.mark.slow
def test_a_few_gradients_are_several_times_the_usual_and_small_batches_are_a_cause(study, runs):
    norms = torch.tensor(runs["control"].history.gradient_norms)
    assert norms.median() < study.recipe.max_norm and norms.max() > 3 * norms.median()
    batches = islice(shuffled_batches(study.corpus, study.recipe, study.parts), len(norms))
    sizes = torch.tensor([len(rows) for rows in batches])
    assert norms[sizes.argmin()] > 2 * norms.median()


def test_batches_by_length_leave_hardly_a_letter_of_padding_but_some_sounds(study):
    batches = list(islice(shuffled_batches(study.corpus, study.recipe, study.parts), 100))
    letters, sounds = (
        torch.cat([trim(ids[rows]).flatten() == PAD_ID for rows in batches]).float().mean()
        for ids in study.corpus.training_ids
    )
    assert letters < 0.01 and sounds > 0.1


def test_a_smoothed_loss_is_lowest_at_its_targets_and_not_zero_there():
    targets = torch.full((1, 1, 42), 0.05 / 42)
    targets[..., 1] += 0.95
    logits = targets.log().requires_grad_()
    loss = training.label_smoothed_loss(logits, torch.tensor([[1]]), 0, 0.05)
    assert loss.item() == pytest.approx(0.37, abs=0.01)
    assert torch.autograd.grad(loss, logits)[0].abs().max() < 1e-6


@pytest.mark.slow
def test_dates_are_easy(seed):
    pairs = load_pairs(own_data.dates_file())
    model = training.new_model(pairs, SIZE, seed=seed)
    training.train(model, pairs, training.Recipe(400, seed=seed), progress=False)
    assert training.evaluate(model, pairs, pairs.test).word_error_rate < 0.03


@pytest.mark.slow
def test_a_small_file_is_memorised(seed):
    pairs = load_pairs(own_data.dates_file(rows=60))
    model = training.new_model(pairs, SIZE, seed=seed)
    training.train(model, pairs, training.Recipe(100, seed=seed), progress=False)
    assert training.evaluate(model, pairs, pairs.train).word_error_rate < 0.1
    assert training.evaluate(model, pairs, pairs.validation + pairs.test).word_error_rate > 0.5


def test_newton_schulz_levels_a_real_gradient(seed):
    gradient = ablations.first_gradient(load_pronunciations(), SIZE, seed)
    before, after = (torch.linalg.svdvals(training.orthogonalize(gradient, n)) for n in (0, 5))
    assert before[0] > 3 * before[1] and before.median() < before[0] / 100
    assert (after > 0.6).sum() >= 64 / 3


def test_the_worked_examples_of_muon():
    x = torch.diag(torch.tensor([0.01, (1 - 0.01**2) ** 0.5]))
    path = [training.orthogonalize(x, steps)[0, 0].item() for steps in range(1, 6)]
    assert path == pytest.approx([0.034, 0.12, 0.40, 1.09, 0.70], abs=0.006)


def test_the_live_figures_say_what_the_text_does():
    clipping = training_live.clipping(training.clip_gradients)
    assert "divided by 2.50" in clipping.at().says
    assert "nothing changes" in clipping.at(gradient=(0.5, 0.5)).says
    table = training_live.edit_table(["K", "N", "IH", "V", "Z"], ["N", "AY", "V", "Z"])
    assert table.at().says == (
        "↓ Delete: 1 + 1. → Insert: 2 + 1. ↘ Pair N with N: 1 + 0. The least is 1."
    )
