"""What lesson 16 says of its experiments."""

import copy

import pytest
import torch

import course_lib
from autograder import check
from autograder.exercises import CURRICULUM
from course_lib import suspects
from course_lib.experiments import mirror

TESTS = (course_lib.sees_the_future, course_lib.mixes_the_batch, course_lib.idle_parameters)


def verdicts(trained):
    return [bool(test(trained.model, mirror.VOCAB, mirror.LENGTH)) for test in TESTS]


def right(trained):
    return [mirror.share_right(trained.model, at_once) for at_once in (mirror.BATCH, 1)]


@pytest.fixture(scope="module")
def trained(seed):
    return {**mirror.train_suspects(seed), "fourth": mirror.train_fourth(seed)}


@pytest.mark.parametrize("name", ["healthy", "fourth"])
def test_a_healthy_model_learns_and_so_does_one_with_the_fourth_fault(trained, name):
    assert 1.0 < trained[name].losses[-1] < 1.25 and min(right(trained[name])) > 0.9
    assert verdicts(trained[name]) == [False] * 3


def test_a_has_the_best_loss_writes_worse_and_sees_one_token_ahead(trained):
    a = trained["A"]
    assert a.losses[-1] < 0.05 and max(right(a)) < min(right(trained["healthy"])) - 0.1
    assert verdicts(a) == [True, False, False]
    assert mirror.influence(a.model).triu(2).max() < 1e-4


def test_b_trains_well_and_goes_wrong_one_prompt_at_a_time(trained):
    b = trained["B"]
    in_a_batch, alone = right(b)
    assert abs(b.losses[-1] - trained["healthy"].losses[-1]) < 0.1
    assert in_a_batch > 0.9 and alone < 0.7
    assert verdicts(b) == [False, True, False]


def test_c_hardly_learns_though_it_computes_the_healthy_logits(trained):
    c, healthy = copy.deepcopy(trained["C"]), trained["healthy"]
    assert c.losses[-1] > 2 and max(right(c)) < 0.05
    assert verdicts(c) == [False, False, True]
    c.model.load_state_dict(healthy.model.state_dict())
    assert torch.equal(*(each.model(mirror.rows(4)[:, :-1]) for each in (c, healthy)))


def test_the_blank_page_reaches_the_lowest_honest_loss(seed):
    own = mirror.train(lambda: course_lib.BlankPageGPT(10, 11, 32, 4, 2), seed)
    assert round(mirror.LOWEST_LOSS, 2) == 1.05
    assert max(abs(loss - mirror.LOWEST_LOSS) for loss in own.losses[-20:]) < 0.06
    assert right(own) == [1, 1] and verdicts(own) == [False] * 3


def test_a_report_leaves_finding_the_line_to_the_learner():
    draft = CURRICULUM.find("mended_sublayer").define(suspects.source_with(*suspects.IN_THE_DRAFT))
    result = check("mended_sublayer", draft)
    assert result.score == 0 and "later tokens" in result.headline
    assert not result.location and not result.example
