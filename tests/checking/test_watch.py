"""The traps that stand in for off-limits functions must leave no trace, and catch nobody else."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from autograder.checking.learner_code import LearnerCode, functions_of
from autograder.checking.watch import Watch
from autograder.exercises import CURRICULUM
from autograder.spec.faults import TrialFault


def watch_of(exercise_id):
    exercise = CURRICULUM.find(exercise_id)
    return Watch(exercise, LearnerCode(int)), exercise.reference


@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
def test_the_reference_is_itself_again_however_the_answer_ends(error):
    watch, reference = watch_of("LayerNorm")
    before = [function.__code__ for function in functions_of(reference)], threading.gettrace()

    def answer():
        raise error

    with pytest.raises(error):
        watch.call(answer)
    with pytest.raises(TrialFault, match="the reference"):
        watch.call(reference, 4)
    assert ([f.__code__ for f in functions_of(reference)], threading.gettrace()) == before
    assert reference(4)(torch.ones(4)).shape == (4,)


def test_a_thread_that_was_already_running_may_use_the_reference_during_a_check():
    watch, reference = watch_of("LayerNorm")
    x = torch.randn(3, 4)
    with ThreadPoolExecutor(1) as training:
        training.submit(int).result()
        found = watch.call(lambda: training.submit(lambda: reference(4)(x)).result())
    torch.testing.assert_close(found, torch.layer_norm(x, (4,)))
