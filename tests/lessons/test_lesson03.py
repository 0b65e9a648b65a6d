"""What lesson 03 says of its experiments."""

import math

import pytest
import torch

from course_lib import LayerNorm, post_ln, pre_ln
from course_lib.experiments.depth import (
    Wiring,
    among_other_tokens,
    input_kept,
    sizes_by_depth,
    train_shifter,
)

PLAIN = Wiring(lambda x, sublayer, norm: sublayer(x))
RESIDUAL = Wiring(lambda x, sublayer, norm: x + sublayer(x))
POST, PRE = Wiring(post_ln), Wiring(pre_ln, final_norm=True)
ROW, GUESSING = torch.tensor([[3, 1, 4, 15, 9, 2, 6, 5]]), math.log(16)
LOW, HIGH = 0.003, 0.01


def test_residuals_stop_fading_but_not_exploding(seed):
    def arriving(wiring, scale):
        return sizes_by_depth(wiring, scale, seed)[1][0]

    assert 1e-25 < arriving(PLAIN, 1) < 1e-18
    assert 0.3 < arriving(RESIDUAL, 1) < 4
    assert arriving(RESIDUAL, 3) > arriving(PLAIN, 3) > 1e8
    assert all(0.1 < arriving(wiring, 1) < 10 for wiring in (POST, PRE))


def test_only_batch_norm_changes_sign_with_the_company():
    layer, batch = among_other_tokens(LayerNorm, [-4, 4]).values()
    assert layer[0] == layer[1] and batch[0] > 0 > batch[1]


def test_pre_ln_grows_as_a_root_and_keeps_more_of_the_input(seed):
    sizes = sizes_by_depth(PRE, 3, seed)[0]
    assert sizes[16] / sizes[4] == pytest.approx(2, rel=0.2)
    assert sizes_by_depth(POST, 3, seed)[0][-1] == pytest.approx(1, abs=1e-3)
    assert input_kept(POST, 1.5, seed)[-1] < 0.12 < 0.2 < input_kept(PRE, 1.5, seed)[-1]


@pytest.fixture(scope="module")
def race(seed):
    """The model and its losses, by placement, rate and whether it warms up."""
    return {
        (name, rate, warm_up): train_shifter(wiring, rate, warm_up, seed)
        for name, wiring in {"post": POST, "pre": PRE}.items()
        for rate in (LOW, HIGH)
        for warm_up in (False, True)
    }


def steps_to_learn(run):
    return next((step for step, loss in enumerate(run[1]) if loss < 0.5), math.inf)


@pytest.mark.slow
def test_a_plain_stack_gives_one_answer_everywhere(seed):
    model, losses = train_shifter(PLAIN, LOW, seed=seed)
    assert losses[-1] == pytest.approx(GUESSING, abs=0.05)
    assert len(model(ROW).argmax(dim=-1).unique()) == 1


@pytest.mark.slow
def test_a_pre_ln_stack_gets_every_symbol_right(race):
    model, _ = race["pre", LOW, False]
    assert torch.equal(model(ROW).argmax(dim=-1), ROW.roll(1, dims=1))


@pytest.mark.slow
def test_at_the_lower_rate_all_learn_and_warm_up_delays_at_least_pre_ln(race):
    steps = {key: steps_to_learn(run) for key, run in race.items() if key[1] == LOW}
    assert max(steps.values()) < math.inf
    assert steps["pre", LOW, False] < steps["pre", LOW, True]


@pytest.mark.slow
def test_at_the_higher_rate_only_post_ln_needs_warm_up(race):
    assert min(race["post", HIGH, False][1]) > GUESSING - 0.2
    assert steps_to_learn(race["post", HIGH, True]) < math.inf
    assert steps_to_learn(race["pre", HIGH, False]) < math.inf
    assert steps_to_learn(race["pre", HIGH, True]) < math.inf
