"""Looking for one small edit that makes an answer pass, in the order that the evidence suggests."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from autograder.checking.explaining.attempts import Attempts
from autograder.checking.explaining.edits import Edit, Edits
from autograder.checking.explaining.limits import Exceeded
from autograder.spec.exercise import Criterion

# The work that the search may do. It allows some hundreds of tries of a function, fewer of a model.
BUDGET = 380_000
WORK_OF_AN_EDIT = 20  # to think of it, whether or not it is tried
MIN_ALLOWED = 25_000  # for one try, which may get further than the answer as it is
MAX_PARTIAL_COST = 3.5  # a far-fetched edit can meet one criterion by chance
MAX_NODES = 1200  # in an answer and its helpers


@dataclass(frozen=True)
class Repair:
    edit: Edit
    is_whole: bool  # otherwise it mends the first failing criterion, and spoils none


def find_repair(
    attempts: Attempts, edits: Edits, first: Criterion, met: list[Criterion], cost: int
) -> Repair | None:
    """`met` are the criteria that the answer meets as it is, and `cost` is the work of one try."""
    program, partly = edits.divergence.theirs.program, None
    if len(program.parents) > MAX_NODES:
        return None
    unmet = [each for each in attempts.exercise.criteria if each is not first and each not in met]
    ranked, meter = sorted(edits, key=lambda each: each.cost), attempts.meter
    allowed, overhead = max(10 * cost, MIN_ALLOWED), cost // 2 + 3 * len(program.parents)
    last = meter.work + BUDGET - min(WORK_OF_AN_EDIT * len(ranked), BUDGET // 2)
    for edit in ranked:
        meter.work += overhead
        if meter.work > last:
            break
        build = partial(program.edited, edit.target, edit.replacement)
        # An edit may be no Python at all, as a `break` outside its loop is not.
        with suppress(Exception, Exceeded):
            meter.allow(allowed)
            if not attempts.meets(answer := build(), first, allowed):
                continue
            meter.work += 2 * overhead
            holds = partial(attempts.meets, answer, work=5 * allowed)
            if all(map(holds, unmet)):
                if attempts.passes(build):
                    return Repair(edit, True)
            elif not partly and edit.cost <= MAX_PARTIAL_COST and all(map(holds, met)):
                partly = Repair(edit, False)
    return partly
